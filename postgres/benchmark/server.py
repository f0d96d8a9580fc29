"""A throwaway cluster whose server is our own child, so that wait4 reports its CPU time."""

import contextlib
import os
import pwd
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

PATIENCE = 1800  # seconds

Settings = Mapping[str, str]


class BenchmarkError(Exception):
    """Something went wrong that the user should read about."""


def server_account() -> pwd.struct_passwd | None:
    """Whom root runs the servers as. Anyone else runs them as themselves."""
    if os.geteuid() != 0:
        return None
    chosen = os.environ.get("PGLZX_USER")
    names = [chosen] if chosen else ["postgres", "nobody"]
    for name in names:
        with contextlib.suppress(KeyError):
            return pwd.getpwnam(name)
    raise BenchmarkError(f"there is no user {' or '.join(names)}; set PGLZX_USER")


def give_to_server(path: Path) -> None:
    """Lets the server's user write to a file or folder."""
    if account := server_account():
        os.chown(path, account.pw_uid, account.pw_gid)


class Cluster:
    """A folder with a data directory, a log and the server's only socket."""

    def __init__(self, folder: Path, prefix: Path) -> None:
        self.folder = folder
        self.data = folder / "data"
        self.log = folder / "log"
        self.prefix = prefix
        self.server: subprocess.Popen[str] | None = None
        folder.mkdir(mode=0o700)
        give_to_server(folder)
        self.run("initdb", "--username=postgres", "--no-locale", "-EUTF8", "--no-sync")

    def spawn(self, program: str, *args: str, output: int | IO[str]) -> "subprocess.Popen[str]":
        """Starts one of PostgreSQL's programs, aimed at this cluster and no other."""
        account = server_account()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PG")}
        environment |= {
            "HOME": str(self.folder),
            "LC_ALL": "C",
            "PGDATA": str(self.data),
            "PGHOST": str(self.folder),
            "PGPORT": "5432",
            "PGUSER": "postgres",
        }
        return subprocess.Popen(
            [self.prefix / "bin" / program, *args],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            user=account.pw_uid if account else None,
            group=account.pw_gid if account else None,
            extra_groups=[] if account else None,
        )

    def run(self, program: str, *args: str) -> str:
        """Runs a program to its end, and returns all that it printed."""
        process = self.spawn(program, *args, output=subprocess.PIPE)
        output = process.communicate()[0]
        if process.returncode != 0:
            raise BenchmarkError(f"{program} failed:\n{output}")
        return output.strip()

    def sql(self, *commands: str) -> str:
        """Runs commands in one session, and returns their rows and messages."""
        return self.run("psql", "-XqAt", "-vON_ERROR_STOP=1", *(f"-c{c}" for c in commands))

    @contextlib.contextmanager
    def running(
        self, prefix: Path, settings: Settings, until: str = "ready to accept connections"
    ) -> Iterator[None]:
        """Runs prefix's server from when it logs `until`. Leaving the block crashes it."""
        self.prefix = prefix
        options = {
            "listen_addresses": "",
            "unix_socket_directories": str(self.folder),
            "log_line_prefix": "%n ",
            "autovacuum": "off",
            **settings,
        }
        with self.log.open("w") as log:
            arguments = (f"--{name}={value}" for name, value in options.items())
            self.server = self.spawn("postgres", *arguments, output=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while until not in self.log.read_text():
                if self.server.poll() is not None or time.monotonic() > deadline:
                    raise BenchmarkError(f"the server did not start:\n{self.log.read_text()}")
                time.sleep(0.02)
            yield
        finally:
            if self.server and self.server.poll() is None:
                self.stop(signal.SIGQUIT)

    def stop(self, how: signal.Signals) -> resource.struct_rusage:
        """Stops the server, and returns what all of its processes used since it started."""
        assert self.server
        os.kill(self.server.pid, how)
        _, self.server.returncode, usage = os.wait4(self.server.pid, 0)
        self.server = None
        return usage

    def save_template(self) -> None:
        """Shuts the server down cleanly and keeps a copy of its data directory."""
        self.stop(signal.SIGINT)
        shutil.copytree(self.data, self.folder / "template")

    def restore_template(self) -> None:
        """Puts the saved data back, and on disk, so that no run pays for the one before."""
        mirror(self.folder / "template", self.data)
        os.sync()


def mirror(source: Path, target: Path) -> None:
    """Makes target equal to source, writing only the stretches that differ."""
    for name in set(os.listdir(target)) - set(os.listdir(source)):
        (shutil.rmtree if (target / name).is_dir() else os.remove)(target / name)
    for original in source.iterdir():
        copy = target / original.name
        if original.is_dir():
            mirror(original, copy)
            continue
        if not copy.exists():
            copy.touch(mode=0o600)
            give_to_server(copy)
        with original.open("rb", buffering=0) as reader, copy.open("r+b", buffering=0) as writer:
            offset = 0
            while stretch := reader.read(1 << 18):
                if os.pread(writer.fileno(), len(stretch), offset) != stretch:
                    os.pwrite(writer.fileno(), stretch, offset)
                offset += len(stretch)
            if os.fstat(writer.fileno()).st_size != offset:
                writer.truncate(offset)
