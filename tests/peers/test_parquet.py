"""Exchanges Parquet files of every type with pyarrow, DuckDB, Spark and Hive's reader."""

from __future__ import annotations

import json
import os
import runpy
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = runpy.run_path(str(ROOT / "tests/storage/data/make_parquet_files.py"))
CODECS = ("snappy", "zstd", "gzip", "lz4", "none")
# Enough for several pages in every column.
ROW_COUNT = 40_000
OLD_TIMES = [
    "0001-01-01 00:00:00",
    "1000-03-01 01:02:03.456789",
    "1582-10-04 23:59:59",
    "1582-10-15 00:00:00",
    "1899-12-30 12:00:00",
    "1969-12-31 23:59:59.999999",
    "2024-07-01 12:00:00",
]
# The last has crossed the date line.
ZONES = ("UTC", "Asia/Shanghai", "America/Los_Angeles", "Europe/Dublin", "America/Juneau")
WAYS_TO_WRITE_FOR_HIVE = ("{} STORED AS PARQUET", "SET spark.sql.parquet.writeLegacyFormat=true; {} USING parquet")


def osmia(sql: str, **paths: Path) -> str:
    result = subprocess.run(
        [ROOT / "build/osmia", "-S", "-e", sql],
        env=os.environ | {"TZ": "UTC"} | {name: str(path) for name, path in paths.items()},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return result.stdout


def read_with_hive(spark: Any, folder: Path, columns: dict[str, str], zone: str) -> list[dict[str, Any]]:
    """Runs Hive's input format and SerDe, from Spark's jars, as on a machine in that time zone."""
    java, hadoop = spark._jvm.java, spark._jvm.org.apache.hadoop
    job, properties = hadoop.mapred.JobConf(), java.util.Properties()
    for key, value in (("columns", ",".join(columns)), ("columns.types", ":".join(columns.values()))):
        job.set(key, value)
        properties.setProperty(key, value)
    serde = hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe()
    serde.initialize(job, properties)
    hadoop.mapred.FileInputFormat.setInputPaths(job, str(folder))
    files = hadoop.hive.ql.io.parquet.MapredParquetInputFormat()
    (split,) = files.getSplits(job, 1)

    def read() -> list[dict[str, Any]]:
        reader = files.getRecordReader(split, job, hadoop.mapred.Reporter.NULL)
        row, rows = reader.createValue(), []
        while reader.next(None, row):
            text = hadoop.hive.serde2.SerDeUtils.getJSONString(serde.deserialize(row), serde.getObjectInspector())
            rows.append(json.loads(text, parse_float=str))
        reader.close()
        return rows

    machine_zone = java.util.TimeZone.getDefault()
    java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone(zone))
    try:
        # Hive remembers the zone for each thread, and each thread here has its own in Java.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(read).result()
    finally:
        java.util.TimeZone.setDefault(machine_zone)


class ParquetExchange(unittest.TestCase):
    folder: Path
    table: Any
    spark: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.table = SAMPLES["sample_table"](ROW_COUNT)
        cls.spark = SAMPLES["start_spark"]()
        cls.addClassCleanup(cls.spark.stop)
        SAMPLES["write_with_pyarrow"](cls.table, cls.folder)
        SAMPLES["write_with_duckdb"](cls.table, cls.folder)
        SAMPLES["write_with_spark"](cls.spark, cls.folder)

    def copy_with_osmia(self, source: Path, codec: str) -> Path:
        target = self.folder / f"{source.stem}_as_{codec}"
        osmia(
            f"INSERT OVERWRITE DIRECTORY '${{env:target}}' USING parquet OPTIONS (compression '{codec}') "
            "SELECT * FROM parquet.`${env:source}`",
            source=source,
            target=target,
        )
        return target

    def assert_holds_sample(self, table: Any) -> None:
        self.assertEqual(table.column_names, self.table.column_names)
        table = table.sort_by("id")
        for name in table.column_names:
            self.assertTrue(table[name].cast(self.table[name].type).equals(self.table[name]), name)

    def test_osmia_reads_the_files_of_all_three(self) -> None:
        sources = sorted(self.folder.glob("*.parquet"))
        self.assertEqual({source.name.split("_")[0] for source in sources}, {"pyarrow", "duckdb", "spark"})
        for source in sources:
            with self.subTest(source.name):
                copy = pq.read_table(self.copy_with_osmia(source, "snappy"))
                self.assertEqual(copy.schema, pq.read_schema(self.folder / "pyarrow_plain.parquet"))
                self.assert_holds_sample(copy)

    def test_all_three_read_the_files_of_osmia(self) -> None:
        for codec in CODECS:
            ours = self.copy_with_osmia(self.folder / "pyarrow_plain.parquet", codec)
            with self.subTest(codec, reader="pyarrow"):
                self.assert_holds_sample(pq.read_table(ours, page_checksum_verification=True))
            with self.subTest(codec, reader="DuckDB"):
                self.assert_holds_sample(duckdb.read_parquet(f"{ours}/*.parquet").to_arrow_table())
            with self.subTest(codec, reader="Spark"):
                self.assert_holds_sample(self.spark.read.parquet(str(ours)).toArrow())

    def write_with_osmia(self, way: str, query: str, zone: str = "UTC") -> Path:
        target = Path(tempfile.mkdtemp(dir=self.folder))
        insert = way.format("INSERT OVERWRITE DIRECTORY '${env:target}'")
        osmia(f"SET TIME ZONE '{zone}'; {insert} {query}", target=target, folder=self.folder)
        return target

    def test_all_three_read_the_layout_for_hive(self) -> None:
        query = "SELECT * FROM parquet.`${env:folder}/pyarrow_plain.parquet`"
        ours = self.write_with_osmia(WAYS_TO_WRITE_FOR_HIVE[0], query)
        self.assert_holds_sample(pq.read_table(ours))
        self.assert_holds_sample(duckdb.read_parquet(f"{ours}/*.parquet").to_arrow_table())
        self.assert_holds_sample(self.spark.read.parquet(str(ours)).toArrow())

    def test_hive_reads_every_type(self) -> None:
        cases: dict[str, tuple[str, Any]] = {
            "tinyint": ("-1", -1),
            "smallint": ("-2", -2),
            "string": ("'北京'", "北京"),
            "decimal(5,2)": ("-999.99", "-999.99"),
            "decimal(18,1)": ("99999999999999999.9", "99999999999999999.9"),
            "decimal(19,1)": ("-1.5", "-1.5"),
            "date": ("'2024-03-01'", "2024-03-01"),
            "timestamp": ("'2024-03-01 01:02:03.456789'", "2024-03-01 01:02:03.456789"),
            "array<decimal(3,1)>": ("array(1.5, NULL)", ["1.5", None]),
            "array<array<int>>": ("array(array(1), array(2, 3))", [[1], [2, 3]]),
            "array<struct<a:int>>": ("array(struct(1), NULL)", [{"a": 1}, None]),
            "map<string,array<int>>": ("map('k', array(1), 'n', NULL)", {"k": [1], "n": None}),
            "struct<t:timestamp>": ("struct('1960-01-01 00:00:00')", {"t": "1960-01-01 00:00:00"}),
        }
        columns = {f"c{number}": kind for number, kind in enumerate(cases)}
        values = ", ".join(f"if(id = 0, NULL, CAST({cases[kind][0]} AS {kind})) {c}" for c, kind in columns.items())
        row = {name: cases[kind][1] for name, kind in columns.items()}
        for way in WAYS_TO_WRITE_FOR_HIVE:
            # One value is written plainly, and many as a dictionary.
            for count in (1, 9):
                with self.subTest(way, count=count):
                    ours = self.write_with_osmia(way, f"SELECT {values} FROM range({count + 1})", "Asia/Shanghai")
                    rows = read_with_hive(self.spark, ours, columns, "Asia/Shanghai")
                    self.assertEqual(rows, [dict.fromkeys(columns)] + [row] * count)

    def test_old_times_keep_their_reading(self) -> None:
        query = f"SELECT date(s) d, timestamp(s) t FROM (SELECT explode(array{(*OLD_TIMES,)}) s)"
        expected = [{"d": time[:10], "t": time} for time in OLD_TIMES]
        for zone in ZONES:
            spark = self.spark.newSession()
            spark.conf.set("spark.sql.session.timeZone", zone)
            # This refuses old times unless the footer tells their calendar.
            spark.conf.set("spark.sql.parquet.datetimeRebaseModeInRead", "EXCEPTION")
            spark.conf.set("spark.sql.parquet.int96RebaseModeInRead", "EXCEPTION")
            for_hive = self.write_with_osmia(WAYS_TO_WRITE_FOR_HIVE[0], query, zone)
            with self.subTest(zone, reader="Hive"):
                self.assertEqual(read_with_hive(spark, for_hive, {"d": "date", "t": "timestamp"}, zone), expected)
            for ours in (for_hive, self.write_with_osmia("{} USING parquet", query, zone)):
                with self.subTest(zone, reader="Spark"):
                    rows = spark.read.parquet(str(ours)).selectExpr("string(d) d", "string(t) t").collect()
                    self.assertEqual([row.asDict() for row in rows], expected)
            with self.subTest(zone, reader="Osmia"):
                theirs = self.folder / "hybrid"
                modes = {f"parquet.{kind}RebaseModeInWrite": "LEGACY" for kind in ("datetime", "int96")}
                SAMPLES["write_one_file"](spark, query, theirs, modes | {"session.timeZone": zone})
                text = osmia(f"SET TIME ZONE '{zone}'; SELECT * FROM parquet.`${{env:source}}`", source=theirs)
                self.assertEqual(text, "".join(f"{time[:10]}\t{time}\n" for time in OLD_TIMES))

    def test_statistics_equal_those_of_pyarrow(self) -> None:
        reference = self.folder / "pyarrow_plain.parquet"
        theirs = pq.read_metadata(reference).row_group(0)
        ours = pq.read_metadata(next(self.copy_with_osmia(reference, "none").glob("*.parquet"))).row_group(0)
        self.assertEqual(ours.num_rows, ROW_COUNT)
        for leaf in range(theirs.num_columns):
            with self.subTest(theirs.column(leaf).path_in_schema):
                expected, actual = theirs.column(leaf).statistics, ours.column(leaf).statistics
                self.assertEqual((actual.min, actual.max), (expected.min, expected.max))
                # Inside a list, pyarrow counts NULL and empty lists for some leaves and not for others.
                if ".list." not in theirs.column(leaf).path_in_schema:
                    self.assertEqual(actual.null_count, expected.null_count)


if __name__ == "__main__":
    unittest.main()
