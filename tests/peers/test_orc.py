"""Exchanges ORC files of every type with pyarrow, Spark and Hive's reader and writers."""

from __future__ import annotations

import os
import runpy
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import pyarrow.orc as orc
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
FILES = runpy.run_path(str(ROOT / "tests/storage/data/make_orc_files.py"))
HIVE_FORMAT, OLD_TIMES, machine_zone = FILES["HIVE_FORMAT"], FILES["OLD_TIMES"], FILES["machine_zone"]
CODECS = ("none", "zlib", "snappy", "lz4", "lzo", "zstd")
# Enough for several stripes, row groups and chunks.
ROW_COUNT = 32_000
FILTERS = ("id BETWEEN 21500 AND 21503", "url = 'http://example.com/31001'", "instant < '1970-01-01 00:00:00'",
           "single > 7989", "price = 23.34 AND id > 30000", "day = '1969-12-02' AND flag",
           "id > 31990 AND pair IS NULL")
# A value of each type that the others can take, and some that they cannot.
VALUES = {
    "boolean": ("true", "false"),
    "tinyint": ("-5", "127"),
    "int": ("0", "70000"),
    "bigint": ("-12", "5000000000"),
    "float": ("1.1", "'NaN'", "2e10"),
    "double": ("-2.567", "1e30", "1234.5"),
    "decimal(6,2)": ("1.50", "-999.99", "200"),
    "decimal(30,10)": ("0.0000000005", "-1.9999999999"),
    "string": ("'12'", "' 12'", "'1.5'", "'x'", "'1e2'", "''", "'2024-03-01'", "'2024-03-01 12:00:00.5'", "'true'"),
    "binary": ("'ab'",),
    "date": ("'2024-03-01'", "'1969-12-31'"),
    "timestamp": ("'1970-03-01 23:00:00.25'", "'1960-01-01 00:00:01'"),
}


def osmia(sql: str, zone: str = "UTC", **paths: Path) -> list[list[str]]:
    result = subprocess.run(
        [ROOT / "build/osmia", "-S", "-e", sql],
        env=os.environ | {"TZ": zone} | {name: str(path) for name, path in paths.items()},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise AssertionError(result.stderr)
    return [line.split("\t") for line in result.stdout.splitlines()]


def texts(frame: Any) -> list[list[str]]:
    rows = frame.selectExpr(*(f"string(`{name}`)" for name in frame.columns)).collect()
    return [["NULL" if value is None else value for value in row] for row in rows]


class HiveEvents:
    """Writes a transactional table of (id INT, name STRING) with Hive's own record updater."""

    def __init__(self, spark: Any, folder: Path) -> None:
        self.java, self.hadoop, self.folder = spark._jvm.java, spark._jvm.org.apache.hadoop, folder

    def list(self, *items: Any) -> Any:
        result = self.java.util.ArrayList()
        for item in items:
            result.add(item)
        return result

    def open(self, first_write_id: int, last_write_id: int) -> Any:
        inspectors = self.hadoop.hive.serde2.objectinspector
        leaves = inspectors.primitive.PrimitiveObjectInspectorFactory
        struct = inspectors.ObjectInspectorFactory.getStandardStructObjectInspector
        fields = self.list(leaves.javaIntObjectInspector, leaves.javaStringObjectInspector)
        properties = self.java.util.Properties()
        properties.setProperty("transactional_properties", "default")
        options = getattr(self.hadoop.hive.ql.io, "AcidOutputFormat$Options")(self.hadoop.conf.Configuration())
        options.minimumTransactionId(first_write_id).maximumTransactionId(last_write_id)
        options.bucket(0).tableProperties(properties).inspector(struct(self.list("id", "name"), fields))
        path = self.hadoop.fs.Path(str(self.folder))
        options.filesystem(path.getFileSystem(self.hadoop.conf.Configuration()).getRaw())
        return self.hadoop.hive.ql.io.orc.OrcOutputFormat().getRecordUpdater(path, options)


class OrcExchange(unittest.TestCase):
    folder: Path
    table: Any
    spark: Any
    sample: Any

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.table = FILES["PARQUET"]["sample_table"](ROW_COUNT)
        pq.write_table(cls.table, cls.folder / "sample.parquet")
        cls.spark = FILES["PARQUET"]["start_spark"]()
        cls.addClassCleanup(cls.spark.stop)
        cls.enterClassContext(machine_zone(cls.spark, "UTC"))
        cls.sample = cls.spark.read.parquet(str(cls.folder / "sample.parquet"))

    def assert_holds_sample(self, table: Any) -> None:
        self.assertEqual(table.column_names, self.table.column_names)
        for name in table.column_names:
            self.assertTrue(table[name].cast(self.table[name].type).equals(self.table[name]), name)

    @staticmethod
    def checksum(frame: Any) -> Any:
        return frame.selectExpr("count(*)", "sum(hash(to_json(struct(*))))").first()

    def test_reads_every_writer(self) -> None:
        folder = self.folder / "peers"
        folder.mkdir()
        FILES["write_with_pyarrow"](self.table, folder, row_index_stride=3000, stripe_size=1 << 19)
        FILES["write_with_java"](self.sample, folder, CODECS)
        filtered = "".join(f"SELECT * FROM {{0}}.`${{{{env:source}}}}` WHERE {each} ORDER BY id;" for each in FILTERS)
        expected = osmia(filtered.format("parquet"), source=self.folder / "sample.parquet")
        for source in sorted(folder.iterdir()):
            with self.subTest(source.name):
                copy = self.folder / f"from_{source.stem}"
                osmia("INSERT OVERWRITE DIRECTORY '${env:copy}' USING parquet SELECT * FROM orc.`${env:source}`",
                      source=source, copy=copy)
                self.assert_holds_sample(pq.read_table(copy))
                self.assertEqual(osmia(filtered.format("orc"), source=source), expected)

    def write_sample(self, name: str, clause: str) -> Path:
        target = self.folder / name
        osmia(f"INSERT OVERWRITE DIRECTORY '${{env:target}}' {clause} SELECT * FROM parquet.`${{env:source}}`",
              source=self.folder / "sample.parquet", target=target)
        return target

    def test_every_reader_reads_osmia(self) -> None:
        clauses = {codec: f"USING orc OPTIONS (compression '{codec}')" for codec in CODECS}
        clauses |= {"old": "USING orc OPTIONS (orc.write.format '0.11')", "hive": "STORED AS ORC"}
        expected = self.checksum(self.sample)
        for name, clause in clauses.items():
            with self.subTest(name):
                target = self.write_sample(name, clause)
                (file,) = target.glob("*.orc")
                self.assert_holds_sample(orc.read_table(file))
                reader = self.spark.read.format(HIVE_FORMAT if name == "hive" else "orc")
                self.assertEqual(self.checksum(reader.load(str(target))), expected)

    def test_spark_seeks_by_the_row_index(self) -> None:
        expected = [self.sample.where(each).collect() for each in FILTERS]
        self.assertTrue(all(expected))
        for codec in ("none", "zlib"):
            options = f"compression '{codec}', orc.row.index.stride '1001', orc.compress.size '1000'"
            frame = self.spark.read.orc(str(self.write_sample(f"indexed_{codec}", f"USING orc OPTIONS ({options})")))
            self.assertEqual([frame.where(each).collect() for each in FILTERS], expected)

    def test_times_keep_their_wall_clock_between_zones(self) -> None:
        for writer_zone, reader_zone in (("Asia/Shanghai", "UTC"), ("America/Los_Angeles", "Asia/Shanghai"),
                                         ("UTC", "Europe/Dublin")):
            theirs = self.folder / f"times_{writer_zone.replace('/', '_')}.orc"
            query = "SELECT date(s) d, timestamp(s) t FROM (SELECT explode(array{}) s)"
            with machine_zone(self.spark, writer_zone):
                FILES["write_one_file"](self.spark.sql(query.format(OLD_TIMES)), theirs)
            read = osmia("SELECT * FROM orc.`${env:source}`", reader_zone, source=theirs)
            self.assertEqual(read, [[time[:10], time] for time in OLD_TIMES])

            # ORC has no way to store the last of these in UTC.
            times = (*OLD_TIMES, "1969-12-31 23:59:59.5")
            for clause in ("USING orc", "STORED AS ORC"):
                with self.subTest(zone=writer_zone, clause=clause), machine_zone(self.spark, reader_zone):
                    ours = theirs.with_suffix("")
                    insert = f"INSERT OVERWRITE DIRECTORY '${{env:target}}' {clause} {query.format(times)}"
                    osmia(insert, writer_zone, target=ours)
                    self.assertEqual(texts(self.spark.read.orc(str(ours))), [[time[:10], time] for time in times])

    def test_changed_types_convert_as_in_spark(self) -> None:
        def converts(source: str, target: str) -> bool:
            if "binary" in (source, target):
                return "string" in (source, target)
            return "date" not in (source, target) or bool({source, target} & {"string", "timestamp"})

        zone, path = "Asia/Shanghai", self.folder / "evolved.orc"
        pairs = [(source, target) for source in VALUES for target in VALUES if converts(source, target)]
        rows = [", ".join(f"CAST({VALUES[source][row % len(VALUES[source])]} AS {source}) c{i}"
                          for i, (source, _) in enumerate(pairs)) for row in range(len(VALUES["string"]))]
        declared = ", ".join(f"c{i} {target}" for i, (_, target) in enumerate(pairs))
        with machine_zone(self.spark, zone):
            FILES["write_one_file"](self.spark.sql(" UNION ALL ".join(f"SELECT {row}" for row in rows)), path)
            expected = texts(self.spark.read.schema(declared).orc(str(path)))
        actual = osmia(f"CREATE TEMPORARY VIEW t ({declared}) USING orc OPTIONS (path '${{env:source}}'); "
                       "SELECT * FROM t", zone, source=path)
        for pair, ours, theirs in zip(pairs, zip(*actual), zip(*expected), strict=True):
            with self.subTest(pair):
                self.assertEqual(ours, theirs)

    def test_reads_a_delta_that_hive_is_streaming_to(self) -> None:
        hive = HiveEvents(self.spark, self.folder / "streamed")
        query = """CREATE TABLE t (id INT, name STRING) STORED AS ORC LOCATION '${env:source}'
                   TBLPROPERTIES ('transactional' = 'true'); SELECT * FROM t"""
        updater = hive.open(1, 2)
        updater.insert(1, hive.list(1, "flushed"))
        updater.flush()
        updater.insert(2, hive.list(2, "later"))
        self.assertEqual(osmia(query, source=hive.folder), [["1", "flushed"]])
        updater.close(False)
        self.assertEqual(osmia(query, source=hive.folder), [["1", "flushed"], ["2", "later"]])


if __name__ == "__main__":
    unittest.main()
