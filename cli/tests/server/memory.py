"""Memory on a gigabyte of WAL, a quarter of it in one record."""

import json
import os
import subprocess
import sys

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

    command = [str(setup.pglzx), "wal", "--json", str(cluster.wal)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        report = json.load(process.stdout)
        _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    expect(
        status == 0 and report["wal_bytes"] > 2**30 and peak < 200e6,
        f"{report['wal_bytes'] / 1e9:.2f} GB of WAL with {report['images']} images "
        f"is read in {peak / 1e6:.0f} MB",
    )
