"""Memory on a gigabyte of WAL, a quarter of it in one record, in files and from a pipe."""

import json
import os
import subprocess
import sys
from typing import IO

from common import Setup, expect

WORK = """
CREATE TABLE t WITH (fillfactor = 100) AS
    SELECT n, md5(n::text) AS key, repeat('x', 60) AS pad FROM generate_series(1, 400000) n;
SELECT pg_logical_emit_message(true, 'long', repeat('x', 270000000));
"""


def check(setup: Setup) -> None:
    cluster = setup.cluster("memory", segment_mb=16, wal_keep_size="4GB")
    with cluster.running():
        # Each rewrite logs every page of the table as an image.
        cluster.sql(WORK + "VACUUM FULL t;" * 14)

    records = read(setup, "pg_wal", str(cluster.wal))
    # The largest window that is accepted, and segments in the wrong order.
    script = "ls -r | tar -c -T - | zstd -1 --long=27"
    with subprocess.Popen(script, shell=True, cwd=cluster.wal, stdout=subprocess.PIPE) as packer:
        piped = read(setup, "a piped tar with a window of 128 MiB", "-", packer.stdout)
    expect(piped == records, f"both hold {records} records")


def read(setup: Setup, what: str, path: str, stdin: IO[bytes] | None = None) -> int:
    """Returns the count of records."""
    command = [str(setup.pglzx), "wal", "--json", path]
    with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE) as process:
        assert process.stdout
        report = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    expect(
        status == 0 and report["wal_bytes"] > 2**30 and peak < 200e6,
        f"{what}: {report['wal_bytes'] / 1e9:.2f} GB of WAL with {report['images']} images "
        f"is read in {peak / 1e6:.0f} MB",
    )
    return int(report["records"])
