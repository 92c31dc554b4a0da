"""Random statements from several processes, some of which are killed, against a model of the rules.

Each row of the table keeps a log of the statements that have changed it. So the final table tells in which order they
took effect, and each query tells which of them it saw.
"""

import graphlib
import os
import random
import subprocess
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

SEED = int(os.environ.get("OSMIA_RANDOM_SEED", "1"))
PROCESSES, STATEMENTS_EACH, KEYS = 4, 40, 12


@dataclass
class Statement:
    tag: str
    sql: str
    keys: frozenset  # Of the rows whose logs get the tag.
    began: float = 0
    ended: float = float("inf")  # Unless it has returned, it may take effect at any time or never.
    logs: dict = field(default_factory=dict)  # What a query saw.


def random_statement(choose, tag):
    """Rows with the keys below KEYS never leave. Half are in partitions 0 and 1, and half move between 2 and 3."""
    some = frozenset(choose.sample(range(KEYS), 3))
    listed = ", ".join(map(str, sorted(some)))
    p = choose.randrange(2)
    of_partition = frozenset(k for k in range(KEYS // 2) if k % 2 == p)
    logged = f"concat(log, ' {tag}')"
    own = frozenset({f"{tag}a", f"{tag}b"})
    sql, keys = choose.choice([
        (f"UPDATE t SET log = {logged} WHERE k IN ({listed})", some),
        (f"UPDATE t SET log = {logged}, p = 5 - p WHERE p IN (2, 3)", frozenset(range(KEYS // 2, KEYS))),
        (f"MERGE INTO t USING (SELECT explode(array({listed})) AS k) s ON t.k = s.k "
         f"WHEN MATCHED THEN UPDATE SET log = {logged}", some),
        (f"INSERT OVERWRITE t PARTITION (p = {p}) SELECT k, {logged} FROM t WHERE p = {p}", of_partition),
        (f"INSERT INTO t REPLACE WHERE k IN ({listed}) SELECT k, {logged}, p FROM t WHERE k IN ({listed})", some),
        (f"INSERT INTO t VALUES ('{tag}a', '{tag}', 8), ('{tag}b', '{tag}', 9), ('scrap', '', 9)", own),
        ("DELETE FROM t WHERE k = 'scrap'", frozenset()),
        ("ALTER TABLE t COMPACT 'major'", frozenset()),
        ("SELECT k, log FROM t WHERE k != 'scrap'", frozenset()),
    ])
    return Statement(tag, sql, frozenset(map(str, keys)))


def logs_of(output):
    rows = [line.split("\t") for line in output.splitlines()]
    logs = {key: log.split() for key, log in rows}
    assert len(logs) == len(rows), f"a row is there twice: {output}"
    return logs


class History(unittest.TestCase):
    def setUp(self):
        self.warehouse = Path(self.enterContext(tempfile.TemporaryDirectory()), "warehouse")

    def command(self, sql):
        return [os.environ["OSMIA"], "-S", "--threads", "1", "-w", self.warehouse, "-e", sql]

    def query(self, sql):
        return subprocess.run(self.command(sql), capture_output=True, text=True, check=True).stdout

    def run_client(self, number):
        choose, history, usual = random.Random(SEED * 100 + number), [], 0.03
        for index in range(STATEMENTS_EACH):
            statement = random_statement(choose, f"s{number}_{index}")
            patience = choose.random() * usual if choose.random() < 0.25 else None
            statement.began = time.monotonic()
            history.append(statement)
            try:
                done = subprocess.run(self.command(statement.sql), capture_output=True, text=True, timeout=patience)
            except subprocess.TimeoutExpired:
                continue  # It has been killed.
            statement.ended = time.monotonic()
            usual = statement.ended - statement.began
            self.assertEqual(done.returncode, 0, f"{statement.sql}: {done.stderr}")
            statement.logs = logs_of(done.stdout)
        return history

    def check_snapshot(self, query, final, writes):
        """It has whole statements, all that returned before it began, and nothing that the final table lacks."""
        self.assertLessEqual(set(map(str, range(KEYS))), set(query.logs))
        for key, log in query.logs.items():
            self.assertEqual(log, final[key][: len(log)])
        for write in writes:
            places = sorted(key for key, log in query.logs.items() for tag in log if tag == write.tag)
            self.assertIn(places, [sorted(write.keys)] + ([] if write.ended < query.began else [[]]), write.sql)

    def test_history_is_that_of_one_statement_after_another(self):
        self.query("CREATE TABLE t PARTITIONED BY (p) AS SELECT string(id) AS k, '' AS log, "
                   f"int(id % 2 + if(id < {KEYS // 2}, 0, 2)) AS p FROM range({KEYS})")
        with ThreadPoolExecutor(PROCESSES) as pool:
            history = [each for client in pool.map(self.run_client, range(PROCESSES)) for each in client]
        final = logs_of(self.query("SELECT k, log FROM t WHERE k != 'scrap'"))
        writes = [each for each in history if each.keys]
        for query in [each for each in history if each.logs] + [Statement("end", "", frozenset(), 1e18, logs=final)]:
            self.check_snapshot(query, final, writes)

        # One order of the writes agrees with every row's log, and with the clock.
        earlier = {write.tag: {other.tag for other in writes if other.ended < write.began} for write in writes}
        for log in final.values():
            for first, second in zip(log, log[1:]):
                earlier[second].add(first)
        self.assertEqual(len(list(graphlib.TopologicalSorter(earlier).static_order())), len(writes))

        self.query("DROP TABLE t")
        self.assertEqual([path.name for path in self.warehouse.rglob("*") if path.is_file()], ["manifest"])
