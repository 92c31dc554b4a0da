"""Exchanges Parquet files of every type with pyarrow, DuckDB and Spark."""

from __future__ import annotations

import os
import runpy
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import duckdb
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
SAMPLES = runpy.run_path(str(ROOT / "tests/storage/data/make_parquet_files.py"))
CODECS = ("snappy", "zstd", "gzip", "lz4", "none")
# Enough for several pages in every column.
ROW_COUNT = 40_000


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
                self.assert_holds_sample(pq.read_table(ours))
            with self.subTest(codec, reader="DuckDB"):
                self.assert_holds_sample(duckdb.read_parquet(f"{ours}/*.parquet").to_arrow_table())
            with self.subTest(codec, reader="Spark"):
                self.assert_holds_sample(self.spark.read.parquet(str(ours)).toArrow())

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
