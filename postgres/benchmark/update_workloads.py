"""The tables and UPDATEs of the delta benchmark. All rows of a table are the same."""

import json
import random
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Workload:
    """Columns by name, each as an SQL value with its type, and the SET clause that changes them."""

    name: str
    title: str
    row: dict[str, str]
    change: str
    rows: int

    def load(self, table: str, rows: int) -> str:
        """Creates the table, with room for each row's next version on its own page."""
        values = ", ".join(f"{value} AS {column}" for column, value in self.row.items())
        return (
            f"CREATE TABLE {table} WITH (fillfactor = 50)"
            f" AS SELECT {values} FROM generate_series(1, {rows})"
        )

    def update(self, table: str) -> str:
        """Updates all of it."""
        return f"UPDATE {table} SET {self.change}"


def integers(count: int) -> dict[str, str]:
    """Columns c0, c1, ... with unrelated values below a million."""
    values = random.Random(count).sample(range(1, 10**6), count)
    return {f"c{i}": f"{value}::int" for i, value in enumerate(values)}


def negate(columns: Iterable[int]) -> str:
    """Changes all four bytes of each of these columns."""
    return ", ".join(f"c{i} = -c{i}" for i in columns)


def nullify(columns: Iterable[int]) -> str:
    """Sets each of these columns to NULL."""
    return ", ".join(f"c{i} = NULL" for i in columns)


def letters(length: int, seed: int = 0) -> str:
    """Text without repeats, so that only the old row can shorten it."""
    return "".join(random.Random(seed).choices("abcdefghijklmnopqrstuvwxyz ", k=length))


def noise(length: int, seed: int) -> str:
    """A bytea of random bytes."""
    return f"'\\x{random.Random(seed).randbytes(length).hex()}'::bytea"


def document() -> str:
    """A jsonb of 1.5 KB. It stores the shortest key first."""
    fields = {"state": "new"} | {f"field_{i:02}": letters(21, i) for i in range(40)}
    return f"'{json.dumps(fields)}'::jsonb"


STAMP = "'2024-01-01 00:00:00+00'::timestamptz"
LATER = "stamp = '2024-06-07 08:09:10.111213+00'"

# The row counts make each UPDATE take about as long as the others.
WORKLOADS = [
    Workload("two-none", "two short fields, no change", integers(2), "c0 = c0", 150_000),
    Workload("two-one", "two short fields, one changed", integers(2), negate([1]), 150_000),
    Workload("two-both", "two short fields, both changed", integers(2), negate([0, 1]), 150_000),
    Workload(
        "long-none",
        "one short and one long field, no change",
        integers(1) | {"body": f"'{letters(1024)}'::text"},
        "c0 = c0",
        30_000,
    ),
    Workload("ten-all", "ten tiny fields, all changed", integers(10), negate(range(10)), 100_000),
    Workload(
        "hundred-all", "100 tiny fields, all changed", integers(100), negate(range(100)), 30_000
    ),
    Workload(
        "hundred-half",
        "100 tiny fields, first half changed",
        integers(100),
        negate(range(50)),
        30_000,
    ),
    Workload(
        "hundred-null",
        "100 tiny fields, first half set to NULL",
        integers(100),
        nullify(range(50)),
        30_000,
    ),
    Workload(
        "hundred-alternate",
        "100 tiny fields, every other one changed",
        integers(100),
        negate(range(0, 100, 2)),
        30_000,
    ),
    Workload(
        "counter",
        "counter and timestamp around 1 KB of text",
        {"counter": "41::bigint", "body": f"'{letters(1024)}'::text", "stamp": STAMP},
        f"counter = counter + 1, {LATER}",
        30_000,
    ),
    Workload(
        "jsonb",
        "early key of a 1.5 KB jsonb, and a timestamp",
        {"doc": document(), "stamp": STAMP},
        f"doc = jsonb_set(doc, '{{state}}', '\"shipped\"'), {LATER}",
        15_000,
    ),
    Workload(
        "random",
        "1 KB of new random content",
        {"body": noise(1024, 1)},
        f"body = {noise(1024, 2)}",
        30_000,
    ),
]
