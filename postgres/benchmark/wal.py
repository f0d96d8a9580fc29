"""Full-page writes: a fixed number of pgbench transactions after a checkpoint."""

from pathlib import Path

from cluster import NO_CHECKPOINTS, Cluster, Failure

from . import template
from .runs import OFF, STOCK_PGLZ, Contender, Run, Runs, beside_stock, column, figure, spread, table

CLIENTS = 4
PGBENCH = ("pgbench", "--no-vacuum", "--protocol=prepared", f"--client={CLIENTS}")
DATA_SETS = ("default", "uuid")


def contenders(patched: Path, stock: Path) -> list[Contender]:
    """Every value of wal_compression on the stock server, and every level on ours."""
    theirs = {OFF: "off", STOCK_PGLZ: "pglz", "lz4": "lz4", "zstd": "zstd"}
    return [Contender(name, stock, {"wal_compression": v}) for name, v in theirs.items()] + [
        Contender(
            f"pglzx {level}",
            patched,
            {"wal_compression": "pglz", "pglzx.wal_compression_level": level},
        )
        for level in ("stock", "balanced", "fast")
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
        cluster.run("pgbench", "--initialize", "--quiet", f"--scale={scale}")
        filler = "gen_random_uuid()::text" if data_set == "uuid" else "filler || ''"
        cluster.sql(
            f"ALTER TABLE pgbench_accounts ALTER filler TYPE char(84) USING {filler}",
            "VACUUM (FREEZE, ANALYZE)",
        )
        template.save(cluster)


def measure(cluster: Cluster, contender: Contender, scale: int, count: int, seed: int) -> Run:
    """One run from the template, which ends in a crash."""
    template.restore(cluster)
    # No checkpoint starts during a run, so that every contender logs the same pages.
    with contender.running(cluster, buffers(scale) | NO_CHECKPOINTS):
        start = cluster.sql("CHECKPOINT", "SELECT pg_current_wal_lsn()")
        output = cluster.run(
            *PGBENCH, f"--transactions={count // CLIENTS}", f"--random-seed={seed}"
        )
        wal_bytes = int(cluster.sql(f"SELECT pg_current_wal_lsn() - '{start}'"))
        usage = cluster.stop(crash=True)
    if figure(r"actually processed: (\d+)", output) != count:
        raise Failure(f"pgbench did not finish:\n{output}")

    return {
        "wal_mb": wal_bytes / 1e6,
        "user_s": usage.ru_utime,
        "system_s": usage.ru_stime,
        "tps": figure(r"^tps = ([\d.]+)", output),
        "latency_ms": figure(r"^latency average = ([\d.]+)", output),
    }


def report(runs: Runs) -> str:
    """One row for each contender."""
    header = ["", "WAL, MB", "user CPU, s", "of stock pglz's", "system CPU, s", "TPS"]
    rows = (
        [
            name,
            spread(column(own, "wal_mb"), 1),
            *beside_stock(runs, name, "user_s", 2),
            spread(column(own, "system_s"), 2),
            spread(column(own, "tps"), 0),
        ]
        for name, own in runs.items()
    )
    return table(header, rows)
