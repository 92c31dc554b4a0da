#!/usr/bin/env python3
"""Times a MERGE beside DuckDB's, and single statements in a warehouse of many tables and partitions."""

from __future__ import annotations

import argparse
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engines import DuckDb, Osmia

ROUNDS = 5
COLUMNS = "id, id * 7919 % 100003 AS units, CAST(id % 9973 AS DOUBLE) / 4 AS price, concat('shop ', id % 500) AS shop"
MERGE = """MERGE INTO stock USING news ON stock.id = news.id
           WHEN MATCHED THEN UPDATE SET units = news.units + 1, price = news.price
           WHEN NOT MATCHED THEN INSERT VALUES (news.id, news.units, news.price, news.shop)"""
SCANS = {
    "sums": "SELECT count(*), sum(units), max(price) FROM stock",
    "filter": "SELECT count(*), sum(id) FROM stock WHERE units < 20000",
    "groups": "SELECT shop, sum(units) AS n FROM stock GROUP BY shop ORDER BY n DESC, shop LIMIT 3",
}


def compare_merge(ours: Osmia, peer: DuckDb, rows: int, runs: int) -> bool:
    """The source has 1% as many rows as the target. They are spread over all of it, and a tenth are new."""
    tables = {"stock": f"range({rows})", "news": f"range(0, {rows * 10 // 9}, 111)"}
    unmerged = Osmia(ours.command[0], ours.store.parent / "before", int(ours.command[-1]))
    for name, numbers in tables.items():
        unmerged.run(f"CREATE TABLE {name} AS SELECT {COLUMNS} FROM {numbers};")

    peer_seconds = our_seconds = math.inf
    for _ in range(ROUNDS):
        for name, numbers in tables.items():
            peer.db.execute(f"CREATE OR REPLACE TABLE {name} AS SELECT {COLUMNS} FROM {numbers} r(id); CHECKPOINT")
        shutil.rmtree(ours.store, ignore_errors=True)
        shutil.copytree(unmerged.store, ours.store)
        os.sync()  # Or a commit would wait for those files.
        peer_seconds = min(peer_seconds, peer.time(MERGE, 1)[0])
        our_seconds = min(our_seconds, ours.time(MERGE, 1)[0])
    print(f"MERGE: DuckDB {peer_seconds:.3f} s, Osmia {our_seconds:.3f} s, {peer_seconds / our_seconds:.2f}x")
    for name, sql in SCANS.items():
        before = after = math.inf
        for _ in range(ROUNDS):
            seconds, answer = ours.time(sql, runs)
            before, after = min(before, unmerged.time(sql, runs)[0]), min(after, seconds)
        if answer != peer.time(sql, 1)[1]:
            print(f"{name}: wrong answer {answer}")
            return False
        print(f"{name}: {before:.3f} s before, {after:.3f} s after, {after / before:.2f} times as long")
    return True


def cost_of(command: list[str]) -> tuple[float, float]:
    """The milliseconds and megabytes of a whole process."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=True)
    return (time.perf_counter() - start) * 1000, int(done.stderr.split()[-1]) / 1024


def time_catalog(ours: Osmia, tables: int, partitions: int, runs: int) -> None:
    rows = f"SELECT id, string(date_add(DATE '2022-01-01', int(id))) AS day FROM range({partitions})"
    ours.run("".join(f"CREATE TABLE t{i} PARTITIONED BY (day) AS {rows};\n" for i in range(tables)))
    statements = {
        "start-up": "SELECT 1",
        "one-row INSERT": "INSERT INTO t0 VALUES (1, '2023-06-01')",
        "query of one partition": f"SELECT sum(id) FROM t{tables - 1} WHERE day = '2022-03-01'",
    }
    for name, sql in statements.items():
        costs = sorted(cost_of([*ours.command, "-S", "-e", sql]) for _ in range(runs))
        print(f"{name}: {costs[runs // 2][0]:.0f} ms, {max(cost[1] for cost in costs):.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["merge", "catalog"])
    parser.add_argument("--osmia", default="build/osmia", help="the program")
    parser.add_argument("--rows", type=int, default=30_000_000)
    parser.add_argument("--tables", type=int, default=1000)
    parser.add_argument("--partitions", type=int, default=1000, help="of each table")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ours = Osmia(args.osmia, Path(folder), args.threads)
        if args.what == "catalog":
            time_catalog(ours, args.tables, args.partitions, args.runs)
            return 0
        return 0 if compare_merge(ours, DuckDb(Path(folder), args.threads), args.rows, args.runs) else 1


if __name__ == "__main__":
    sys.exit(main())
