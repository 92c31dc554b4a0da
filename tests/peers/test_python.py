"""The Python package, as pip installs it, and its exchange of Arrow data with pyarrow, pandas, Polars and DuckDB."""

from __future__ import annotations

import importlib
import subprocess
import sys
import tempfile
import threading
import unittest
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

ROOT = Path(__file__).resolve().parents[2]
INSTANT = datetime(1969, 12, 31, 23, 59, 58, 123456, tzinfo=timezone.utc)
POINT = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
# Two values of every type that Osmia exports.
SAMPLES = [
    (pa.null(), None, None),
    (pa.bool_(), True, False),
    (pa.int8(), -128, 127),
    (pa.int16(), -300, 2),
    (pa.int32(), -2**31, 3),
    (pa.int64(), 2**63 - 1, -4),
    (pa.float32(), 1.5, float("inf")),
    (pa.float64(), -0.1, 1e300),
    (pa.decimal128(5, 2), Decimal("-123.45"), Decimal("0.01")),
    (pa.decimal128(38, 3), Decimal("-" + "9" * 35 + ".001"), Decimal("7.000")),
    (pa.string(), "", "北京 is longer than twelve bytes"),
    (pa.binary(), b"\0\xff", b"x" * 40),
    (pa.date32(), date(1, 1, 1), date(2018, 5, 1)),
    (pa.timestamp("us", "UTC"), INSTANT, INSTANT + timedelta(20_000)),
    (pa.duration("us"), timedelta(-1, 5), timedelta(0, 0, 7)),
    (pa.list_(pa.list_(pa.int32())), [[1, None], None, []], []),
    (pa.map_(pa.string(), POINT), {"a": {"x": 1, "tags": ["t"]}, "b": None}, {}),
    (POINT, {"x": None, "tags": ["u", None]}, {"x": 2, "tags": None}),
]
osmia: Any
installed: Path


def setUpModule() -> None:
    global osmia, installed
    installed = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-build-isolation", "--no-deps", "--no-index",
                    "--root-user-action=ignore", "--target", installed, ROOT], check=True)
    sys.path.insert(0, str(installed))
    osmia = importlib.import_module("osmia")


class Package(unittest.TestCase):
    def setUp(self) -> None:
        self.db = self.enterContext(osmia.connect())

    def test_errors_have_a_class_and_an_sqlstate(self) -> None:
        for sql, codes in [("SELECT * FROM nothing", ("TABLE_OR_VIEW_NOT_FOUND", "42P01")),
                           ("SELECT assert_true(id < 99999) FROM range(100000)", ("USER_RAISED_EXCEPTION", "P0001"))]:
            with self.assertRaises(osmia.Error) as caught:
                self.db.sql(sql).fetchall()
            self.assertEqual((caught.exception.error_class, caught.exception.sqlstate), codes)

    def test_every_type_goes_in_and_comes_out(self) -> None:
        table = pa.table({f"c{at}": pa.array([a, None, b] * 30_000, kind) for at, (kind, a, b) in enumerate(SAMPLES)})
        for given in (table, table.slice(11, 5000), pa.concat_tables([table[1:3], table[5:14]]), table[:0]):
            self.db.register("t", given)
            found = pa.table(self.db.sql("SELECT * FROM T"))
            found.validate(full=True)
            self.assertTrue(found.equals(given))
        self.db.register("t", table.slice(0, 3))
        first, second = (tuple(sample[at] for sample in SAMPLES) for at in (1, 2))
        self.assertEqual(self.db.sql("SELECT * FROM t").fetchall(), [first, (None,) * len(SAMPLES), second])

    def test_other_arrow_layouts_are_read(self) -> None:
        words, lists = ["skipped", "short", None, "long enough to lie apart"], [[9, 9], [1, 2], None, [3, None]]
        amounts = [Decimal("9.9"), Decimal("-1.5"), None]
        arrays = [pa.array(words, kind) for kind in (pa.large_string(), pa.string_view())]
        arrays += [pa.array(words).dictionary_encode(), pc.run_end_encode(pa.array([1, 1, 1, None, 2, 2]))]
        arrays += [pa.array(lists, kind(pa.int8())) for kind in (pa.large_list, pa.list_view, pa.large_list_view)]
        arrays += [pa.array(lists, pa.list_(pa.int8(), 2)), pa.array([b"ab", b"cd", None], pa.binary(2))]
        arrays += [pa.array([0, 2**bits - 1, None], f"uint{bits}") for bits in (8, 16, 32, 64)]
        arrays += [pa.array(amounts, kind(4, 1)) for kind in (pa.decimal32, pa.decimal64, pa.decimal256)]
        instants = [None, INSTANT.replace(microsecond=0)]
        arrays += [pa.array(instants, pa.timestamp(unit, "+08:00")) for unit in ("s", "ms", "ns")]
        arrays += [pa.array([None, date(1960, 2, 3)], pa.date64())]
        for array in arrays:
            with self.subTest(str(array.type)):
                self.db.register("t", pa.table({"c": array[1:]}))
                self.assertEqual([value for value, in self.db.sql("SELECT c FROM t")], array[1:].to_pylist())

    def test_a_timestamp_without_a_zone_is_local_time(self) -> None:
        self.db.set("spark.sql.session.timeZone", "Asia/Shanghai")
        self.db.register("t", pa.table({"c": [datetime(2020, 1, 2, 3)]}))
        self.assertEqual(self.db.sql("SELECT string(c) FROM t").fetchone(), ("2020-01-02 03:00:00",))

    def test_data_frames_both_ways(self) -> None:
        query = "SELECT name, sum(n) AS total FROM t GROUP BY name ORDER BY name"
        data = {"name": ["b", "a", "b"], "n": [1, 2, 3]}
        expected = {"name": ["a", "b"], "total": [2, 4]}
        for frame in (pd.DataFrame(data), pl.DataFrame(data), duckdb.from_arrow(pa.table(data))):
            self.db.register("t", frame)
            self.assertEqual(pl.DataFrame(self.db.sql(query)).to_dict(as_series=False), expected)
        self.assertEqual(pd.DataFrame.from_arrow(self.db.sql(query)).to_dict("list"), expected)
        totals = self.db.sql(query)
        self.assertEqual(totals.columns, ["name", "total"])
        self.assertEqual(duckdb.sql("SELECT * FROM totals").fetchall(), [("a", 2), ("b", 4)])

    def test_constants_and_odd_values(self) -> None:
        rows = self.db.sql("SELECT INTERVAL '14' MONTH, map(array(1), 2), string(X'61FF'), array() FROM range(2)")
        self.assertEqual(rows.fetchall(), [(14, [([1], 2)], "a\ufffd", [])] * 2)

    def test_parameters_stay_values(self) -> None:
        values = (None, True, -2**40, 0.5, "'; DROP TABLE t; \0 ${x}")
        self.assertEqual(self.db.sql("SELECT ?, ?, ?, ?, ?", values).fetchone(), values)

    def test_parameters_keep_their_types(self) -> None:
        values = (Decimal("-12.50"), date(2018, 5, 1), INSTANT, b"\0\xff")
        self.assertEqual(self.db.sql("SELECT ?, ?, ?, ?", values).fetchone(), values)
        self.assertEqual(self.db.sql("SELECT id FROM range(3) WHERE id >= ?", [Decimal("1.5")]).fetchall(), [(2,)])
        self.assertEqual(self.db.sql("SELECT ?", pd.Series([7]).to_numpy()).fetchall(), [(7,)])
        self.assertRaisesRegex(osmia.Error, "not a dict", self.db.sql, "SELECT ?", {"a": 1})

    def test_a_failed_result_stays_failed(self) -> None:
        result = self.db.sql("SELECT if(id = 0, raise_error('halt'), id) FROM range(2)")
        for _ in range(2):
            self.assertRaisesRegex(osmia.Error, "halt", result.fetchall)

    def test_a_warehouse_outlives_its_connection_and_so_does_a_result(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            with osmia.connect(folder) as db:
                db.register("given", pa.table({"n": [1, 2]}))
                self.assertEqual(db.sql("CREATE TABLE kept AS SELECT * FROM given").rows_written, 2)
                self.assertRaisesRegex(osmia.Error, "only a query", db.sql, "INSERT INTO given VALUES (3)")
            with osmia.connect(Path(folder)) as db:
                result = db.sql("SELECT sum(n) FROM kept")
            self.assertEqual(list(result), [(3,)])
            self.assertRaisesRegex(osmia.Error, "closed", db.sql, "SELECT 1")

    def test_errors_name_their_cause(self) -> None:
        fails = self.assertRaisesRegex
        fails(osmia.Error, "`missing` does not exist", self.db.sql, "SELECT * FROM missing")
        fails(osmia.Error, "NUL", self.db.sql, "SELECT 1\0")
        fails(osmia.Error, "BIGINT", self.db.sql, "SELECT ?", [2**63])
        fails(osmia.Error, "no Arrow stream", self.db.register, "t", [1])
        times = pa.table({"at": pa.array([1], "time32[s]")})
        fails(osmia.Error, "`at` has the format `tts`", self.db.register, "t", times)
        fails(osmia.Error, "no table `t`", self.db.unregister, "t")
        fails(osmia.Error, "9999", lambda: self.db.sql("SELECT date_add(DATE '9999-12-31', 1)").fetchall())
        late = "SELECT if(id < 50000, 1, raise_error('late')) FROM range(60000)"
        fails(OSError, "late", lambda: pa.table(self.db.sql(late)))
        result = self.db.sql("SELECT 1")
        result.fetchall()
        fails(OSError, "only once", pa.table, result)
        self.assertWarnsRegex(osmia.OsmiaWarning, "not set", self.db.sql, "SELECT '${unset}'")

    def test_another_thread_cancels(self) -> None:
        ended = threading.Event()

        def cancel() -> None:
            while not ended.wait(0.05):
                self.db.cancel()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        self.addCleanup(canceller.join)
        self.addCleanup(ended.set)
        with self.assertRaises(osmia.CancelledError) as caught:
            self.db.sql("SELECT max(md5(string(id))) FROM range(100000000000)").fetchall()
        self.assertEqual(caught.exception.sqlstate, "HY008")

    def test_the_command_is_installed(self) -> None:
        done = subprocess.run([sys.executable, installed / "bin/osmia-spark", "--master=local", "-f", "absent.sql"],
                              env={"PYTHONPATH": str(installed)}, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("cannot open `absent.sql`", done.stderr)
