"""Writes the Parquet files beside this script, with pyarrow, DuckDB and Spark.

Every file but the odd_* ones holds the same rows, each in another writer's layout, encodings and compression.
Give the names of writers as arguments to run only those.
"""

from __future__ import annotations

import datetime as dt
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
PAIR = pa.struct([("a", pa.int32()), ("b", pa.string())])


def pair(i: int) -> dict[str, Any] | None:
    return None if i % 4 == 3 else {"a": None if i % 3 == 2 else i, "b": f"b{i % 5}"}


COLUMNS: list[tuple[str, Any, Callable[[int], Any]]] = [
    ("flag", pa.bool_(), lambda i: i % 3 == 1),
    ("tiny", pa.int8(), lambda i: i * 7 % 256 - 128),
    ("small", pa.int16(), lambda i: i * 997 % 65536 - 32768),
    ("medium", pa.int32(), lambda i: i * 2654435761 % 2**32 - 2**31),
    ("big", pa.int64(), lambda i: i * 11400714819323198485 % 2**64 - 2**63),
    ("single", pa.float32(), lambda i: i / 4 - 9),
    ("real", pa.float64(), lambda i: i % 40 / 10 - 1.5),
    ("price", pa.decimal128(7, 2), lambda i: Decimal(f"{i % 900 * 101 - 999}e-2")),
    ("total", pa.decimal128(16, 4), lambda i: Decimal(f"{i % 900 * 10**12 - 10**13 - 1}e-4")),
    ("huge", pa.decimal128(38, 10), lambda i: Decimal(f"{(i % 90 - 9) * 10**35 + i}e-10")),
    ("word", pa.string(), lambda i: ["", "北京", "a word of more than twelve bytes"][i % 3]),
    ("url", pa.string(), lambda i: f"http://example.com/{i}"),
    ("bytes", pa.binary(), lambda i: b"ab" * (i % 9)),
    ("day", pa.date32(), lambda i: dt.date(1969, 12, 1) + dt.timedelta(days=i % 9000)),
    ("instant", pa.timestamp("us", "UTC"), lambda i: EPOCH + dt.timedelta(microseconds=(i - 9) * 3_600_000_001)),
    ("numbers", pa.list_(pa.int32()), lambda i: [None if k == 2 else i + k for k in range(i % 5)]),
    ("grid", pa.list_(pa.list_(pa.string())), lambda i: [[f"s{k}"] * k if k < 3 else None for k in range(i % 6)]),
    ("scores", pa.map_(pa.string(), pa.float64()), lambda i: [(f"k{k}", k / 2 or None) for k in range(i % 3)]),
    ("pair", PAIR, pair),
    ("pairs", pa.list_(PAIR), lambda i: [pair(i + k) for k in range(i % 4)]),
    (
        "tree",
        pa.struct([("inner", PAIR), ("tags", pa.map_(pa.int32(), pa.list_(pa.bool_())))]),
        lambda i: {"inner": pair(i + 1), "tags": [(k, [k == 1] * k) for k in range(i % 3)]},
    ),
]


def sample_table(row_count: int) -> Any:
    """Has the row's number in `id`. Every other column is NULL in one row of seven."""
    columns = {"id": pa.array(range(row_count), pa.int32())}
    for name, kind, value in COLUMNS:
        columns[name] = pa.array([None if i % 7 == 0 else value(i) for i in range(row_count)], kind)
    return pa.table(columns)


def write_with_pyarrow(table: Any, folder: Path) -> None:
    def write(name: str, **options: Any) -> None:
        pq.write_table(table, folder / f"pyarrow_{name}.parquet", store_schema=False, **options)

    small_pages = {"data_page_size": 256, "write_batch_size": max(table.num_rows // 3, 1)}
    deltas = dict.fromkeys(["id", "tiny", "medium", "big", "instant", "numbers.list.element"], "DELTA_BINARY_PACKED")
    deltas |= {"word": "DELTA_LENGTH_BYTE_ARRAY", "url": "DELTA_BYTE_ARRAY", "huge": "DELTA_BYTE_ARRAY", "flag": "RLE"}
    deltas |= dict.fromkeys(["single", "real", "small", "total"], "BYTE_STREAM_SPLIT")
    write("plain", compression="none", use_dictionary=False)
    write("dictionary", compression="snappy", dictionary_pagesize_limit=128, **small_pages)
    write("deltas", compression="zstd", data_page_version="2.0", use_dictionary=False, column_encoding=deltas)
    write("int96", compression="gzip", data_page_version="2.0", use_deprecated_int96_timestamps=True, **small_pages)
    write("groups", compression="lz4", row_group_size=table.num_rows // 2, store_decimal_as_integer=True)


def write_with_duckdb(table: Any, folder: Path) -> None:
    connection = duckdb.connect()
    connection.register("sample", table)
    for version in ("v1", "v2"):
        target = str(folder / f"duckdb_{version}.parquet")
        connection.execute(f"COPY sample TO ? (FORMAT parquet, PARQUET_VERSION {version})", [target])


def start_spark() -> Any:
    from pyspark.sql import SparkSession

    settings = {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC", "spark.driver.host": "127.0.0.1"}
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def write_with_spark(spark: Any, folder: Path) -> None:
    """Writes the rows of pyarrow_plain.parquet again."""
    for name, legacy, codec in (("standard", "false", "snappy"), ("legacy", "true", "lz4")):
        spark.conf.set("spark.sql.parquet.writeLegacyFormat", legacy)
        with tempfile.TemporaryDirectory() as scratch:
            rows = spark.read.parquet(str(folder / "pyarrow_plain.parquet")).coalesce(1)
            rows.write.parquet(scratch, mode="overwrite", compression=codec)
            shutil.copy(next(Path(scratch).glob("*.parquet")), folder / f"spark_{name}.parquet")


def write_odd_files(folder: Path) -> None:
    """Types that SQL has no match for, and a codec that Osmia refuses."""
    noon = dt.datetime(2024, 3, 1, 12, 0, 0, 5000)
    table = pa.table(
        {
            "u8": pa.array([2**8 - 1], pa.uint8()),
            "u16": pa.array([2**16 - 1], pa.uint16()),
            "u32": pa.array([2**32 - 1], pa.uint32()),
            "u64": pa.array([2**64 - 1], pa.uint64()),
            "half": pa.array([-1.5], pa.float32()).cast(pa.float16()),
            "millis": pa.array([noon], pa.timestamp("ms", "UTC")),
            "local_nanos": pa.array([noon], pa.timestamp("ns")),
            "clock": pa.array([noon.time()], pa.time32("ms")),
            "nano_clock": pa.array([dt.time(23, 59, 50)], pa.time64("ns")),
            "uuid": pa.array([uuid.UUID(int=0xABC << 100 | 1).bytes], pa.uuid()),
            "fixed": pa.array([b"xyz"], pa.binary(3)),
            "nothing": pa.nulls(1),
        }
    )
    pq.write_table(table, folder / "odd_types.parquet", store_schema=False)
    pq.write_table(table.select(["u8"]), folder / "odd_brotli.parquet", store_schema=False, compression="brotli")


def main(writers: list[str]) -> None:
    folder = Path(__file__).resolve().parent
    table = sample_table(150)
    if "pyarrow" in writers:
        write_with_pyarrow(table, folder)
        write_odd_files(folder)
    if "duckdb" in writers:
        write_with_duckdb(table, folder)
    if "spark" in writers:
        write_with_spark(start_spark(), folder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["pyarrow", "duckdb", "spark"])
