"""Replay: crash recovery from the WAL of one pgbench run, by the server that wrote it.

A recovery is short, and a shared machine changes speed every few seconds. So every contender's
crashed cluster is kept, and their recoveries follow each other closely, many times over.
"""

import subprocess

from cluster import NO_CHECKPOINTS, Cluster

from . import wal
from .runs import Contender, Run, Runs, beside_stock, figure, table

# This many rounds for each round of the other parts.
ROUNDS_FACTOR = 3


def prepare(cluster: Cluster, contender: Contender, scale: int, transactions: int) -> None:
    """Runs pgbench, and keeps the crashed data directory under the contender's name."""
    wal.measure(cluster, contender, scale, transactions, seed=1)
    subprocess.run(["cp", "-Rp", cluster.data, cluster.folder / contender.name], check=True)


def measure(cluster: Cluster, contender: Contender, scale: int) -> Run:
    """Times the redo, and leaves the data directory so that it needs the same redo again."""
    data = cluster.folder / contender.name
    settings = {
        **wal.buffers(scale),
        **NO_CHECKPOINTS,
        "fsync": "off",
        "wal_keep_size": "1TB",
    }
    control = (data / "global/pg_control").read_bytes()
    cluster.data = data
    with contender.running(cluster, settings, until="redo done"):
        log = cluster.log.read_text()
    (data / "global/pg_control").write_bytes(control)
    seconds = figure(r"^(\S+) .*redo done", log) - figure(r"^(\S+) .*redo starts", log)
    # The log counts in milliseconds.
    return {"ms": max(1, round(1000 * seconds))}


def report(runs: Runs) -> str:
    """One row for each contender."""
    rows = ([name, *beside_stock(runs, name, "ms", 0)] for name in runs)
    return table(["", "replay, ms", "of stock pglz's"], rows)
