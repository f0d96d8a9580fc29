"""A throwaway PostgreSQL cluster that listens on a private socket only."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

# A server will not run as root.
OWNER = "postgres" if os.geteuid() == 0 else None

SETTINGS = """
listen_addresses = ''
fsync = off
autovacuum = off
checkpoint_timeout = 1d
max_wal_size = 8GB
"""


def run(*command: str | Path, stdin: bytes = b"", user: str | None = None) -> bytes:
    """Returns a command's output, and raises with its messages if it fails."""
    env = {k: v for k, v in os.environ.items() if not k.startswith("PG")}
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        user=user,
        cwd="/",
        env=env | {"LC_ALL": "C", "PGCLIENTENCODING": "UTF8"},
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stderr.decode()}")
    return done.stdout


def make_folder(path: Path) -> Path:
    """Makes a folder that the server can write to."""
    path.mkdir(mode=0o700, exist_ok=True)
    if OWNER:
        shutil.chown(path, OWNER)
    return path


@dataclass
class Cluster:
    bin: Path
    data: Path

    @property
    def wal(self) -> Path:
        return self.data / "pg_wal"

    @property
    def sockets(self) -> Path:
        return make_folder(self.data.with_suffix(".sockets"))

    def tool(self, name: str, *args: str | Path, stdin: bytes = b"") -> bytes:
        return run(self.bin / name, *args, stdin=stdin, user=OWNER)

    def client(self, name: str, *args: str | Path, stdin: bytes = b"") -> bytes:
        return self.tool(name, "-h", self.sockets, "-U", "postgres", *args, stdin=stdin)

    def create(self, segment_mb: int) -> None:
        size = f"--wal-segsize={segment_mb}"
        self.tool("initdb", "-NAtrust", "-EUTF8", "-Upostgres", size, self.data)
        self.configure(SETTINGS)

    def configure(self, lines: str) -> None:
        with (self.data / "postgresql.conf").open("a") as file:
            file.write(lines + "\n")

    @contextmanager
    def running(self, stop: str = "fast") -> Iterator[None]:
        control = ("pg_ctl", "-t", "600", "-D", str(self.data))
        self.tool(*control, "-o", f"-k {self.sockets}", "-l", self.data / "log", "start")
        try:
            yield
        finally:
            self.tool(*control, "-m", stop, "stop")

    def psql(self, script: str, *options: str, database: str = "postgres") -> bytes:
        strict = ("-Xq", "-vON_ERROR_STOP=1", "-d", database)
        return self.client("psql", *strict, *options, stdin=script.encode())

    def sql(self, script: str, database: str = "postgres") -> str:
        return self.psql(script, "-At", database=database).decode().strip()

    def lsn(self) -> str:
        """The end of the WAL, once that has been written."""
        return self.sql("CREATE TABLE flushed (); DROP TABLE flushed; SELECT pg_current_wal_lsn()")

    def has_setting(self, name: str) -> bool:
        return self.sql(f"SELECT count(*) FROM pg_settings WHERE name = '{name}'") == "1"

    def built_with(self, *methods: str) -> list[str]:
        """Those of the compression methods that this build has."""
        known = self.sql(
            "SELECT unnest(enumvals) FROM pg_settings WHERE name = 'wal_compression'"
        ).split()
        for method in sorted(set(methods) - set(known)):
            print(f"not checked: {method}, as this server is built without it")
        return [method for method in methods if method in known]

    def version(self) -> int:
        return int((self.data / "PG_VERSION").read_text())
