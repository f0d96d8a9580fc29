#!/usr/bin/env python3
"""Checks the pglzx command against a real PostgreSQL server, 15 to 18.

The server needs pageinspect. A patched server is also checked at each
of its levels, and with update deltas. As root, servers run as the user postgres.
"""

import argparse
import signal
import sys
import tempfile
from pathlib import Path

import folders
import memory
import records
import values
from cluster import make_folder
from common import Setup

CHECKS = {
    "records": records.check,
    "values": values.check,
    "folders": folders.check,
    "memory": memory.check,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds initdb")
    parser.add_argument(
        "--pglzx",
        type=Path,
        default=Path(__file__).resolve().parents[3] / "target/release/pglzx",
        help="the command to check (default: the release build)",
    )
    parser.add_argument(
        "--only",
        action="append",
        choices=CHECKS,
        help="a check to run (default: all but memory, which writes 1.2 GB)",
    )
    args = parser.parse_args()
    for program in (args.bin / "initdb", args.pglzx):
        if not program.is_file():
            parser.error(f"{program} does not exist")

    # Leave through the blocks that stop the servers.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for name in args.only or ["records", "values", "folders"]:
        with tempfile.TemporaryDirectory(prefix="pglzx-") as folder:
            scratch = make_folder(Path(folder))
            CHECKS[name](Setup(args.pglzx.resolve(), args.bin.resolve(), scratch))


if __name__ == "__main__":
    main()
