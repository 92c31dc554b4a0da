"""Derives the expected rows of SQL case files from Spark, and checks or rewrites the files.

docs/testing.md has their format. A file that opens with `# expected by:` has another source, and is skipped.
"""

from __future__ import annotations

import argparse
import difflib
import logging
import os
import sys
import tempfile
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

DATA = Path(__file__).resolve().parents[1] / "sql/data"
LOOPBACK = "127.0.0.1"
# The Spark whose answers Osmia gives.
DIALECT = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.storeAssignmentPolicy": "LEGACY",
    "spark.sql.legacy.timeParserPolicy": "LEGACY",
    "spark.sql.session.timeZone": "UTC",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
}
# One partition keeps rows in order and sums repeatable. The rest makes tiny queries quick.
TUNING = {
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


@dataclass
class Case:
    """A record of a file. Its numbers are indexes into the file's lines."""

    header: str
    sql: str
    begin: int
    sql_end: int  # At the `----`, if there is one.
    end: int


def find_cases(lines: list[str]) -> list[Case]:
    cases: list[Case] = []
    for begin, header in enumerate(lines):
        is_inside_case = bool(cases) and begin < cases[-1].end
        if is_inside_case or not header or header.startswith("#"):
            continue
        end = next((at for at in range(begin, len(lines)) if not lines[at]), len(lines))
        sql_end = next((at for at in range(begin, end) if lines[at] == "----"), end)
        cases.append(Case(header, "\n".join(lines[begin + 1:sql_end]), begin, sql_end, end))
    return cases


class Refusal(Exception):
    """Spark's message for a statement that failed."""


class Oracle:
    """A session of Spark that starts from an empty warehouse, and leaves one."""

    def __init__(self, spark: Any) -> None:
        self.spark = spark.newSession()
        # Values are printed in the time zone of the active session.
        self.spark._jvm.org.apache.spark.sql.classic.SparkSession.setActiveSession(self.spark._jsparkSession)

    def run(self, sql: str) -> list[str]:
        """Returns the lines that spark-sql prints."""
        printer = self.spark._jvm.org.apache.spark.sql.execution.HiveResult
        try:
            rows = printer.hiveResultString(self.spark._jsparkSession.sql(sql).queryExecution().executedPlan())
        except (PySparkException, Py4JJavaError) as error:
            message = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
            raise Refusal(message.strip().partition("\n")[0]) from error
        return [line for at in range(rows.size()) for line in rows.apply(at).split("\n")]

    def close(self) -> None:
        # A new session sees neither this one's temporary objects nor its settings.
        spark = self.spark.newSession()
        for database in spark.catalog.listDatabases():
            if database.name != "default":
                spark.sql(f"DROP DATABASE `{database.name}` CASCADE")
        for kind in ("VIEW", "TABLE"):
            for _, name, _ in spark.sql(f"SHOW {kind}S").collect():
                spark.sql(f"DROP {kind} `{name}`")
        for (name,) in spark.sql("SHOW USER FUNCTIONS").collect():
            spark.sql(f"DROP FUNCTION {name}")


def with_rows(case: Case, lines: list[str], rows: list[str]) -> list[str]:
    """The lines that follow a query's SQL. Rows in any order stay as they are written, if they are right."""
    written = lines[case.sql_end + 1:case.end]
    rows = [row or "(empty)" for row in rows]
    if "rowsort" in case.header:
        rows = written if sorted(written) == sorted(rows) else sorted(rows)
    return ["----", *rows]


def derive(path: Path, lines: list[str], oracle: Oracle, scratch: str) -> tuple[list[str], list[str]]:
    """Returns the lines with Spark's rows, and a complaint for each statement that ends otherwise than it says."""
    derived: list[str] = []
    complaints = []
    copied = 0
    for case in find_cases(lines):
        must_fail = case.header.startswith("statement error")
        try:
            rows = oracle.run(case.sql.replace("${DATA}", str(DATA)).replace("${TMP}", scratch))
        except Refusal as refusal:
            if not must_fail:
                complaints.append(f"{path}:{case.begin + 1}: Spark refuses it: {refusal}")
            continue
        if must_fail:
            complaints.append(f"{path}:{case.begin + 1}: Spark accepts it")
        elif case.header.startswith("query"):
            derived += lines[copied:case.sql_end] + with_rows(case, lines, rows)
            copied = case.end
    return derived + lines[copied:], complaints


def process(path: Path, spark: Any, rewrites: bool) -> bool:
    """Returns whether the file now agrees with Spark."""
    # Only a line feed ends a line: a value may hold a carriage return.
    lines = path.read_bytes().decode().split("\n")
    if lines[0].startswith("# expected by:"):
        print(f"{path}: skipped, as its rows have another source")
        return True
    oracle = Oracle(spark)
    with tempfile.TemporaryDirectory() as scratch:
        derived, complaints = derive(path, lines, oracle, scratch)
        oracle.close()
    for line in [*difflib.unified_diff(lines, derived, str(path), "Spark", lineterm=""), *complaints]:
        print(line, flush=True)
    if rewrites and derived != lines:
        path.write_bytes("\n".join(derived).encode())
    return not complaints and (rewrites or derived == lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev test --peers", description=__doc__)
    parser.add_argument("--record", action="store_true", help="write Spark's rows into the files")
    parser.add_argument("files", nargs="+", metavar="FILE", type=lambda name: Path(name).resolve())
    arguments = parser.parse_args()
    for path in arguments.files:
        if not path.is_file():
            parser.error(f"there is no file {path}")

    os.environ.update(TZ="UTC", LC_ALL="C.UTF-8", SPARK_LOCAL_IP=LOOPBACK)
    logging.disable()  # pyspark logs each error that it raises.
    # Spark keeps its warehouse and its catalog in the working folder.
    with tempfile.TemporaryDirectory() as home, chdir(home):
        builder = SparkSession.builder.master("local[1]").config(map=DIALECT | TUNING)
        with builder.enableHiveSupport().getOrCreate() as spark:
            spark.sparkContext.setLogLevel("OFF")
            agreements = [process(path, spark, arguments.record) for path in arguments.files]
    print(f"{agreements.count(False)} of {len(agreements)} files disagree with Spark")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
