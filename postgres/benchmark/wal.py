"""Full-page writes: a fixed number of pgbench transactions after a checkpoint.

A shared machine changes speed every few seconds, by more than the contenders differ. So each has a
server of its own, all are up at once, and their pgbench processes take short turns.
"""

import contextlib
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from cluster import NO_CHECKPOINTS, Cluster, Failure, give_to_server

from . import template
from .runs import OFF, STOCK_PGLZ, Contender, Run, Runs, column, figure, paired, spread, table

CLIENTS = 4
PGBENCH = ("pgbench", "--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}")
DATA_SETS = ("default", "uuid", "wide")
TURN = 0.1  # seconds
HERE = Path(__file__).parent


def contenders(patched: Path, stock: Path) -> list[Contender]:
    """Every value of wal_compression on the stock server, and every level and format on ours."""
    theirs = {OFF: "off", STOCK_PGLZ: "pglz", "lz4": "lz4", "zstd": "zstd"}
    ours = {
        level: {"pglzx.wal_compression_level": level} for level in ("stock", "balanced", "fast")
    }
    for level in ("balanced", "fast"):
        ours[f"columnar {level}"] = ours[level] | {"pglzx.wal_columnar": "on"}
    return [Contender(name, stock, {"wal_compression": v}) for name, v in theirs.items()] + [
        Contender(f"pglzx {name}", patched, {"wal_compression": "pglz", **settings})
        for name, settings in ours.items()
    ]


def buffers(scale: int) -> dict[str, str]:
    """Room for all of the data: a unit of scale takes 15 MB."""
    return {"shared_buffers": f"{64 + 18 * scale}MB"}


def load(cluster: Cluster, data_set: str, scale: int, transactions: int) -> None:
    """Fills the cluster and saves it as the template of every run."""
    # A server that has run for a while reuses WAL files, and does not pay for creating them. Keep
    # enough of the load's for two uncompressed pages a transaction.
    wal = f"{32 + min(transactions // 64, 16 * scale)}MB"
    settings = {"fsync": "off", "min_wal_size": wal, "max_wal_size": wal}
    with cluster.running(settings):
        if data_set == "wide":
            cluster.psql((HERE / "wide-load.sql").read_text(), f"-vscale={scale}")
            give_to_server(Path(shutil.copy(HERE / "wide-run.sql", cluster.folder)))
        else:
            cluster.run("pgbench", "--initialize", "--quiet", f"--scale={scale}")
            filler = "gen_random_uuid()::text" if data_set == "uuid" else "filler || ''"
            cluster.sql(f"ALTER TABLE pgbench_accounts ALTER filler TYPE char(84) USING {filler}")
        cluster.sql("VACUUM (FREEZE, ANALYZE)")
        template.save(cluster)


class Race:
    """The contenders on one data set, each with a copy of the cluster."""

    def __init__(
        self, cluster: Cluster, entrants: Sequence[Contender], data_set: str, scale: int, count: int
    ) -> None:
        """Loads the empty cluster. `count` is the number of transactions in a run."""
        load(cluster, data_set, scale, count)
        self.entrants, self.scale, self.count = entrants, scale, count
        self.clusters = {c.name: template.clone(cluster, str(i)) for i, c in enumerate(entrants)}
        self.pgbench = [*PGBENCH, f"--transactions={count // CLIENTS}"]
        if data_set == "wide":
            self.pgbench += [f"--scale={scale}", f"--file={cluster.folder}/wide-run.sql"]

    def rounds(self, title: str, count: int) -> Runs:
        """That many rounds, each with transactions of its own."""
        runs: Runs = {contender.name: [] for contender in self.entrants}
        for number in range(1, count + 1):
            print(f"{title}: round {number} of {count}", file=sys.stderr)
            for name, run in self.round(seed=number).items():
                runs[name].append(run)
        return runs

    def round(self, seed: int) -> dict[str, Run]:
        """One run of each from the template, which ends in a crash."""
        with contextlib.ExitStack() as stack:
            starts = {}
            for contender in self.entrants:
                cluster = self.clusters[contender.name]
                template.restore(cluster)
                # No checkpoint starts during a run, so that every contender logs the same pages.
                settings = buffers(self.scale) | NO_CHECKPOINTS
                stack.enter_context(contender.running(cluster, settings))
                starts[contender.name] = cluster.sql("CHECKPOINT", "SELECT pg_current_wal_lsn()")
            ends = take_turns(self.clusters, [*self.pgbench, f"--random-seed={seed}"])
            return {name: self.finish(name, starts[name], *ends[name]) for name in starts}

    def finish(self, name: str, start: str, output: str, seconds: float) -> Run:
        """Crashes a contender's server, and sums up its run."""
        if figure(r"actually processed: (\d+)", output) != self.count:
            raise Failure(f"pgbench did not finish:\n{output}")
        cluster = self.clusters[name]
        wal_bytes = int(cluster.sql(f"SELECT pg_current_wal_lsn() - '{start}'"))
        usage = cluster.stop(crash=True)
        return {
            "wal_mb": wal_bytes / 1e6,
            # Linux measures the sum, but mostly splits it by what its timer ticks happened to see.
            "cpu_s": usage.ru_utime + usage.ru_stime,
            "user_s": usage.ru_utime,
            "system_s": usage.ru_stime,
            "tps": self.count / seconds,
            "latency_ms": 1e3 * CLIENTS * seconds / self.count,
        }


def take_turns(
    clusters: Mapping[str, Cluster], command: Sequence[str]
) -> dict[str, tuple[str, float]]:
    """Runs a client for each cluster, one at a time. Returns its output, and its turns' seconds."""
    clients: dict[str, subprocess.Popen[bytes]] = {}
    outputs: dict[str, str] = {}
    seconds = dict.fromkeys(clusters, 0.0)
    try:
        while waiting := [name for name in clusters if name not in outputs]:
            for name in waiting:
                start = time.monotonic()
                if name not in clients:
                    clients[name] = clusters[name].spawn(*command, output=subprocess.PIPE)
                clients[name].send_signal(signal.SIGCONT)
                try:
                    outputs[name] = clients[name].communicate(timeout=TURN)[0].decode()
                except subprocess.TimeoutExpired:
                    clients[name].send_signal(signal.SIGSTOP)
                seconds[name] += time.monotonic() - start
    finally:
        for client in clients.values():
            client.kill()
    return {name: (outputs[name], seconds[name]) for name in clusters}


def bases(runs: Runs) -> list[str]:
    """The contenders that the others are compared with."""
    return [name for name in (STOCK_PGLZ, "lz4", "zstd") if name in runs]


def report(runs: Runs) -> str:
    """One row for each contender."""
    ratios = [f"of {base}'s" for base in bases(runs)]
    smallest = [name for name in bases(runs) if name == "zstd"]
    rows = (
        [
            name,
            spread(column(own, "wal_mb"), 1),
            *(paired(runs, name, base, "wal_mb") for base in smallest),
            spread(column(own, "cpu_s"), 2),
            *(paired(runs, name, base, "cpu_s") for base in bases(runs)),
            spread(column(own, "user_s"), 2),
            spread(column(own, "tps"), 0),
        ]
        for name, own in runs.items()
    )
    sizes = ["WAL, MB", *(f"of {base}'s" for base in smallest)]
    return table(["", *sizes, "CPU, s", *ratios, "user CPU, s", "TPS"], rows)
