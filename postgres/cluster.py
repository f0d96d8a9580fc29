"""Throwaway PostgreSQL clusters, for the scripts here and for the checks in cli/tests/server."""

import contextlib
import os
import pwd
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO

PATIENCE = 1800  # seconds
READY = "ready to accept"  # In the log of a primary and of a standby.

Settings = Mapping[str, str]

# No checkpoint but those that a script asks for.
NO_CHECKPOINTS = {"checkpoint_timeout": "1d", "max_wal_size": "1TB"}


class Failure(Exception):
    """Something went wrong that the user should read about."""


def run_script(main: Callable[[Path], None]) -> None:
    """Gives main a folder for its clusters, which goes away on an error or a signal too."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    name = Path(sys.argv[0]).name
    try:
        with tempfile.TemporaryDirectory(prefix="pglzx.") as scratch:
            give_to_server(Path(scratch))
            main(Path(scratch))
    except (Failure, OSError, UnicodeDecodeError) as error:
        sys.exit(f"{name}: {error}")
    except KeyboardInterrupt:
        sys.exit(f"{name}: interrupted")


def run(*command: str | Path, stdin: bytes = b"") -> bytes:
    """Returns the output of a command that needs no cluster. It runs as the caller."""
    environment = os.environ | {"LC_ALL": "C"}
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
    if done.returncode != 0:
        raise Failure(f"{' '.join(map(str, command))} failed:\n{done.stderr.decode()}")
    return done.stdout


def server_account() -> pwd.struct_passwd | None:
    """Whom root runs the servers as. Anyone else runs them as themselves."""
    if os.geteuid() != 0:
        return None
    chosen = os.environ.get("PGLZX_USER")
    names = [chosen] if chosen else ["postgres", "nobody"]
    for name in names:
        with contextlib.suppress(KeyError):
            return pwd.getpwnam(name)
    raise Failure(f"there is no user {' or '.join(names)}; set PGLZX_USER")


def give_to_server(path: Path) -> None:
    """Lets the server's user write to a file or folder."""
    if account := server_account():
        os.chown(path, account.pw_uid, account.pw_gid)


def make_folder(path: Path) -> Path:
    """Makes a folder that only the server's user can enter."""
    path.mkdir(mode=0o700)
    give_to_server(path)
    return path


class Cluster:
    """A new folder with a data directory, a log and the server's only socket.

    The server is our own child and not pg_ctl's, so that wait4 reports its CPU time.
    """

    def __init__(self, programs: Path, folder: Path, settings: Settings | None = None) -> None:
        """`programs` is the folder that holds initdb. The settings hold for every start."""
        self.programs = programs
        self.folder = make_folder(folder)
        self.data = folder / "data"
        self.wal = self.data / "pg_wal"
        self.log = folder / "log"
        self.settings = settings or {}
        self.server: subprocess.Popen[bytes] | None = None

    def init(self, *options: str) -> "Cluster":
        """Makes the data directory."""
        self.run("initdb", "--username=postgres", "--no-locale", "-EUTF8", "--no-sync", *options)
        return self

    def spawn(
        self, program: str, *args: str | Path, output: int | IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        """Starts one of PostgreSQL's programs, aimed at this cluster and no other."""
        account = server_account()
        environment = {k: v for k, v in os.environ.items() if not k.startswith("PG")}
        environment |= {
            "HOME": str(self.folder),
            "LC_ALL": "C",
            "PGCLIENTENCODING": "UTF8",
            "PGDATA": str(self.data),
            "PGHOST": str(self.folder),
            "PGPORT": "5432",
            "PGUSER": "postgres",
        }
        return subprocess.Popen(
            [self.programs / program, *args],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            user=account.pw_uid if account else None,
            group=account.pw_gid if account else None,
            extra_groups=[] if account else None,
        )

    def run(self, program: str, *args: str | Path, stdin: str = "") -> str:
        """Runs such a program to its end, and returns all that it printed."""
        process = self.spawn(program, *args, output=subprocess.PIPE)
        output = process.communicate(stdin.encode())[0].decode(errors="replace")
        if process.returncode != 0:
            raise Failure(f"{program} failed:\n{output}")
        return output

    def psql(self, script: str, *options: str) -> str:
        """Runs a script, and returns its rows and messages as psql printed them."""
        return self.run("psql", "-Xq", "-vON_ERROR_STOP=1", *options, stdin=script)

    def sql(self, *commands: str, database: str = "postgres") -> str:
        """Runs commands in one session, and returns their bare rows and messages."""
        return self.psql(";\n".join(commands), "-At", "-d", database).strip()

    def lsn(self) -> str:
        """The end of the WAL, once that has been written."""
        return self.sql("CREATE TABLE flushed (); DROP TABLE flushed; SELECT pg_current_wal_lsn()")

    @contextlib.contextmanager
    def running(self, settings: Settings | None = None, until: str = READY) -> Iterator[None]:
        """Runs the server from when it logs `until`. Leaving the block crashes it."""
        options = {
            "listen_addresses": "",
            "unix_socket_directories": str(self.folder),
            "log_line_prefix": "%n ",
            "autovacuum": "off",
            **self.settings,
            **(settings or {}),
        }
        with self.log.open("wb") as log:
            arguments = (f"--{name}={value}" for name, value in options.items())
            self.server = self.spawn("postgres", *arguments, output=log)
        try:
            deadline = time.monotonic() + PATIENCE
            while until not in self.log.read_text():
                if self.server.poll() is not None or time.monotonic() > deadline:
                    raise Failure(f"the server did not start:\n{self.log.read_text()}")
                time.sleep(0.02)
            yield
        finally:
            if self.server and self.server.poll() is None:
                self.stop(crash=True)

    def stop(self, crash: bool = False) -> resource.struct_rusage:
        """Stops the server, and returns what all of its processes used since it started."""
        assert self.server
        os.kill(self.server.pid, signal.SIGQUIT if crash else signal.SIGINT)
        _, self.server.returncode, usage = os.wait4(self.server.pid, 0)
        self.server = None
        return usage
