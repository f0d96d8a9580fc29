"""TOAST: COPY of JSON documents into a jsonb column, a scan that reads them all, and their size."""

import io
from collections.abc import Iterable
from pathlib import Path

from cluster import Cluster, Failure, give_to_server, run

from . import template
from .runs import OFF, STOCK_PGLZ, Contender, Run, Runs, beside_stock, figure, table

SCANS = 3
MANIFEST = Path(__file__).resolve().parents[2] / "datagen/Cargo.toml"


def contenders(patched: Path, stock: Path) -> list[Contender]:
    """PostgreSQL has no zstd for TOAST."""
    theirs = {OFF: "pglz", STOCK_PGLZ: "pglz", "lz4": "lz4"}
    return [Contender(n, stock, {"default_toast_compression": v}) for n, v in theirs.items()] + [
        Contender(f"pglzx {level}", patched, {"pglzx.toast_compression_level": level})
        for level in ("stock", "balanced", "fast", "max")
    ]


def generated(megabytes: int) -> list[str]:
    """The documents in the record file that datagen writes."""
    cargo = ("cargo", "run", "--quiet", "--locked", "--release", f"--manifest-path={MANIFEST}")
    file = io.BytesIO(run(*cargo, "--", "documents", f"--megabytes={megabytes}"))
    documents = []
    while length := file.read(4):
        documents.append(file.read(int.from_bytes(length, "little")).decode())
    return documents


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
    return {
        "load_cpu_s": load_cpu,
        "load_s": load_time,
        "scan_ms": 1e3 * scan_cpu,
        "mb": size / 1e6,
    }


def report(runs: Runs) -> str:
    """One row for each contender."""
    header = [
        "",
        "on disk, MB",
        "COPY CPU, s",
        "of stock pglz's",
        "scan CPU, ms",
        "of stock pglz's",
    ]
    rows = (
        [
            name,
            f"{own[0]['mb']:.1f}",
            *beside_stock(runs, name, "load_cpu_s", 2),
            *beside_stock(runs, name, "scan_ms", 0),
        ]
        for name, own in runs.items()
    )
    return table(header, rows)
