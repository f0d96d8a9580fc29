"""Steadiness: TPS in each second while checkpoints come and go."""

import statistics
from typing import TypedDict

from cluster import Cluster, Failure

from . import template, wal
from .runs import Contender, quartiles, table

FLUSH_AFTER = {"on": "256kB", "off": "0"}
STALLED_TPS = 10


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


def report(all_series: list[Series]) -> str:
    """One row for each run."""
    header = ["", "flush", "checkpoints", "mean ± deviation", "min", "Q1", "median", "Q3", "max"]
    rows = []
    for series in all_series:
        tps = series["tps"]
        stalled = sum(count < STALLED_TPS for count in tps) / len(tps)
        rows.append(
            [
                series["name"],
                series["flush_after"],
                str(len(series["checkpoints"])),
                f"{statistics.mean(tps):.0f} ± {statistics.pstdev(tps):.0f}",
                *(f"{value:.0f}" for value in (min(tps), *quartiles(tps), max(tps))),
                f"{stalled:.0%}",
            ]
        )
    return table([*header, f"under {STALLED_TPS} TPS"], rows)
