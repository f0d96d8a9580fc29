#!/usr/bin/env python3
"""Captures what a stock server would compress: page images from its WAL, and TOAST values.

It writes a NAME.rec for each set, which benches/report and cbench/run read. A record is a
little-endian u32 length and that many bytes. The cluster is made in TMPDIR. The default data needs
Debian's packages postgresql-doc-15 and python3-botocore, and `apt-get update`.
"""

import argparse
import contextlib
import itertools
import json
import random
import re
import shutil
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from cluster import NO_CHECKPOINTS, Cluster, Failure, run, run_script

PGLZX = Path(__file__).resolve().parents[1] / "target/release/pglzx"
BOTOCORE = Path("/usr/lib/python3/dist-packages/botocore/data")
MANUAL = Path("/usr/share/doc/postgresql-doc-15/html")

SET_BYTES = 2_000_000
TOAST_THRESHOLD = 2032  # The server compresses nothing in a shorter row.
PAGE_HEADER = 24
FIELDS = ("Package", "Version", "Section", "Size", "Description", "Depends", "Filename", "SHA256")

UUIDS = "ALTER TABLE pgbench_accounts ALTER filler TYPE text USING md5(aid::text)::uuid"

CATALOG = """
CREATE TABLE packages (
    id serial PRIMARY KEY, package text, version text, section text, size bigint, description text,
    depends text, filename text, sha256 text,
    seen timestamptz GENERATED ALWAYS AS (to_timestamp(1.7e9 + id * 0.000041)) STORED,
    token uuid GENERATED ALWAYS AS (md5(id::text)::uuid) STORED);
CREATE INDEX ON packages (package);
CREATE INDEX ON packages (section, size)
"""
CATALOG_WORK = "UPDATE packages SET size = size + 1 WHERE hashint4(id) % 40 = 0"

# Every built-in kind of index, a heap with dead rows, TOAST, and the catalogs under DDL.
MIXED_WORK = r"""
CREATE TABLE mixed AS SELECT id, package, section, size, seen, depends,
    to_tsvector('english', description) AS words, point(id, size) AS place
    FROM packages WHERE id % 8 = 0;
SELECT format('CREATE INDEX ON mixed USING %s', kind) FROM unnest(ARRAY['btree (id)',
    'btree (section)', 'hash (package)', 'gin (words)', 'gist (place)', 'spgist (package)',
    'brin (seen)']) kind \gexec
CREATE TABLE lists AS SELECT section, array_agg(package) FROM mixed GROUP BY section;
SELECT format('CREATE TABLE %I (id serial PRIMARY KEY, LIKE lists)', 'in_' || section)
    FROM lists \gexec
CHECKPOINT;
UPDATE mixed SET size = 0 WHERE id % 7 = 0;
DELETE FROM mixed WHERE id % 3 = 0;
CHECKPOINT;
VACUUM FREEZE
"""

# Three more applications. Each is a load, and then work after a checkpoint that changes rows all
# over its tables and adds new ones. {n} is the scale, and their text is that of `packages`.
ORDERS = """
CREATE TABLE orders (
    shop smallint, id int, customer int NOT NULL, placed timestamptz NOT NULL, due date,
    status char(1) NOT NULL, total numeric(12, 2), currency char(3), PRIMARY KEY (shop, id));
CREATE TABLE order_lines (
    shop smallint, order_id int, line smallint, sku varchar(16) NOT NULL, quantity numeric(9, 3),
    price numeric(10, 2), discount numeric(4, 2), shipped timestamptz,
    PRIMARY KEY (shop, order_id, line));
CREATE INDEX ON orders (customer, placed);
CREATE INDEX ON order_lines (sku);
CREATE PROCEDURE place(first int, last int) LANGUAGE sql AS $$
    WITH placed AS (
        INSERT INTO orders SELECT 1 + random() * 11, id, 1 + random() ^ 2 * 20000,
            to_timestamp(1.7e9 + id * 95 + random() * 95), date '2023-11-20' + id / 900, 'N',
            random() ^ 3 * 4000, CASE WHEN random() < 0.8 THEN 'EUR' ELSE 'CHF' END
        FROM generate_series(first, last) id RETURNING shop, id, customer)
    INSERT INTO order_lines SELECT shop, id, line, 'A-' || to_hex(4096 + item * 37),
        1 + floor(random() ^ 4 * 20), abs(hashint4(item) % 30000) / 100.0,
        CASE WHEN random() < 0.2 THEN 5 * ceil(random() * 4) END
    FROM (SELECT *, (random() ^ 2 * 9000)::int AS item
        FROM placed, generate_series(1, 1 + (id + customer) % 7) line) lines
$$;
CALL place(1, {n})
"""
ORDERS_WORK = """
UPDATE orders SET status = 'S' WHERE hashint4(id) % 100 = 0;
UPDATE order_lines SET shipped = to_timestamp(1.71e9 + order_id * 0.37)
    WHERE hashint4(order_id) % 100 = 0;
CALL place({n} + 1, {n} + {n} / 100)
"""

WEBAPP = """
CREATE TABLE posts (
    id uuid PRIMARY KEY, author uuid NOT NULL, parent uuid, created timestamptz NOT NULL,
    edited timestamptz, deleted timestamptz, is_public bool NOT NULL, likes int NOT NULL,
    title text, body text NOT NULL, details jsonb);
CREATE INDEX ON posts (author, created);
CREATE INDEX ON posts (parent) WHERE parent IS NOT NULL;
CREATE PROCEDURE post(first int, last int) LANGUAGE sql AS $$
    INSERT INTO posts SELECT md5('post' || n)::uuid,
        md5('user' || (random() ^ 3 * 5000)::int)::uuid,
        CASE WHEN random() < 0.4 THEN md5('post' || (random() * n)::int)::uuid END,
        to_timestamp(1.7e9 + n * 40 + random() * 40), NULL, NULL, random() < 0.9,
        random() ^ 6 * 300, CASE WHEN random() < 0.6 THEN package END,
        concat_ws(' ', description, CASE WHEN random() < 0.3 THEN depends END),
        CASE WHEN random() < 0.7 THEN
            jsonb_build_object('tags', ARRAY[section], 'client', version, 'bytes', size) END
    FROM generate_series(first, last) n
    JOIN packages ON id = 1 + abs(hashint4(n) % (SELECT max(id) FROM packages)) ORDER BY n
$$;
CALL post(1, {n})
"""
WEBAPP_WORK = """
UPDATE posts SET likes = likes + 1 WHERE uuid_hash(id) % 100 = 0;
UPDATE posts SET edited = created + random() * interval '9 days', body = body || ' (edited)'
    WHERE uuid_hash(id) % 301 = 1;
CALL post({n} + 1, {n} + {n} / 100)
"""

METRICS = """
CREATE TABLE readings (
    taken timestamptz, sensor int, temperature float8, humidity real, packets bigint,
    fault smallint, PRIMARY KEY (sensor, taken));
CREATE INDEX ON readings (taken);
CREATE PROCEDURE measure(first int, last int) LANGUAGE sql AS $$
    INSERT INTO readings SELECT to_timestamp(1.7e9 + n * 0.05 + random() * 0.04), n % 200,
        round((15 + n % 200 % 13 + 4 * sin(n / 9000.0) + random())::numeric, 2),
        40 + n % 200 % 17 + random() * 3, n::bigint * (1 + n % 200) + random() * 99,
        CASE WHEN random() < 0.01 THEN 1 + random() * 5 END
    FROM generate_series(first, last) n
$$;
CALL measure(1, 3 * {n})
"""
METRICS_WORK = """
UPDATE readings SET temperature = temperature - 0.25 WHERE sensor = 7;
CALL measure(3 * {n} + 1, 3 * {n} + {n} / 10)
"""

APPLICATIONS = {
    "wal-orders": (ORDERS, ORDERS_WORK),
    "wal-webapp": (WEBAPP, WEBAPP_WORK),
    "wal-metrics": (METRICS, METRICS_WORK),
}

Sets = Iterator[tuple[str, list[bytes]]]


def sample(records: Iterable[bytes], size: int) -> list[bytes]:
    """A seeded choice of records that add up to `size` bytes, or all of them."""
    shuffled = list(records)
    random.Random(1).shuffle(shuffled)
    chosen: list[bytes] = []
    while shuffled and size > 0:
        chosen.append(shuffled.pop())
        size -= len(chosen[-1])
    return chosen


def without_hole(page: bytes) -> bytes:
    """Cuts the zeros between pd_lower and pd_upper, as WAL does before it compresses a page."""
    lower, upper = struct.unpack_from("<HH", page, 12)
    is_hole = PAGE_HEADER <= lower < upper <= len(page) and not any(page[lower:upper])
    return page[:lower] + page[upper:] if is_hole else page


@contextlib.contextmanager
def logging_images(cluster: Cluster, pglzx: Path) -> Iterator[list[bytes]]:
    """Takes a checkpoint. When the block ends, the list holds the page images that it logged."""
    start = cluster.sql("CHECKPOINT", "SELECT pg_current_wal_insert_lsn()")
    pages: list[bytes] = []
    yield pages
    folder = cluster.folder / "pages"
    run(pglzx, "wal", cluster.wal, "-moff", "-s", start, "-e", cluster.lsn(), "--extract", folder)
    pages += (without_hole(path.read_bytes()) for path in sorted(folder.iterdir()))
    shutil.rmtree(folder)


def copy(table: str, rows: Iterable[Iterable[str | None]]) -> str:
    """A psql script that loads rows."""
    escapes = str.maketrans({"\\": r"\\", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
    lines = ("\t".join(r"\N" if v is None else v.translate(escapes) for v in row) for row in rows)
    return "\n".join([f"COPY {table} FROM STDIN;", *lines, "\\.\n"])


def packages(index: str) -> list[list[str | None]]:
    """The FIELDS of each package in a Debian package index, in the order of their names."""
    entries = (dict(re.findall(r"(?m)^(\S+): (.*)", entry)) for entry in index.split("\n\n"))
    named = sorted((e for e in entries if "Package" in e), key=lambda e: e["Package"])
    if not named:
        raise Failure("the package index is empty: run apt-get update, or give --packages")
    return [[entry.get(field) for field in FIELDS] for entry in named]


def botocore_shapes(step: int) -> Iterator[str]:
    """The description of each data type of AWS's APIs, as a JSON document."""
    for path in sorted(BOTOCORE.glob("*/*/service-2.json"))[::step]:
        yield from map(json.dumps, json.loads(path.read_bytes())["shapes"].values())


def toasted(values: Iterable[bytes], size: int, advice: str) -> list[bytes]:
    """A sample of the values that are long enough for the server to compress."""
    if chosen := sample((value for value in values if len(value) > TOAST_THRESHOLD), size):
        return chosen
    raise Failure(f"found no value of over {TOAST_THRESHOLD} bytes: {advice}")


def toast_sets(cluster: Cluster, args: argparse.Namespace) -> Sets:
    """Text is stored as it is, so only jsonb needs the server."""
    size = SET_BYTES // args.shrink
    files = (path.read_bytes() for path in sorted(args.html.glob("*.html")))
    html = toasted(files, size, "install postgresql-doc-15, or give --html")
    yield "toast-html", html
    yield "toast-deflated", [zlib.compress(page) for page in html]

    texts = args.documents or botocore_shapes(args.shrink)
    advice = "install python3-botocore, or give --documents"
    documents = toasted((text.strip().encode() for text in texts), size, advice)
    yield "toast-json", documents
    cluster.sql(
        "CREATE TABLE documents (document jsonb)",
        "CREATE CAST (jsonb AS bytea) WITHOUT FUNCTION",
        copy("documents", ([document.decode()] for document in documents)),
    )
    stored = cluster.sql("SELECT encode(document::bytea, 'hex') FROM documents")
    yield "toast-jsonb", [bytes.fromhex(line) for line in stored.split()]

    rng = random.Random(1)
    starts = ((text, at) for text in documents for at in range(0, len(text) - 512, 512))
    yield "small", sample((text[at : at + rng.randint(32, 512)] for text, at in starts), size // 5)


def wal_sets(cluster: Cluster, args: argparse.Namespace) -> Sets:
    """One client does the work, from a fixed seed, so that every capture holds the same rows."""
    size = SET_BYTES // args.shrink
    index = args.packages.read() if args.packages else run("apt-cache", "dumpavail").decode()
    rows = packages(index)[:: args.shrink]
    cluster.sql(CATALOG, copy(f"packages ({', '.join(FIELDS)})", rows), "VACUUM packages")
    for name, work in (("wal-catalog", CATALOG_WORK), ("wal-mixed", MIXED_WORK)):
        with logging_images(cluster, args.pglzx.resolve()) as pages:
            cluster.sql(work)
        yield name, sample(pages, size)

    for name in ("wal-pgbench", "wal-pgbench-uuid"):
        cluster.run("pgbench", "--initialize", f"--scale={10 // args.shrink}")
        if name.endswith("uuid"):
            cluster.sql(UUIDS, "VACUUM pgbench_accounts")
        with logging_images(cluster, args.pglzx.resolve()) as pages:
            cluster.run("pgbench", "-n", "--random-seed=1", f"-t{4000 // args.shrink}")
        yield name, sample(pages, size)

    for name, scripts in APPLICATIONS.items():
        load, work = (script.format(n=40_000 // args.shrink) for script in scripts)
        cluster.sql("SELECT setseed(0.1)", load, "VACUUM ANALYZE")
        with logging_images(cluster, args.pglzx.resolve()) as pages:
            cluster.sql("SELECT setseed(0.2)", work)
        yield name, sample(pages, size)


def parse_arguments() -> argparse.Namespace:
    """Reads and checks the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    text = argparse.FileType(encoding="utf-8")
    add = parser.add_argument
    add("bin", type=Path, help="the folder that holds initdb, of PostgreSQL 15 to 18")
    add("output", type=Path, help="a folder for the record files")
    add("--pglzx", type=Path, default=PGLZX, help="reads the WAL (default: the release build)")
    add("--documents", type=text, help="JSON, one document a line (default: botocore's)")
    add("--html", type=Path, default=MANUAL, help="a folder of *.html (default: the manual)")
    add("--packages", type=text, help="a Debian Packages file (default: apt's own index)")
    add("--quick", action="store_true", help="a tenth of the data, to try the script")
    args = parser.parse_args()
    args.shrink = 10 if args.quick else 1
    for program in (args.bin / "initdb", args.pglzx):
        if not program.is_file():
            parser.error(f"{program} does not exist")
    return args


def main(folder: Path) -> None:
    """Writes each set as soon as it is there."""
    args = parse_arguments()
    args.output.mkdir(parents=True, exist_ok=True)
    cluster = Cluster(args.bin.resolve(), folder / "capture").init()
    with cluster.running(NO_CHECKPOINTS | {"fsync": "off", "max_parallel_workers": "0"}):
        for name, records in itertools.chain(toast_sets(cluster, args), wal_sets(cluster, args)):
            if not records:
                raise Failure(f"there are no records for {name}")
            content = b"".join(struct.pack("<I", len(record)) + record for record in records)
            (args.output / f"{name}.rec").write_bytes(content)
            print(f"{name}.rec: {len(records)} records, {len(content)} bytes", flush=True)


if __name__ == "__main__":
    run_script(main)
