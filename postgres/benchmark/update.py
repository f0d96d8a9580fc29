"""pglzx.wal_update_delta, on beside off: the WAL, CPU time and instructions of one UPDATE."""

import shutil
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

from cluster import NO_CHECKPOINTS, Cluster, Failure

from .runs import Contender, Run, Runs, column, figure, ratio, spread, table
from .update_workloads import Workload

SETTING = "pglzx.wal_update_delta"
VALUES = ("off", "on")

SERVER = NO_CHECKPOINTS | {"shared_buffers": "256MB", "fsync": "off", "jit": "off"}

# A fixed cost, such as the attempts before a session backs off, is spread over this many rows.
COUNTED_ROWS = 2000


def contenders(patched: Path) -> list[Contender]:
    """The same server, with the setting off and on."""
    return [Contender(value, patched, {SETTING: value}) for value in VALUES]


def measure(
    cluster: Cluster, contender: Contender, workload: Workload, rows: int, checkpoint: bool
) -> Run:
    """Loads a new table and updates it once. The CPU time is the backend's, user and system."""
    cluster.sql(workload.load("t", rows), *(["CHECKPOINT"] if checkpoint else []))
    output = cluster.sql(
        *(f"SET {name} = {value}" for name, value in contender.settings.items()),
        "SELECT 'from ' || (pg_current_wal_insert_lsn() - '0/0')",
        "SET client_min_messages = log",
        "SET log_statement_stats = on",
        workload.update("t"),
        "SET log_statement_stats = off",
        "SELECT 'to ' || (pg_current_wal_insert_lsn() - '0/0')",
    )
    # The checkpoint lets the server recycle this run's WAL.
    cluster.sql("DROP TABLE t", "CHECKPOINT")
    cpu = figure(r"([\d.]+) s user,", output) + figure(r"([\d.]+) s system,", output)
    wal = figure(r"^to (\d+)$", output) - figure(r"^from (\d+)$", output)
    return {"wal_bytes_per_row": wal / rows, "cpu_ns_per_row": 1e9 * cpu / rows}


def report(results: Mapping[str, Runs]) -> str:
    """One row for each workload."""
    header = ["", "WAL off", "WAL on", "on / off", "CPU off", "CPU on", "on / off"]
    rows = []
    for title, runs in results.items():
        off, on = (statistics.median(column(runs[v], "wal_bytes_per_row")) for v in VALUES)
        cpu_off, cpu_on = (column(runs[v], "cpu_ns_per_row") for v in VALUES)
        wal = [f"{off:.0f}", f"{on:.0f}", f"{on / off:.2f}"]
        rows.append([title, *wal, spread(cpu_off, 0), spread(cpu_on, 0), ratio(cpu_on, cpu_off)])
    return "WAL in bytes a row, CPU in ns a row.\n\n" + table(header, rows)


def count_instructions(cluster: Cluster, workloads: Sequence[Workload]) -> dict[str, Run]:
    """Counts the executor's instructions a row with callgrind, in single-user mode.

    Parsing, planning and the commit are left out, so they do not dilute the difference.
    """
    script = []
    with cluster.running(SERVER):
        for number, workload in enumerate(workloads):
            # The first, small table takes the costs that a session pays only once.
            for value, rows in (("warm", 10), *((value, COUNTED_ROWS) for value in VALUES)):
                name = f"{value}{number}"
                cluster.sql(workload.load(name, rows))
                script += [
                    f"SET {SETTING} = {'off' if value == 'off' else 'on'}",
                    f"SELECT count(*) FROM {name}",
                    workload.update(name),
                ]
        cluster.stop()

    cluster.run(
        shutil.which("valgrind") or "valgrind",
        "--tool=callgrind",
        "--callgrind-out-file=counts",
        "--toggle-collect=standard_ExecutorRun",
        "--dump-after=standard_ExecutorRun",
        cluster.programs / "postgres",
        "--single",
        "--exit_on_error=on",
        # The shutdown was a checkpoint. This and the SELECT, which reads the table in, undo it.
        "--full_page_writes=off",
        *(f"--{name}={value}" for name, value in SERVER.items()),
        "postgres",
        stdin="".join(f"{line}\n" for line in script),
    )
    # Each table gives two dumps, numbered from 1: its SELECT and its UPDATE.
    dumps = len(list(cluster.folder.glob("counts.*")))
    if dumps != 6 * len(workloads):
        raise Failure(f"callgrind wrote {dumps} counts; does postgres have its symbols?")

    def per_row(dump: int) -> float:
        text = (cluster.folder / f"counts.{dump}").read_text()
        return figure(r"^totals: (\d+)", text) / COUNTED_ROWS

    return {
        workload.title: {"off": per_row(6 * number + 4), "on": per_row(6 * number + 6)}
        for number, workload in enumerate(workloads)
    }


def report_instructions(counts: Mapping[str, Run]) -> str:
    """One row for each workload."""
    rows = (
        [title, f"{run['off']:.0f}", f"{run['on']:.0f}", f"{run['on'] / run['off'] - 1:+.1%}"]
        for title, run in counts.items()
    )
    return "Instructions a row.\n\n" + table(["", "off", "on", "change"], rows)
