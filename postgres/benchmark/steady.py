"""Steadiness: TPS in each second while checkpoints come and go."""

import statistics
from typing import TypedDict

from cluster import Cluster, Failure

from . import template, wal
from .runs import Contender, table

FLUSH_AFTER = {"on": "256kB", "off": "0"}
STALLED_TPS = 10
# A run with fewer says more about chance than about checkpoints.
LEAST_CHECKPOINTS = 10


class Series(TypedDict):
    """One run. Checkpoints are the times at which they started, in seconds from the first count."""

    name: str
    flush_after: str
    tps: list[int]
    checkpoints: list[float]


def measure(
    cluster: Cluster, contender: Contender, flush_after: str, scale: int, seconds: int
) -> Series:
    """One run from the template, with little enough room for WAL that checkpoints are frequent."""
    settings = {
        **wal.buffers(scale),
        "max_wal_size": f"{max(64, 3 * scale)}MB",
        "checkpoint_flush_after": FLUSH_AFTER[flush_after],
        "log_checkpoints": "on",
    }
    template.restore(cluster)
    with contender.running(cluster, settings):
        cluster.sql("CHECKPOINT")
        cluster.run(*wal.PGBENCH, f"--time={seconds + 2}", "--log", "--aggregate-interval=1")

    (path,) = cluster.folder.glob("pgbench_log.*")
    # The first second is cut short, and so is the last.
    counts = [line.split() for line in path.read_text().splitlines()][1 : seconds + 1]
    path.unlink()
    if len(counts) != seconds:
        raise Failure(f"pgbench logged {len(counts)} of {seconds} seconds")
    starts = [
        float(line.split()[0]) - int(counts[0][0])
        for line in cluster.log.read_text().splitlines()
        if "checkpoint starting" in line
    ]
    return {
        "name": contender.name,
        "flush_after": flush_after,
        "tps": [int(count[1]) for count in counts],
        "checkpoints": [start for start in starts if 0 <= start < seconds],
    }


def dips(series: Series) -> list[str]:
    """How far a run falls below its own median. Single runs cannot rank the medians themselves.

    >>> run = {"tps": [200] * 94 + [150] * 5 + [4], "checkpoints": [1.0] * 10}
    >>> dips(run), dips(run | {"checkpoints": [1.0] * 9})
    (['75%', '2%', '1'], ['too short', '', '1'])
    """
    tps = sorted(series["tps"])
    median = statistics.median(tps)
    stalled = str(sum(count < STALLED_TPS for count in tps))
    if len(series["checkpoints"]) < LEAST_CHECKPOINTS or median == 0:
        return ["too short" if median else "stalled", "", stalled]
    return [f"{tps[len(tps) // 20] / median:.0%}", f"{tps[0] / median:.0%}", stalled]


def report(all_series: list[Series]) -> str:
    """One row for each run."""
    header = ["", "flush", "checkpoints", "5th percentile", "worst second"]
    rows = ([s["name"], s["flush_after"], str(len(s["checkpoints"])), *dips(s)] for s in all_series)
    return table([*header, f"seconds under {STALLED_TPS} TPS"], rows)
