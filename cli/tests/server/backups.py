"""What backup tools and a promotion leave, read from the top folder and held to pg_waldump."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from cluster import Cluster, Failure, make_folder, run
from common import Setup, built_with, expect
from folders import wait_for

SEGMENT = 1 << 20
# The checkpoint makes the next change of each page log its image.
WORK = """
INSERT INTO t SELECT n, md5(n::text) FROM generate_series(1, 8000) n;
CHECKPOINT;
UPDATE t SET key = 'changed' WHERE id % 50 = 0;
"""
UNPACKERS = {".gz": "gzip", ".lz4": "lz4", ".zst": "zstd", ".bz2": "bzip2"}

# Records, images, and the images' bytes.
Counts = tuple[int, ...]


def check(setup: Setup) -> None:
    pgbackrest = shutil.which("pgbackrest")
    if not pgbackrest:
        raise Failure("this check needs pgbackrest")
    # Before PostgreSQL 15 there is only `on`, and up to 18 that means pglz.
    primary = setup.cluster("backups", wal_compression="on", wal_keep_size="1GB")
    with primary.running():
        primary.sql("CREATE TABLE t (id int, key text);" + WORK)
        check_basebackup(setup, primary)
        check_receivewal(setup, primary)
        check_promotion(setup, primary)
        primary.stop()
    check_pgbackrest(setup, primary, pgbackrest)


def dump(setup: Setup, folder: Path, *span: str) -> Counts:
    """What pg_waldump lists. It ends with an error at the end of WAL, so its status says nothing."""
    command = [str(setup.bin / "pg_waldump"), "-p", str(folder), *span]
    listing = subprocess.run(command, capture_output=True, check=False).stdout
    lengths = re.findall(rb"^rmgr: .*?len \(rec/tot\): +(\d+)/ *(\d+)", listing, re.MULTILINE)
    return len(lengths), listing.count(b" FPW"), sum(int(tot) - int(rec) for rec, tot in lengths)


def dump_unpacked(setup: Setup, top: Path) -> Counts:
    """The same for the segments under `top`, once the standard tools have unpacked them."""
    plain = make_folder(setup.scratch / "plain")
    for tar in top.glob("*.tar*"):
        run("tar", "-C", plain, "-xf", tar)
    for path in [*top.rglob("0*"), *plain.glob("pg_wal/0*")]:
        if path.is_file() and re.fullmatch(r"\w{24}(-\w+)?(\.\w{2,3})?(\.partial)?", path.name):
            data = path.read_bytes()
            for suffix in UNPACKERS.keys() & path.suffixes:
                data = run(UNPACKERS[suffix], "-dc", stdin=data)
            (plain / path.name[:24]).write_bytes(data.ljust(SEGMENT, b"\0"))
    names = sorted(path.name for path in plain.glob("0*"))
    counts = dump(setup, plain, names[0], names[-1])
    shutil.rmtree(plain)
    return counts


def compare(setup: Setup, what: str, top: Path, theirs: Counts) -> None:
    report = setup.wal(top)
    ours = (report["records"], report["images"], report["image_bytes"])
    holds = ours == theirs and ours[0] > 0 and report["gaps"] == []
    expect(holds, f"{what}: records, images and image bytes {ours} are pg_waldump's {theirs}")


def check_basebackup(setup: Setup, primary: Cluster) -> None:
    for options in ["-Xstream", "-Xstream -z", "-Xfetch", "-Xfetch -z"]:
        top = setup.scratch / "basebackup"
        with ThreadPoolExecutor() as pool:
            backup = pool.submit(
                primary.run, "pg_basebackup", "-ND", top, "-Ft", "-cfast", *options.split()
            )
            # A backup holds only the WAL that is written while it runs.
            while not wait([backup], timeout=0.1).done:
                primary.sql("UPDATE t SET key = '' WHERE id % 9 = 0")
            backup.result()
        compare(setup, f"pg_basebackup -Ft {options}", top, dump_unpacked(setup, top))
        shutil.rmtree(top)


def check_receivewal(setup: Setup, primary: Cluster) -> None:
    methods = ["0", "1"]  # Levels of gzip, which are all that there is before 15.
    if int((primary.data / "PG_VERSION").read_text()) >= 15:
        methods = ["none", "gzip", *built_with(primary, "lz4")]
    for method in methods:
        top = make_folder(setup.scratch / f"receivewal-{method}")
        primary.sql("SELECT pg_create_physical_replication_slot('receiver', true)")
        primary.sql(WORK)
        end = primary.lsn()
        primary.lsn()  # It stops only once it has received WAL beyond the end.
        primary.run(
            "pg_receivewal", "-nD", top, "-Sreceiver", f"-Z{method}", f"-E{end}", "--no-sync"
        )
        primary.sql("SELECT pg_drop_replication_slot('receiver')")
        expect(any(top.glob("*.partial")), f"pg_receivewal -Z{method} leaves a partial file")
        compare(setup, f"pg_receivewal -Z{method}", top, dump_unpacked(setup, top))


def check_promotion(setup: Setup, primary: Cluster) -> None:
    standby = Cluster(setup.bin, setup.scratch / "promoted", primary.settings)
    primary.run("pg_basebackup", "-NRD", standby.data, "-cfast")
    primary.sql(WORK + "SELECT pg_switch_wal(); UPDATE t SET key = '' WHERE id < 100")
    with standby.running():
        wait_for(standby, f"pg_last_wal_replay_lsn() >= '{primary.lsn()}'")
        standby.sql("SELECT pg_promote(true, 600); UPDATE t SET key = '' WHERE id < 100")
        standby.stop()

    start = f"0/{int(min(standby.wal.glob('00000001*')).name[16:], 16) * SEGMENT:X}"
    fork = (standby.wal / "00000002.history").read_text().split()[1]
    padded = min(standby.wal.glob("00000002????????????????")).read_bytes()
    if not any(padded[-8192:]):
        print("not checked: copies of a page after a promotion, as this server pads with zeros")
    parts = [dump(setup, standby.wal, "-s", start, "-e", fork)]
    parts += [dump(setup, standby.wal, "-s", fork, "-t2")]
    compare(setup, "a promoted standby", standby.data, tuple(map(sum, zip(*parts, strict=True))))


def check_pgbackrest(setup: Setup, primary: Cluster, pgbackrest: str) -> None:
    top, config = make_folder(setup.scratch / "repository"), setup.scratch / "pgbackrest.conf"

    def configure(method: str) -> None:
        config.write_text(
            f"[global]\nrepo1-path={top}\nlock-path={primary.folder}\nlog-level-file=off\n"
            f"compress-type={method}\nstart-fast=y\narchive-copy=y\n"
            f"[main]\npg1-path={primary.data}\npg1-socket-path={primary.folder}\npg1-user=postgres\n"
        )
        config.chmod(0o644)

    options = [f"--config={config}", "--stanza=main"]
    push = f"{pgbackrest} {' '.join(options)} archive-push %p"
    configure("lz4")
    with primary.running({"archive_mode": "on", "archive_command": push}):
        primary.run(pgbackrest, *options, "stanza-create")
        primary.run(pgbackrest, *options, "backup")
        for method in ["gz", "bz2", "zst", "none"]:
            configure(method)
            primary.sql(WORK)
            last = primary.sql("SELECT pg_walfile_name(pg_switch_wal())")
            wait_for(primary, f"last_archived_wal >= '{last}' FROM pg_stat_archiver")
    suffixes = {path.suffix for path in top.glob("archive/*/*/*/*")}
    expect(suffixes >= UNPACKERS.keys(), "pgBackRest has used each of its formats")
    compare(setup, "pgBackRest", top, dump_unpacked(setup, top))
