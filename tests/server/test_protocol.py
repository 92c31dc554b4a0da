"""Sessions, statements, fetches and metadata. tests/peers/test_thrift_server.py has the real clients."""

import unittest
from concurrent.futures import ThreadPoolExecutor

from hive_client import CANCELLED, FAILED, FINISHED, FIRST, RUNNING, TIMED_OUT, Failed, frame
from server_case import ENDLESS_QUERY, ENDLESS_ROWS, ServerTest
from thrift_binary import CALL, message


class WithClient(ServerTest):
    def setUp(self) -> None:
        super().setUp()
        self.serve()
        self.client = self.connect()


class Statements(WithClient):
    def test_every_type_and_its_null(self) -> None:
        cases = [("true", (0,), True), ("-1Y", (1,), -1), ("-2S", (2,), -2), ("-3", (3,), -3),
                 ("-9223372036854775808L", (4,), -2**63), ("0.1F", (5,), 0.1), ("double('-inf')", (6,), float("-inf")),
                 ("'城'", (7,), "城"), ("TIMESTAMP '2024-01-02 03:04:05.12'", (8,), "2024-01-02 03:04:05.12"),
                 ("TIMESTAMP_NTZ '2024-01-02'", (8,), "2024-01-02 00:00:00"), ("X'00FF'", (9,), "\0\udcff"),
                 ("array('a', NULL)", (10,), '["a",null]'), ("map(1, 2)", (11,), "{1:2}"),
                 ("named_struct('a', 1.10)", (12,), '{"a":1.10}'), ("1.50", (15, 3, 2), "1.50"), ("NULL", (16,), None),
                 ("DATE '2024-01-02'", (17,), "2024-01-02"), ("INTERVAL '1-2' YEAR TO MONTH", (20,), "1-2"),
                 ("INTERVAL 3 HOUR", (21,), "0 03:00:00.000000000"), ("parse_json('[1]')", (7,), "[1]"),
                 ("string(X'41FF')", (7,), "A\ufffd")]
        for sql, described, value in cases:
            with self.subTest(sql):
                operation = self.client.start(f"SELECT if(id % 9 = 8, NULL, {sql}) AS v FROM range(20)")
                self.assertEqual(self.client.columns(operation), [("v", *described)])
                self.assertEqual(self.client.drain(operation),
                                 [(None if row % 9 == 8 else value,) for row in range(20)])

    def test_columns_keep_their_declared_lengths(self) -> None:
        self.client.rows("CREATE TABLE t (c CHAR(3), v VARCHAR(5)); INSERT INTO t VALUES ('a', 'b')")
        operation = self.client.start("SELECT c, v, upper(v) AS u FROM t")
        self.assertEqual(self.client.columns(operation), [("c", 19, 3), ("v", 18, 5), ("u", 7)])
        self.assertEqual(self.client.drain(operation), [("a  ", "b", "B")])
        self.assertEqual(self.client.rows("DESCRIBE t"), [("c", "char(3)", ""), ("v", "varchar(5)", "")])

    def test_rows_are_streamed_in_the_sizes_asked_for(self) -> None:
        operation = self.client.start(ENDLESS_ROWS)
        fetched = [self.client.fetch(operation, 3, FIRST), *(self.client.fetch(operation, n) for n in (1, 5000, 2048))]
        self.assertEqual([len(rows) for rows in fetched], [3, 1, 5000, 2048])
        self.assertEqual(sum(fetched, []), [(n,) for n in range(7052)])
        self.assertRaisesRegex(Failed, "HY106", self.client.fetch, operation, 1, FIRST)
        self.assertRaisesRegex(Failed, "HY024", self.client.fetch, operation, 0)

    def test_large_rows_come_fewer_at_a_time(self) -> None:
        operation = self.client.start("SELECT repeat('x', 1000000 + int(id)) FROM range(12)")
        first = self.client.fetch(operation)
        self.assertEqual(len(first), 5)
        self.assertEqual([len(text) for text, in first + self.client.drain(operation)], list(range(1000000, 1000012)))

    def test_errors_carry_their_sql_state(self) -> None:
        self.assertRaisesRegex(Failed, r"42P01 \[TABLE_OR_VIEW_NOT_FOUND\] .*`nothing`", self.client.rows,
                               "FROM nothing")
        self.assertRaisesRegex(Failed, "SemanticException: Table not found default.no$", self.client.rows,
                               "DESCRIBE default.no")
        status = self.client.wait(self.client.start("SELEKT 1"))
        self.assertEqual((status[2], status[3]), (FAILED, "42601"))

        late = self.client.start("""SELECT if(id < 3000000, id, raise_error('late')) FROM range(3000001)
                                    WHERE id % 999 = 3""")
        self.assertRaisesRegex(Failed, "P0001.*late", self.client.drain, late)
        self.assertRaisesRegex(Failed, "P0001.*late", self.client.fetch, late)
        self.assertEqual(self.client.rows("SELECT 1"), [(1,)])

    def test_a_write_reports_its_rows_and_a_query_its_warnings(self) -> None:
        write = self.client.start("CREATE TABLE t AS SELECT * FROM range(7)")
        self.assertEqual(self.client.wait(write)[11], 7)
        self.assertEqual(self.client.fetch(write, of_log=True), [("7 row(s) written",)])
        self.assertEqual(self.client.fetch(write, of_log=True), [])
        self.assertEqual(self.client.fetch(write, orientation=FIRST, of_log=True), [("7 row(s) written",)])
        self.client.call("CancelOperation", {1: write})
        self.assertEqual(self.client.status(write)[2], FINISHED)
        self.assertEqual((self.client.columns(write), self.client.drain(write)), ([("Result", 7)], []))

        query = self.client.start("SELECT '${unset}'")
        self.client.fetch(query)
        self.assertIn("`${unset}` is not set", self.client.call("GetLog", {1: query})[2])

    def test_a_cancellation_ends_only_its_own_statement(self) -> None:
        rows, query = self.client.start(ENDLESS_ROWS), self.client.start(ENDLESS_QUERY)
        self.assertEqual(self.client.status(query)[2], RUNNING)
        self.client.call("CancelOperation", {1: query})
        self.assertEqual(self.client.status(query)[2], CANCELLED)
        self.assertEqual(len(self.client.fetch(rows, 50_000)), 50_000)
        self.connect().call("CancelOperation", {1: rows})  # As from a pool of connections.
        self.assertRaisesRegex(Failed, "HY008", self.client.fetch, rows)

    def test_writes_take_turns_and_a_cancelled_one_leaves_nothing(self) -> None:
        endless = self.client.start(f"CREATE TABLE t AS {ENDLESS_QUERY}")
        never, later = self.client.start("CREATE TABLE never (a INT)"), self.client.start("CREATE TABLE later (a INT)")
        self.assertEqual(self.client.status(later)[2], RUNNING)
        for operation in (never, endless):
            self.client.call("CloseOperation", {1: operation})
        self.assertEqual(self.client.wait(later)[2], FINISHED)
        self.assertEqual(self.client.rows("SHOW TABLES"), [("later",)])
        self.assertRaisesRegex(Failed, "Invalid OperationHandle", self.client.status, endless)

    def test_a_timeout(self) -> None:
        self.assertEqual(self.client.wait(self.client.start(ENDLESS_QUERY, timeout=1))[2], TIMED_OUT)
        self.assertRaisesRegex(Failed, "HYT00", self.client.start, ENDLESS_QUERY, False, 1)
        sparse = self.client.start(f"{ENDLESS_ROWS} WHERE abs(id) < 1000000", timeout=2)
        self.assertRaisesRegex(Failed, "HYT00", self.client.drain, sparse)

    def test_a_call_in_several_frames_and_an_unknown_one(self) -> None:
        call = message(CALL, "GetInfo", 1, {1: {1: self.client.session, 2: 17, 99: [{1: 1.5}]}}, False)
        self.client.socket.sendall(b"".join(frame(call[at:at + 5]) for at in range(0, len(call), 5)))
        self.assertEqual(self.client.read_reply()[2], {1: "Osmia"})
        self.assertRaises(NotImplementedError, self.client.call, "GetDelegationToken", {1: self.client.session})
        self.assertRaisesRegex(Failed, "HY096", self.client.call, "GetInfo", {1: self.client.session, 2: 1})


class Sessions(WithClient):
    def test_each_has_its_own_state(self) -> None:
        self.client.rows("CREATE DATABASE shop; CREATE TEMPORARY VIEW mine AS SELECT 1; SET hivevar:day=monday")
        other = self.connect(user="bob", configuration={"use:database": "shop", "set:hivevar:day": "friday",
                                                        "set:hiveconf:spark.sql.session.timeZone": "+08:00"})
        query = "SELECT current_user(), current_database(), '${day}', hour(timestamp_seconds(0))"
        self.assertEqual(self.client.rows(query), [("ann", "default", "monday", 0)])
        self.assertEqual(other.rows(query), [("bob", "shop", "friday", 8)])
        self.assertRaisesRegex(Failed, "42P01", other.rows, "FROM mine")
        self.assertRaisesRegex(Failed, "42704.*`a;b`", self.connect, configuration={"use:database": "a;b"})

    def test_an_overlay_holds_for_one_statement(self) -> None:
        ansi = {"spark.sql.ansi.enabled": "true"}
        self.assertRaisesRegex(Failed, "22012", self.client.rows, "SELECT 1 / 0", **ansi)
        self.assertEqual(self.client.rows("SELECT 1 / 0"), [(None,)])
        self.client.rows("SET a=1")
        self.assertEqual(self.client.rows("SELECT ${a}", a="2") + self.client.rows("SELECT ${a}"), [(2,), (1,)])

    def test_a_closed_or_made_up_handle_is_refused(self) -> None:
        operation = self.client.start(ENDLESS_QUERY)
        forged = {1: {1: operation[1][1], 2: "0" * 16}}
        self.assertRaisesRegex(Failed, "Invalid SessionHandle", self.client.status, forged)
        self.client.call("CloseSession", {1: self.client.session})
        self.assertRaisesRegex(Failed, "Invalid SessionHandle", self.client.rows, "SELECT 1")
        self.assertRaisesRegex(Failed, "too old", self.client.call, "OpenSession", {1: 4})

    def test_clients_and_other_processes_write_together(self) -> None:
        self.client.rows("CREATE TABLE t (n INT); CREATE TABLE counter AS SELECT 0 AS n")
        script = "INSERT INTO t VALUES (1); UPDATE counter SET n = n + 1;" * 5
        with ThreadPoolExecutor(10) as pool:
            writers = [self.connect().rows for _ in range(8)] + [self.as_owner] * 2
            list(pool.map(lambda write: write(script), writers))
        self.assertEqual(self.client.rows("SELECT count(*), (SELECT n FROM counter) FROM t"), [(50, 50)])


class Metadata(WithClient):
    def setUp(self) -> None:
        super().setUp()
        self.client.rows("""CREATE DATABASE shop;
            CREATE TABLE shop.web_log (url STRING); CREATE TABLE shop.webxlog (a INT);
            CREATE TABLE orders (price DECIMAL(9, 2) COMMENT 'net', tags MAP<STRING, INT>) COMMENT 'all'
              PARTITIONED BY (dt DATE);
            CREATE VIEW cheap AS SELECT price FROM orders; CREATE TEMPORARY VIEW `城` AS SELECT 1 AS one;
            CREATE FUNCTION shop.twice(n INT) RETURNS INT RETURN 2 * n""")

    def test_schemas_and_tables(self) -> None:
        self.assertEqual(self.client.ask("GetSchemas"), [("default", ""), ("shop", ""), ("global_temp", "")])
        self.assertEqual([row[1:5] for row in self.client.ask("GetTables", "def%")],
                         [("default", "cheap", "VIEW", ""), ("default", "orders", "TABLE", "all"),
                          (None, "城", "VIEW", "")])
        for pattern, names in [("WEB_LOG", ["web_log", "webxlog"]), ("web\\_%", ["web_log"]), ("%e%s", ["orders"]),
                               ("_", ["城"]), ("w.*xlog", ["webxlog"]), ("web", []), ("%" * 5000 + "z", [])]:
            self.assertEqual([row[2] for row in self.client.ask("GetTables", "%", pattern)], names, pattern)
        self.assertEqual([row[2] for row in self.client.ask("GetTables", "", "", ["VIEW"])], ["cheap", "城"])

    def test_columns(self) -> None:
        rows = self.client.ask("GetColumns", "default", "orders")
        self.assertEqual([(*row[3:7], row[8], row[11], row[16]) for row in rows],
                         [("price", 3, "DECIMAL(9,2)", 8, 2, "net", 1),
                          ("tags", 2000, "MAP<STRING, INT>", None, None, "", 2),
                          ("dt", 91, "DATE", 4, None, "", 3)])
        self.assertEqual([row[2] for row in self.client.ask("GetColumns", "%", "%", "price")], ["cheap", "orders"])

    def test_functions_types_and_keys(self) -> None:
        self.assertEqual([row[1:3] for row in self.client.ask("GetFunctions", "%", "twi%")], [("shop", "twice")])
        self.assertRegex(self.client.ask("GetFunctions", "%", "abs")[0][3], r"^abs\(.*\) - ")
        self.assertIn(("BIGINT", -5, 19), [row[:3] for row in self.client.ask("GetTypeInfo")])
        self.assertEqual(self.client.ask("GetTableTypes"), [("TABLE",), ("VIEW",)])
        for method in ("GetCatalogs", "GetPrimaryKeys", "GetCrossReference"):
            self.assertEqual(self.client.ask(method), [])


if __name__ == "__main__":
    unittest.main()
