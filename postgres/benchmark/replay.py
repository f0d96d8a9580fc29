"""Replay: crash recovery from the WAL of one pgbench run, by the server that wrote it.

A recovery is short, and a shared machine changes speed every few seconds. So every contender's
crashed cluster is kept, and their recoveries follow each other closely, many times over.
"""

from cluster import NO_CHECKPOINTS, Cluster

from . import wal
from .runs import Contender, Run, Runs, column, figure, paired, spread, table

# This many rounds for each round of the other parts.
ROUNDS_FACTOR = 3


def measure(cluster: Cluster, contender: Contender, scale: int) -> Run:
    """Times the redo, and leaves the data directory so that it needs the same redo again."""
    settings = {
        **wal.buffers(scale),
        **NO_CHECKPOINTS,
        "fsync": "off",
        "wal_keep_size": "1TB",
    }
    control = (cluster.data / "global/pg_control").read_bytes()
    with contender.running(cluster, settings, until="redo done"):
        log = cluster.log.read_text()
    (cluster.data / "global/pg_control").write_bytes(control)
    seconds = figure(r"^(\S+) .*redo done", log) - figure(r"^(\S+) .*redo starts", log)
    # The log counts in milliseconds.
    return {"ms": max(1, round(1000 * seconds))}


def report(runs: Runs) -> str:
    """One row for each contender."""
    bases = wal.bases(runs)
    rows = (
        [name, spread(column(own, "ms"), 0), *(paired(runs, name, base, "ms") for base in bases)]
        for name, own in runs.items()
    )
    return table(["", "replay, ms", *(f"of {base}'s" for base in bases)], rows)
