#!/usr/bin/env python3
"""Writes an SQLite database after each commit of a seeded workload, as FOLDER/0000.db and on.

The first commit loads a table that has an index. Each later one inserts, updates and deletes rows.
"""

import argparse
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

LOADED_ROWS = 2000
WORDS = ["blue", "crate", "door", "early", "fragile", "gift", "leave", "north", "paid", "return"]
SCHEMA = """
    CREATE TABLE orders (id INTEGER PRIMARY KEY, customer TEXT, cents INTEGER, note TEXT);
    CREATE INDEX by_customer ON orders (customer);
"""


def note(rng: random.Random) -> str:
    return " ".join([*rng.choices(WORDS, k=rng.randint(2, 20)), rng.randbytes(6).hex()])


def insert(db: sqlite3.Connection, rng: random.Random) -> None:
    row = (f"customer-{rng.randrange(10**6):06}", rng.randrange(10**6), note(rng))
    db.execute("INSERT INTO orders VALUES (NULL, ?, ?, ?)", row)


def change(db: sqlite3.Connection, rng: random.Random) -> None:
    key = rng.randint(1, db.execute("SELECT max(id) FROM orders").fetchone()[0])
    match rng.choices(["insert", "count", "rewrite", "delete"], [3, 3, 2, 2])[0]:
        case "insert":
            insert(db, rng)
        case "count":
            db.execute("UPDATE orders SET cents = cents + 199 WHERE id = ?", (key,))
        case "rewrite":
            db.execute("UPDATE orders SET note = ? WHERE id = ?", (note(rng), key))
        case "delete":
            db.execute("DELETE FROM orders WHERE id = ?", (key,))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page_size", type=int, choices=[512 << n for n in range(8)])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--commits", type=int, default=40, metavar="N", help="default: 40")
    args = parser.parse_args()

    args.folder.mkdir(parents=True, exist_ok=True)
    live, rng = args.folder / "live.sqlite", random.Random(1)
    live.unlink(missing_ok=True)
    with closing(sqlite3.connect(live)) as db:
        # Builds of SQLite differ in whether they zero a deleted row by default.
        db.executescript(f"PRAGMA page_size = {args.page_size}; PRAGMA secure_delete = OFF;")
        db.executescript(f"PRAGMA synchronous = OFF; {SCHEMA}")
        for commit in range(args.commits):
            for _ in range(rng.randint(1, 12) if commit else LOADED_ROWS):
                (change if commit else insert)(db, rng)
            db.commit()
            shutil.copyfile(live, args.folder / f"{commit:04}.db")
    live.unlink()


if __name__ == "__main__":
    main()
