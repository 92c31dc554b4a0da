#!/usr/bin/env python3
"""Times `osmia serve` on 127.0.0.1: a small query alone, behind large ones, and among many clients that also write."""

from __future__ import annotations

import argparse
import multiprocessing
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/server"))
from hive_client import Client, Failed, Row, Server  # noqa: E402

ROWS = 20_000_000
SET_UP = f"""
  CREATE TABLE clicks AS SELECT id, int(pmod(hash(id), 1000)) AS city, pmod(xxhash64(id), 2000000) AS visitor,
    concat('/item/', pmod(hash(id, 1), 500000)) AS url, int(id % 60) AS dwell FROM range({ROWS});
  CREATE TABLE cities AS SELECT int(id) AS city, concat('area ', id % 7) AS area FROM range(1000);
  CREATE TABLE events (client INT, n INT);
  CREATE TABLE counters AS SELECT int(id) AS client, 0 AS n FROM range(1024)"""
Query = tuple[str, list[Row]]
SMALL: Query = ("SELECT area, count(*) FROM cities WHERE city < 14 GROUP BY area ORDER BY 1 LIMIT 1", [("area 0", 2)])
LARGE: list[Query] = [
    ("SELECT sum(n) FROM (SELECT count(*) AS n FROM clicks GROUP BY visitor)", [(ROWS,)]),
    ("SELECT sum(n) FROM (SELECT count(*) AS n FROM clicks JOIN cities USING (city) GROUP BY area, url)", [(ROWS,)]),
    ("SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY url, visitor) AS n FROM clicks WHERE dwell < 6)",
     [(sum(ROWS // 60 + (dwell < ROWS % 60) for dwell in range(6)),)]),
]


def query(client: Client, sql: str) -> list[Row]:
    """With the calls of Hive's JDBC driver."""
    operation = client.start(sql)
    client.wait(operation)
    client.columns(operation)
    return client.drain(operation)


def check(client: Client, sql: str, expected: list[Row]) -> None:
    if (rows := query(client, sql)) != expected:
        raise AssertionError(f"{sql} gives {rows}, not {expected}")


def work(port: int, number: int, until: float, only_large: bool) -> Counter[str]:
    client, dice, done = Client(port), random.Random(number), Counter[str]()
    while time.time() < until:
        kind = "large" if only_large else dice.choices(["small", "large", "fetch", "insert", "update"],
                                                       [12, 1, 2, 4, 1])[0]
        try:
            if kind in ("small", "large"):
                check(client, *(SMALL if kind == "small" else dice.choice(LARGE)))
            elif kind == "fetch":
                check(client, "SELECT id FROM clicks WHERE id < 2000 ORDER BY id", [(n,) for n in range(2000)])
            elif kind == "insert":
                query(client, f"INSERT INTO events VALUES ({number}, 1)")
            else:
                query(client, f"UPDATE counters SET n = n + 1 WHERE client = {number}")
            done[kind] += 1
        except Failed as error:
            done["error"] += 1
            print(error, file=sys.stderr)
    client.close()
    return done


def crowd(port: int, clients: int, until: float, only_large: bool) -> Counter[str]:
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(lambda number: work(port, number, until, only_large), range(clients)), Counter())


def time_small_query(client: Client, until: float, pause: float) -> str:
    times = []
    while time.time() < until:
        began = time.perf_counter()
        check(client, *SMALL)
        times.append(1000 * (time.perf_counter() - began))
        time.sleep(pause)
    cuts = statistics.quantiles(times, n=100, method="inclusive")
    return f"median {cuts[49]:.1f} ms, 99th percentile {cuts[98]:.1f} ms, worst {max(times):.1f} ms of {len(times)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--osmia", type=Path, default=ROOT / "build/osmia")
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--memory-limit", default="1GB")
    options = parser.parse_args()

    # The crowd has a process of its own, so that the timed client does not wait for Python's lock.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1,
                                                                      multiprocessing.get_context("spawn")) as others:
        program = options.osmia.resolve()
        subprocess.run([program, "-S", "-w", "warehouse", "-e", SET_UP], cwd=folder, check=True)
        with Server(program, Path(folder), "--memory-limit", options.memory_limit) as server:
            client = Client(server.port)
            print("alone:", time_small_query(client, time.time() + 3, 0), flush=True)
            errors = 0
            for title, clients, seconds, only_large in (("large queries", 8, options.seconds / 3, True),
                                                        ("mixed queries and writes", options.clients, options.seconds,
                                                         False)):
                until = time.time() + seconds
                running = others.submit(crowd, server.port, clients, until, only_large)
                print(f"beside {clients} clients with {title}:", time_small_query(client, until, 0.05))
                done = running.result()
                errors += done["error"]
                print(f"  they ran {dict(done)}, with {done['error']} error(s)", flush=True)
            check(client, "SELECT (SELECT count(*) FROM events), sum(n) FROM counters",
                  [(done["insert"], done["update"])])
            [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
            print(f"peak memory: {int(peak) // 1024} MB under a limit of {options.memory_limit}")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
