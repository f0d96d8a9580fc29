#!/usr/bin/env python3
"""Benchmarks a patched server beside a stock one: page images, replay, steadiness and TOAST.

Both come from install.sh, with the same source and options. The clusters are made in TMPDIR.
"""

import argparse
import functools
import json
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmark import plot, replay, steady, toast, wal
from benchmark.runs import STOCK_PGLZ, Contender, Run, alternate
from cluster import Cluster, Failure, run, run_script

# A part yields its results: a name, the measurements, and their table.
Results = Iterator[tuple[str, object, str]]


def chosen(args: argparse.Namespace, contenders: list[Contender]) -> list[Contender]:
    """Those that --method names, and stock pglz, which the others are compared with."""
    return [c for c in contenders if not args.method or c.name in (STOCK_PGLZ, *args.method)]


def race_parts(args: argparse.Namespace, folder: Path) -> Results:
    """On each data set: pgbench after a checkpoint, and recovery from the last round's WAL."""

    def recover(race: wal.Race, contender: Contender, _: int) -> Run:
        return replay.measure(race.clusters[contender.name], contender, args.scale)

    contenders = chosen(args, wal.contenders(args.patched, args.stock))
    for data_set in dict.fromkeys(args.data or wal.DATA_SETS):
        cluster = Cluster(args.stock / "bin", folder / data_set).init()
        race = wal.Race(cluster, contenders, data_set, args.scale, args.transactions)
        if "wal" in args.part:
            runs = race.rounds(f"wal-{data_set}", args.rounds)
            yield f"wal-{data_set}", runs, wal.report(runs)
        else:
            race.round(seed=1)
        if "replay" in args.part:
            os.sync()
            name, rounds = f"replay-{data_set}", replay.ROUNDS_FACTOR * args.rounds
            runs = alternate(name, contenders, rounds, functools.partial(recover, race))
            yield name, runs, replay.report(runs)
        shutil.rmtree(cluster.folder)


def steady_part(args: argparse.Namespace, folder: Path) -> Results:
    """pgbench across checkpoints, on the uuid data."""
    cluster = Cluster(args.stock / "bin", folder / "steady").init()
    wal.load(cluster, "uuid", args.scale, args.transactions)
    all_series = []
    for contender in chosen(args, wal.contenders(args.patched, args.stock)):
        print(f"steady: {contender.name}", file=sys.stderr)
        for flush in dict.fromkeys(args.flush or steady.FLUSH_AFTER):
            all_series.append(steady.measure(cluster, contender, flush, args.scale, args.seconds))
    shutil.rmtree(cluster.folder)
    (args.output / "steady.svg").write_text(plot.draw(all_series))
    yield "steady", all_series, steady.report(all_series)


def toast_part(args: argparse.Namespace, folder: Path) -> Results:
    """COPY and a scan of JSON documents."""
    cluster = Cluster(args.stock / "bin", folder / "toast").init()
    count = toast.load(cluster, args.documents)
    contenders = chosen(args, toast.contenders(args.patched, args.stock))
    runs = alternate(
        "toast", contenders, args.rounds, lambda one, _: toast.measure(cluster, one, count)
    )
    yield "toast", runs, toast.report(runs)


PARTS: dict[str, Callable[[argparse.Namespace, Path], Results]] = {
    "wal": race_parts,
    "replay": race_parts,
    "steady": steady_part,
    "toast": toast_part,
}


def positive(text: str) -> int:
    """An argument that is a whole number above zero."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    """Reads and checks the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patched", type=Path, help="the prefix of `install.sh patched`")
    parser.add_argument("stock", type=Path, help="the prefix of `install.sh stock`")
    parser.add_argument("output", type=Path, help="a folder for the tables, raw runs and plot")
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--data", action="append", choices=wal.DATA_SETS, help="default: all")
    everyone = wal.contenders(Path(), Path()) + toast.contenders(Path(), Path())
    parser.add_argument(
        "--method",
        action="append",
        choices=dict.fromkeys(contender.name for contender in everyone),
        help="a row to measure beside stock pglz (default: all)",
    )
    parser.add_argument(
        "--flush", action="append", choices=steady.FLUSH_AFTER, help="in steady (default: both)"
    )
    for name, default, meaning in (
        ("--rounds", 7, "of wal and toast, and a third of replay's; toast's ratios need six"),
        ("--scale", 20, "pgbench's scale"),
        ("--transactions", 8000, "in a run of wal"),
        ("--seconds", 100, "in a run of steady"),
        ("--megabytes", 40, "of generated JSON"),
    ):
        parser.add_argument(name, type=positive, default=default, help=f"{meaning} ({default})")
    parser.add_argument(
        "--documents",
        type=argparse.FileType(encoding="utf-8"),
        help="your own JSON instead, one document a line",
    )
    args = parser.parse_args()
    if args.transactions % wal.CLIENTS:
        parser.error(f"--transactions must be a multiple of the {wal.CLIENTS} clients")
    args.part = args.part or list(PARTS)
    args.patched, args.stock = args.patched.resolve(), args.stock.resolve()
    return args


def check_servers(patched: Path, stock: Path) -> None:
    """Refuses a comparison that would not be fair, or would not be what it says."""

    def config(prefix: Path, option: str) -> str:
        return run(prefix / "bin/pg_config", option).decode().strip()

    if "--with-pglzx" not in config(patched, "--configure"):
        raise Failure(f"{patched} is not a patched server")
    # A server accepts any dotted setting, so its rows would be plain pglz under another name.
    if b"pglzx.wal_columnar" not in (patched / "bin/postgres").read_bytes():
        raise Failure(f"{patched} lacks pglzx.wal_columnar; install it again")
    if b"pglzx_decompress" in (stock / "bin/postgres").read_bytes():
        raise Failure(f"{stock} is not a stock server: it holds pglzx")
    for option in ("--version", "--cc", "--cflags"):
        ours, theirs = config(patched, option), config(stock, option)
        if ours != theirs:
            raise Failure(f"the servers differ in pg_config {option}:\n{ours}\n{theirs}")
    if len({"--enable-cassert" in config(each, "--configure") for each in (patched, stock)}) > 1:
        raise Failure("only one of the servers has assertions")
    for library in ("lz4", "zstd"):
        if f"-l{library}" not in config(stock, "--libs").split():
            raise Failure(f"{stock} was built without {library}")


def main(folder: Path) -> None:
    """Runs the chosen parts, and saves each result as soon as it is there."""
    args = parse_arguments()
    check_servers(args.patched, args.stock)
    if "toast" in args.part and not args.documents:
        # First, so that a missing cargo does not end the script after half an hour.
        args.documents = toast.generated(args.megabytes)
    args.output.mkdir(parents=True, exist_ok=True)
    for part in dict.fromkeys(PARTS[name] for name in args.part):
        for name, measurements, table in part(args, folder):
            (args.output / f"{name}.json").write_text(json.dumps(measurements) + "\n")
            (args.output / f"{name}.md").write_text(table)
            print(f"## {name}\n\n{table}", flush=True)


if __name__ == "__main__":
    run_script(main)
