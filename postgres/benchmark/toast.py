"""TOAST: COPY of JSON documents into a jsonb column, a scan that reads them all, and their size."""

from collections.abc import Iterable
from pathlib import Path

from cluster import Cluster, Failure, give_to_server

from . import template
from .runs import OFF, STOCK_PGLZ, Contender, Run, Runs, figure, spread, table

SCANS = 3


def contenders(patched: Path, stock: Path) -> list[Contender]:
    """PostgreSQL has no zstd for TOAST."""
    theirs = {OFF: "pglz", STOCK_PGLZ: "pglz", "lz4": "lz4"}
    return [Contender(n, stock, {"default_toast_compression": v}) for n, v in theirs.items()] + [
        Contender(f"pglzx {level}", patched, {"pglzx.toast_compression_level": level})
        for level in ("stock", "balanced", "fast", "max")
    ]


def load(cluster: Cluster, documents: Iterable[str]) -> int:
    """Writes the file for COPY, saves the empty cluster, and returns the number of documents."""
    count = 0
    with (cluster.folder / "documents").open("w", encoding="utf-8") as file:
        for document in filter(None, map(str.strip, documents)):
            file.write(document.replace("\\", "\\\\").replace("\t", " ") + "\n")
            count += 1
    if count == 0:
        raise Failure("there are no documents")
    give_to_server(cluster.folder / "documents")
    with cluster.running():
        cluster.sql("CREATE TABLE documents (document jsonb)")
        template.save(cluster)
    return count


def timed(cluster: Cluster, command: str) -> tuple[float, float, str]:
    """The backend's CPU time (getrusage, user and system), the elapsed time, and the output."""
    output = cluster.sql("SET client_min_messages = log", "SET log_statement_stats = on", command)
    cpu = figure(r"([\d.]+) s user,", output) + figure(r"([\d.]+) s system,", output)
    return cpu, figure(r"([\d.]+) s elapsed", output), output


def measure(cluster: Cluster, contender: Contender, count: int) -> Run:
    """One load into an empty table, and the fastest of a few scans."""
    settings = {
        "shared_buffers": "512MB",
        "max_wal_size": "1TB",
        "max_parallel_workers_per_gather": "0",
    }
    template.restore(cluster)
    with contender.running(cluster, settings):
        if contender.name == OFF:
            cluster.sql("ALTER TABLE documents ALTER document SET STORAGE external")
        load_cpu, load_time, _ = timed(cluster, f"COPY documents FROM '{cluster.folder}/documents'")
        scan = "SELECT count(jsonb_typeof(document)) FROM documents"
        scan_cpu, _, output = min(timed(cluster, scan) for _ in range(SCANS))
        if figure(r"^(\d+)$", output) != count:
            raise Failure(f"the scan did not find {count} documents:\n{output}")
        size = int(cluster.sql("SELECT pg_table_size('documents')"))
    return {"load_cpu_s": load_cpu, "load_s": load_time, "scan_cpu_s": scan_cpu, "mb": size / 1e6}


def report(runs: Runs) -> str:
    """One row for each contender. The ratio is taken round by round."""
    header = ["", "COPY CPU, s", "of stock pglz's", "COPY time, s", "scan CPU, ms", "on disk, MB"]
    rows = []
    for name, own in runs.items():
        pairs = zip(own, runs[STOCK_PGLZ], strict=True)
        ratios = (run["load_cpu_s"] / stock["load_cpu_s"] for run, stock in pairs)
        rows.append(
            [
                name,
                spread((run["load_cpu_s"] for run in own), 2),
                "" if name == STOCK_PGLZ else spread(ratios, 2),
                spread((run["load_s"] for run in own), 2),
                spread((1000 * run["scan_cpu_s"] for run in own), 0),
                f"{own[0]['mb']:.1f}",
            ]
        )
    return table(header, rows)
