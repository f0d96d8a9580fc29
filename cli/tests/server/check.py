#!/usr/bin/env python3
"""Checks the pglzx command against a real PostgreSQL server, 15 to 18.

`records`: counts and pages equal pg_waldump's, and predictions are within 3 percent of the server's
WAL, at each level of a patched one too. `values`: what pageinspect gives decodes, in 20 of psql's
formats. `folders`: a standby's, a busy and a crashed pg_wal, and an archive with a promotion.
`backups`: what pgBackRest, pg_receivewal, pg_basebackup and a promotion leave gives pg_waldump's
counts. These two run on 13 and 14 as well.
`corrupt`: the commands of docs/cli.md's "A value is corrupt" do what it says.
`memory`: over 1 GB of WAL is read in under 200 MB.
"""

import argparse
import shutil
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[3] / "postgres"))  # For cluster.py.

import backups
import corrupt
import folders
import memory
import records
import values
from cluster import make_folder, run_script
from common import Setup

CHECKS = {
    "records": records.check,
    "values": values.check,
    "corrupt": corrupt.check,
    "folders": folders.check,
    "backups": backups.check,
    "memory": memory.check,
}


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder that holds initdb")
    parser.add_argument(
        "--stock",
        type=Path,
        help="that of the server whose WAL the predictions are made from (default: bin)",
    )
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
    stock = args.stock or args.bin
    for program in (args.bin / "initdb", stock / "initdb", args.pglzx):
        if not program.is_file():
            parser.error(f"{program} does not exist")

    for name in args.only or ["records", "values", "corrupt", "folders", "backups"]:
        scratch = make_folder(folder / name)
        CHECKS[name](Setup(args.pglzx.resolve(), args.bin.resolve(), stock.resolve(), scratch))
        shutil.rmtree(scratch)


if __name__ == "__main__":
    run_script(main)
