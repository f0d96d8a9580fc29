"""The folders that real servers leave: live, crashed, archived and promoted."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cluster import Cluster, make_folder, run
from common import Setup, expect

FILL = "INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 15000) n;"


def check(setup: Setup) -> None:
    archive = make_folder(setup.scratch / "archive")
    primary = setup.cluster("primary", archive_mode="on", archive_command=f"cp %p {archive}/%f")
    standby = Cluster(setup.bin, setup.scratch / "standby", primary.settings)

    with primary.running():
        primary.sql("CREATE TABLE t (id int, key text)")
        primary.sql("SELECT pg_create_physical_replication_slot('held', true)")
        primary.run("pg_basebackup", "-NRD", standby.data, "-cfast", "-Sheld")
        with standby.running():
            for _ in range(3):
                primary.sql(FILL + "CHECKPOINT;")
                wait_for(standby, f"pg_last_wal_replay_lsn() >= '{primary.lsn()}'")
                standby.sql("CHECKPOINT")
            expect(setup.wal(standby.data)["records"] > 0, "a standby's pg_wal is sound")
            standby.sql("SELECT pg_promote(true, 600)")
            standby.sql(FILL)
            end = standby.lsn()
            standby.sql("SELECT pg_switch_wal()")
            wait_for(
                standby,
                "count(*) = 0 FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'",
            )
            standby.stop()
        check_archive(setup, archive, end)

        primary.sql("SELECT pg_drop_replication_slot('held')")
        with ThreadPoolExecutor() as pool:
            load = pool.submit(primary.sql, (FILL + "CHECKPOINT;") * 8)
            reads = 0
            while not load.done():
                setup.wal(primary.wal)
                reads += 1
                time.sleep(0.02)
            load.result()
        expect(reads > 0, f"a pg_wal under load is sound in each of {reads} reads")

    report = setup.wal(*primary.wal.iterdir())
    expect(report["unused_segments"] > 0, "a crashed pg_wal with recycled files is sound")
    check_abandoned_record(setup)


def wait_for(cluster: Cluster, condition: str) -> None:
    for _ in range(3000):
        if cluster.sql(f"SELECT {condition}") == "t":
            return
        time.sleep(0.1)
    raise SystemExit(f"FAILED: gave up waiting for {condition}")


def check_archive(setup: Setup, archive: Path, end: str) -> None:
    suffixes = {path.suffix for path in archive.iterdir()}
    expect(suffixes == {"", ".backup", ".history", ".partial"}, "the archive has it all")
    report = setup.wal(archive, "--end", end)
    fork = (archive / "00000002.history").read_text().split()[1]

    def listed(timeline: int, start: str, end: str) -> int:
        span = ("-t", str(timeline), "-s", start, "-e", end)
        return run(setup.bin / "pg_waldump", "-p", archive, *span).count(b"rmgr: ")

    # pg_waldump needs the last segment of the first timeline under its plain name.
    partial = next(archive.glob("*.partial"))
    partial.with_suffix("").hardlink_to(partial)
    records = listed(1, report["start"], fork) + listed(2, fork, end)
    partial.with_suffix("").unlink()
    expect(
        (report["records"], report["timelines"], report["gaps"]) == (records, [1, 2], []),
        f"each of the {records} records on two timelines is counted once",
    )

    tools = [["gzip", "-1"], ["lz4", "-qm", "--rm"], ["zstd", "-q", "--rm"]]
    for index, path in enumerate(sorted(archive.iterdir())):
        run(*tools[index % len(tools)], path)
    expect(setup.wal(archive, "--end", end) == report, "gzip, lz4 and zstd change nothing")

    victim = sorted(archive.glob("????????????????????????.gz"))[1]
    victim.write_bytes(victim.read_bytes()[:200])
    command = [str(setup.pglzx), "wal", "-moff", str(archive)]
    broken = subprocess.run(command, capture_output=True, text=True, check=False)
    is_named = broken.returncode == 1 and victim.name in broken.stderr
    expect(is_named and "records" in broken.stdout, "a cut file is named, the rest read")

    victim.unlink()
    expect(setup.wal(archive)["gap_count"] == 1, "a missing file is a gap and no error")


def check_abandoned_record(setup: Setup) -> None:
    """A crash loses the end of a long record, and the server writes on over it."""
    cluster = setup.cluster("abandoned")
    with cluster.running():
        start = cluster.lsn()
        cluster.sql("SELECT pg_logical_emit_message(true, 'long', repeat('x', 1200000))")
        last = cluster.sql(f"SELECT pg_walfile_name('{cluster.lsn()}')")
    (cluster.wal / last).unlink()
    with cluster.running({"wal_keep_size": "1GB"}):
        end = cluster.lsn()
    span = ("--start", start, "--end", end)
    listing = run(setup.bin / "pg_waldump", "-p", cluster.wal, *span)
    records = setup.wal(cluster.wal, *span)["records"]
    expect(
        b"OVERWRITE_CONTRECORD" in listing and records == listing.count(b"rmgr: "),
        "a record that a crash abandoned is no damage",
    )
