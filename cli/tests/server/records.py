"""Counts and pages against pg_waldump's, and predictions against what is written."""

import re
import shutil
from pathlib import Path

from cluster import Cluster, run
from common import Setup, built_with, expect, position

LOAD = """
CREATE TABLE t (id int PRIMARY KEY, hits int, key text, note text, tags int[], seen int)
    WITH (fillfactor = 90);
INSERT INTO t SELECT n, 0, md5(n::text), repeat('row ' || n % 97, n % 9), ARRAY[n % 50], 0
    FROM generate_series(1, 30000) n;
CREATE INDEX ON t (key);
CREATE INDEX ON t USING gin (tags);
CREATE TABLE noise AS SELECT string_agg(sha512((n * 99 + m)::text::bytea), '') AS bytes
    FROM generate_series(1, 200) n, generate_series(1, 30) m GROUP BY n;
VACUUM FREEZE;
"""

# Images of heaps, indexes, maps and pages that do not compress; records with several
# images; and a record that is longer than a segment.
WORK = """
UPDATE t SET hits = 1, seen = id WHERE id % 40 = 0;
DELETE FROM noise WHERE get_byte(bytes, 0) < 99;
CREATE INDEX ON t (note);
CREATE UNLOGGED TABLE fleeting (id int PRIMARY KEY);
SELECT pg_logical_emit_message(true, 'long', repeat('x', 1200000));
CHECKPOINT;
VACUUM t;
"""

LEVEL = "pglzx.wal_compression_level"
COLUMNAR = "pglzx.wal_columnar"
DELTA = "pglzx.wal_update_delta"


def check(setup: Setup) -> None:
    cluster = setup.cluster("records", wal_keep_size="4GB")
    cluster.programs = setup.stock
    with cluster.running():
        cluster.sql("CREATE DATABASE model")
        cluster.sql(LOAD, database="model")
        sample = work(cluster, {"wal_compression": "off"})
        cluster.stop()
    cluster.programs = setup.bin
    with cluster.running():
        others = built_with(cluster, "off", "lz4", "zstd")
        settings = {method: {"wal_compression": method} for method in others}
        settings["stock"] = {"wal_compression": "pglz"}
        known = cluster.sql("SELECT name FROM pg_settings").split()
        if LEVEL in known:
            for level in ("stock", "fast", "balanced"):
                settings[level] = {"wal_compression": "pglz", LEVEL: level}
        if COLUMNAR in known:
            for level in ("fast", "balanced"):
                settings[f"columnar-{level}"] = settings[level] | {COLUMNAR: "on"}
        spans = {method: work(cluster, each) for method, each in settings.items()}
        deltas = work(cluster, {DELTA: "on"}) if DELTA in known else None

    for method, span in spans.items():
        compare_with_waldump(setup, cluster, method, span)
    if deltas:
        listing = compare_with_waldump(setup, cluster, "deltas", deltas)
        expect(
            re.search("rmgr: (HeapDelta|custom222)", listing) is not None,
            "deltas: the WAL has delta records",
        )

    methods = ",".join(spans)
    predicted = setup.wal(cluster.wal, *bounds(sample), methods=methods)
    for method, (start, end) in spans.items():
        written = position(end) - position(start)
        error = predicted["methods"][method]["wal_bytes"] / written - 1
        claim = f"{method}: predicted within {error:+.2%} of the {written} bytes written"
        expect(abs(error) < 0.03, claim)

    # lz4 and zstd are left out: their bytes change with the library's version.
    for method in spans.keys() - {"lz4", "zstd"}:
        report = setup.wal(cluster.wal, *bounds(spans[method]), methods=method)
        again = report["methods"][method]
        same = all(again[key] == report[key] for key in ("wal_bytes", "image_bytes"))
        expect(same, f"{method}: its own WAL is predicted to the byte")


def work(cluster: Cluster, settings: dict[str, str]) -> tuple[str, str]:
    """Does the same work on a fresh copy of the same data, and returns its WAL's span."""
    changes = "".join(f"ALTER SYSTEM SET {k} = {v};" for k, v in settings.items())
    cluster.sql(f"ALTER SYSTEM RESET ALL; {changes} SELECT pg_reload_conf()")
    cluster.sql("CREATE DATABASE copy TEMPLATE model STRATEGY file_copy; CHECKPOINT")
    start = cluster.lsn()
    cluster.sql(WORK, database="copy")
    end = cluster.lsn()
    cluster.sql("DROP DATABASE copy")
    return start, end


def bounds(span: tuple[str, str]) -> list[str]:
    return ["--start", span[0], "--end", span[1]]


def compare_with_waldump(setup: Setup, cluster: Cluster, name: str, span: tuple[str, str]) -> str:
    """Returns pg_waldump's listing."""
    waldump: list[str | Path] = [setup.bin / "pg_waldump", "-p", cluster.wal]
    waldump += bounds(span)
    listing = run(*waldump).decode()
    total = run(*waldump, "--stats").decode().splitlines()[-1]
    records, _, image_bytes, _ = map(int, re.findall(r" (\d+)(?= )", total))
    theirs = (records, listing.count(" FPW"), image_bytes)

    ours_folder, theirs_folder = setup.scratch / "ours", setup.scratch / "theirs"
    report = setup.wal(cluster.wal, *bounds(span), "--extract", ours_folder)
    ours = (report["records"], report["images"], report["image_bytes"])
    claim = f"{name}: records, images and image bytes {ours} are pg_waldump's {theirs}"
    expect(ours == theirs and min(ours) > 0, claim)

    columnar = report["images_stored_as"]["columnar"]
    named = run(*waldump, "--bkp-details").count(b"method: pglz columnar")
    as_asked = named > report["images"] / 2 if name.startswith("columnar") else named == 0
    expect(columnar == named and as_asked, f"{name}: {columnar} columnar images, of {named} listed")

    if int((cluster.data / "PG_VERSION").read_text()) >= 16:
        run(*waldump, "--quiet", "--save-fullpage", theirs_folder)
        pages = contents(ours_folder)
        saved = contents(theirs_folder)
        expect(pages == saved, f"{name}: {len(pages)} pages are --save-fullpage's")
        shutil.rmtree(theirs_folder)
    else:
        print(f"not checked: {name}: pages, as this pg_waldump has no --save-fullpage")
    shutil.rmtree(ours_folder)
    return listing


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}
