"""Writes the files in tests/sql/data/orc, with pyarrow, Spark and Hive's writer.

Those named after a writer hold the rows of pyarrow_plain.parquet.
"""

from __future__ import annotations

import contextlib
import datetime as dt
import runpy
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.orc as orc

PARQUET = runpy.run_path(str(Path(__file__).with_name("make_parquet_files.py")))
HIVE_FORMAT = "org.apache.spark.sql.hive.orc"
OLD_TIMES = ("0001-01-01 00:00:00", "1000-03-01 01:02:03.456789", "1582-10-04 23:59:59", "1582-10-15 00:00:00",
             "1899-12-30 12:00:00", "1969-12-31 01:59:58.25", "2024-07-01 12:00:00")


@contextlib.contextmanager
def machine_zone(spark: Any, zone: str) -> Iterator[None]:
    """As on a machine in that time zone."""
    time_zone = spark._jvm.java.util.TimeZone
    before = time_zone.getDefault(), spark.conf.get("spark.sql.session.timeZone")
    time_zone.setDefault(time_zone.getTimeZone(zone))
    spark.conf.set("spark.sql.session.timeZone", zone)
    try:
        yield
    finally:
        time_zone.setDefault(before[0])
        spark.conf.set("spark.sql.session.timeZone", before[1])


def write_one_file(frame: Any, target: Path, source: str = "orc", **options: str) -> None:
    """An underscore in the name of an option stands for a dot."""
    writer = frame.coalesce(1).write.format(source).options(**{k.replace("_", "."): v for k, v in options.items()})
    with tempfile.TemporaryDirectory() as scratch:
        writer.save(scratch, mode="overwrite")
        shutil.copy(next(Path(scratch).glob("part-*")), target)


def write_with_pyarrow(table: Any, folder: Path, **options: Any) -> None:
    orc.write_table(table, folder / "pyarrow_plain.orc", **options)
    orc.write_table(table, folder / "pyarrow_0_11.orc", file_version="0.11", compression="zlib",
                    dictionary_key_size_threshold=0.8, **options)


def write_with_java(frame: Any, folder: Path, codecs: tuple[str, ...]) -> None:
    small = {"orc_row_index_stride": "1000", "orc_compress_size": "4096", "orc_stripe_row_count": "15000"}
    for codec in codecs:
        write_one_file(frame, folder / f"spark_{codec}.orc", "orc", compression=codec, **small)
    write_one_file(frame, folder / "hive_0_11.orc", HIVE_FORMAT, compression="snappy", orc_write_format="0.11")


def write_cases_with_pyarrow(folder: Path) -> None:
    kinds = pa.array([0], pa.int8())
    choice = pa.UnionArray.from_sparse(kinds, [pa.array([1]), pa.array(["a"])])
    orc.write_table(pa.table({"id": [7], "choice": choice}), folder / "union.orc")
    times = [dt.datetime(1000, 3, 1, 1, 2, 3), dt.datetime(1969, 12, 31, 23, 59, 59, 250000), dt.datetime(2024, 7, 1)]
    columns = {"d": [t.date() for t in times], "t": times, "instant": pa.array(times, pa.timestamp("us", "UTC"))}
    orc.write_table(pa.table(columns), folder / "gregorian.orc")


def write_cases_with_spark(spark: Any, folder: Path) -> None:
    with machine_zone(spark, "America/Los_Angeles"):
        times = spark.sql(f"SELECT date(s) d, timestamp(s) t FROM explode(array{OLD_TIMES}) AS v(s)")
        write_one_file(times, folder / "los_angeles.orc")
        write_one_file(times, folder / "los_angeles_proleptic.orc", orc_proleptic_gregorian="true")
    query = """SELECT INTERVAL '1-2' YEAR TO MONTH months, array(INTERVAL '3 04' DAY TO HOUR) hours,
                      TIMESTAMP_NTZ '2024-03-01 12:00:00' wall_clock"""
    write_one_file(spark.sql(query), folder / "spark_types.orc")
    spark.conf.set("spark.sql.preserveCharVarcharTypeInfo", "true")
    write_one_file(spark.sql("SELECT CAST('ab' AS CHAR(4)) c, CAST('ab ' AS VARCHAR(4)) v"), folder / "padded.orc",
                   HIVE_FORMAT)


def main() -> None:
    here = Path(__file__).resolve().parent
    folder = here.parents[1] / "sql/data/orc"
    write_with_pyarrow(PARQUET["sample_table"](150), folder, row_index_stride=40)
    write_cases_with_pyarrow(folder)
    spark = PARQUET["start_spark"]()
    with machine_zone(spark, "UTC"):
        write_with_java(spark.read.parquet(str(here / "pyarrow_plain.parquet")), folder, ("zstd", "lzo"))
        write_cases_with_spark(spark, folder)


if __name__ == "__main__":
    main()
