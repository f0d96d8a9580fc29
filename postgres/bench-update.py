#!/usr/bin/env python3
"""Benchmarks UPDATE on a patched server, with pglzx.wal_update_delta on beside off.

The parts: `plain` has no checkpoint between the load and the UPDATE, `checkpoint` has one, and
`instructions` counts the first case with callgrind. The cluster is made in TMPDIR.
"""

import argparse
import functools
import shutil
from pathlib import Path

from benchmark import update
from benchmark.runs import Contender, Run, alternate
from benchmark.update_workloads import WORKLOADS, Workload
from cluster import Cluster, Failure, run_script

PARTS = ("plain", "checkpoint", "instructions")


def parse_arguments() -> argparse.Namespace:
    """Reads and checks the command line."""
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patched", type=Path, help="the prefix of `install.sh patched`")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--workload", action="append", choices=names, help="default: all")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each setting (7)")
    parser.add_argument("--rows", type=int, help="in a timed table (15,000 to 150,000, by width)")
    args = parser.parse_args()
    if args.rounds < 1 or (args.rows is not None and args.rows < 1):
        parser.error("--rounds and --rows must be above zero")
    args.patched = args.patched.resolve()
    args.part = dict.fromkeys(args.part or PARTS)
    args.workload = [w for w in WORKLOADS if w.name in (args.workload or names)]
    return args


def timed_part(args: argparse.Namespace, cluster: Cluster, checkpoint: bool) -> str:
    """Times each workload, and returns the table."""

    def measure(workload: Workload, contender: Contender, _round: int) -> Run:
        return update.measure(cluster, contender, workload, args.rows or workload.rows, checkpoint)

    contenders = update.contenders(args.patched)
    with cluster.running(update.SERVER):
        results = {
            w.title: alternate(w.name, contenders, args.rounds, functools.partial(measure, w))
            for w in args.workload
        }
    return update.report(results)


def main(folder: Path) -> None:
    """Runs the chosen parts, and prints a table for each."""
    args = parse_arguments()
    # Any server would accept the setting, since its name has a dot.
    if update.SETTING.encode() not in (args.patched / "bin/postgres").read_bytes():
        raise Failure(f"{args.patched} is not a patched server")
    if "instructions" in args.part and not shutil.which("valgrind"):
        raise Failure("counting instructions needs valgrind; choose others with --part")
    cluster = Cluster(args.patched / "bin", folder / "update").init()
    for part in args.part:
        if part == "instructions":
            text = update.report_instructions(update.count_instructions(cluster, args.workload))
        else:
            text = timed_part(args, cluster, checkpoint=part == "checkpoint")
        print(f"## {part}\n\n{text}", flush=True)


if __name__ == "__main__":
    run_script(main)
