"""Values from pageinspect, in every way that psql prints them."""

import subprocess

from cluster import Cluster, run
from common import Setup, built_with, expect

FORMATS = [
    "",
    "-A",
    "-t",
    "-At",
    "-x",
    "-Ax",
    "--csv",
    "-Pborder=0",
    "-Pborder=2",
    "-x -Pborder=0",
    "-x -Pborder=2",
    "-Plinestyle=unicode -Pborder=2",
    "-Pformat=wrapped -Pcolumns=71",
    "-Pformat=wrapped -Pcolumns=72 -Pborder=0",
    "-Pformat=wrapped -Pcolumns=72 -Plinestyle=unicode -Pborder=2",
    "-Pformat=wrapped -Pcolumns=72 -Plinestyle=old-ascii",
    "-Pformat=wrapped -Pcolumns=72 -x",
    "-Pformat=wrapped -Pcolumns=72 -x -Plinestyle=unicode",
    "-Ptitle=abc",
    "--echo-queries",
]

STORED = "FROM heap_page_item_attrs(get_raw_page('v', 0), 'v') WHERE t_attrs[1] IS NOT NULL"


def check(setup: Setup) -> None:
    cluster = setup.cluster("values")
    with cluster.running():
        cluster.sql("CREATE EXTENSION pageinspect")
        for method in built_with(cluster, "pglz", "lz4"):
            for lines, form in (
                (1, "uncompressed"),
                (9, "uncompressed"),
                (150, method),
            ):
                value = store(cluster, method, lines)
                query = f"SELECT t_attrs[1] {STORED}"
                decodes(setup, cluster, [query], value, f"{form} datum")

            value = store(cluster, method, 5000)
            pointer = cluster.psql(f"SELECT t_attrs[1] {STORED}").encode()
            advice = run(setup.pglzx, "inspect", stdin=pointer).decode().splitlines()
            fetch = "\n".join(line for line in advice if line.startswith("  SELECT"))
            queries = [
                fetch.replace("chunk_seq, chunk_data", "chunk_data"),
                fetch,
                fetch.replace("chunk_seq, chunk_data", "*").replace(";", " DESC;"),
            ]
            decodes(setup, cluster, queries, value, f"{method} chunks")

        value = store(cluster, "pglz", 150)
        queries = [
            f"SELECT encode(t_attrs[1], 'hex') AS abc {STORED}",
            f"\\timing on\nSELECT lp, t_attrs[1], lp_len {STORED}",
            f"SELECT t_attrs {STORED}",
            f"COPY (SELECT t_attrs[1] {STORED}) TO STDOUT",
        ]
        decodes(setup, cluster, queries, value, "pglz datum")
        stored = bytes.fromhex(cluster.sql(f"SELECT t_attrs[1] {STORED}")[2:])
        ours = run(setup.pglzx, "compress", "--level", "stock", stdin=value)
        expect(ours == stored, "compress --level stock writes the server's very datum")


def store(cluster: Cluster, method: str, lines: int) -> bytes:
    """Puts one value in a new table, and returns it."""
    value = "".join(f"line {n} of a stored value; " for n in range(lines))
    cluster.sql(
        f"DROP TABLE IF EXISTS v; CREATE TABLE v (value text COMPRESSION {method});"
        f"INSERT INTO v VALUES ('{value}')"
    )
    return value.encode()


def decodes(setup: Setup, cluster: Cluster, queries: list[str], value: bytes, form: str) -> None:
    wrong = []
    for query in queries:
        for options in FORMATS:
            printed = cluster.psql(query, *options.split()).encode()
            done = subprocess.run(
                [setup.pglzx, "decompress"],
                input=printed,
                capture_output=True,
                check=False,
            )
            if (done.returncode, done.stdout) != (0, value):
                wrong.append(f"\n  psql {options}: {query}: {done.stderr.decode()}")
    summary = run(setup.pglzx, "inspect", "-s", stdin=cluster.psql(queries[0]).encode()).decode()
    count = len(queries) * len(FORMATS)
    claim = f"{form} of {len(value)} bytes decodes from {count} outputs of psql"
    expect(not wrong and form in summary, claim + "".join(wrong))
