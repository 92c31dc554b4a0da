"""Tables made with USING jdbc."""

import contextlib
import signal
import subprocess

from relay import relay
from server import PASSWORD, ServerTest, literal, wait_until

ALL_TYPES = r"""
SET sql_mode = '';
CREATE TABLE kinds (
  id int unsigned NOT NULL AUTO_INCREMENT COMMENT 'it''s the key', small tinyint unsigned DEFAULT 7,
  huge bigint unsigned, price decimal(30,4) DEFAULT -1.5, ratio float, exact double,
  name varchar(40) DEFAULT 'a;b', size enum('s','m') DEFAULT 's', raw blob, day date DEFAULT '0000-00-00',
  seen datetime(6) DEFAULT current_timestamp(6), span time, flag tinyint(1), bits bit(9) DEFAULT b'101', made year,
  PRIMARY KEY (id), UNIQUE KEY u (name), KEY k (day DESC, name(3)) COMMENT 'by day') COMMENT 'all; kinds';
INSERT INTO kinds VALUES
  (4294967295, 255, 18446744073709551615, 12345678901234567890.1234, 1.5, 1e-300, '茶😀 \\ '' ${env:TZ}', 'm',
   X'FF0031322700', '2024-02-29', '2050-01-02 03:04:05.678901', '-100:00:01', 1, 257, 2024),
  (1, NULL, NULL, NULL, NULL, NULL, NULL, NULL, X'003132', '0000-00-00', '0000-00-00', NULL, NULL, NULL, NULL);
"""
SHOWN = "SELECT id, small, huge, price, ratio, exact, name, size, hex(raw), day, seen, span, made FROM {} ORDER BY id"
ROWS = ("1\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\tNULL\t003132\tNULL\tNULL\tNULL\tNULL\n"
        "4294967295\t255\t18446744073709551615\t12345678901234567890.1234\t1.5\t1.0E-300\t茶😀 \\ ' ${env:TZ}\tm\t"
        "FF0031322700\t2024-02-29\t2050-01-02 03:04:05.678901\t-100:00:01\t2024\n")


class TableTest(ServerTest):
    def test_every_type_is_read_and_written(self) -> None:
        self.mysql(ALL_TYPES)
        self.assertEqual(self.osmia(self.view("kinds") + SHOWN.format("t")), ROWS)
        self.osmia(self.view("kinds") + f"CREATE TABLE copy {self.using('copy')} AS SELECT * FROM t")
        self.assertEqual(self.osmia(SHOWN.format("copy")), ROWS)
        self.assertEqual(self.mysql("SELECT flag, bits, hex(left(name, 2)) FROM copy WHERE id > 1"),
                         "1\t257\tE88CB6F09F9880\n")

    def test_a_small_decimal_keeps_its_digits(self) -> None:
        self.mysql("CREATE TABLE d (x decimal(38,30))")
        self.osmia(self.view("d") + "INSERT INTO t VALUES (0.000000123456789012345678901234)")
        self.assertEqual(self.mysql("SELECT x FROM d"), "0.000000123456789012345678901234\n")

    def test_a_float_keeps_its_digits(self) -> None:
        self.mysql("CREATE TABLE f (x float); INSERT INTO f VALUES (1234567.5)")
        self.assertEqual(self.osmia(self.view("f") + "SELECT x FROM t"), "1234567.5\n")

    def test_filters_give_what_they_give_on_a_stored_copy(self) -> None:
        self.mysql("""SET sql_mode = '';
            CREATE TABLE f (id int, s varchar(9) CHARSET latin1, d date, m datetime, y year, e enum('z','a'));
            INSERT INTO f VALUES (1, 'a', '2020-01-01', '2020-01-01 23:00', 2001, 'z'), (2, 'B', 0, 0, 1999, 'a'),
              (3, 'é', NULL, NULL, NULL, NULL), (4, 'A', '2020-05-00', '2021-01-01', 0, 'a'),
              (5, NULL, 0, 0, 0, 'z')""")
        conditions = ["s < 'a'", "s > 'Z'", "s = 'a'", "s = '茶'", "s = 'é'", "s IS NULL", "d IS NULL", "y > 5",
                      "d IS NOT NULL", "d <= DATE '2020-06-01'", "m >= TIMESTAMP '2020-01-01 23:00:00'", "e > 'b'",
                      "id BETWEEN 2 AND 3", "id > 4 AND id < 2"]
        queries = "".join(f"SELECT {i}, id FROM TABLE_NAME WHERE {c} ORDER BY id;" for i, c in enumerate(conditions))
        stored = self.osmia(self.view("f") + "CREATE TABLE s AS SELECT * FROM t;" + queries.replace("TABLE_NAME", "s"))
        self.assertTrue(stored.startswith("0\t2\n0\t4\n1\t1\n1\t3\n"), stored)
        self.assertEqual(self.osmia(self.view("f") + queries.replace("TABLE_NAME", "t")), stored)

    def test_columns_and_filters_reach_the_server(self) -> None:
        self.mysql("""CREATE TABLE p (a int, b int, unused int); INSERT INTO p VALUES (1, 2, 3), (7, 8, 9);
            SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1""")
        self.assertEqual(self.osmia(self.view("p") + "SELECT b FROM t WHERE a >= 7"), "8\n")
        self.assertEqual(self.osmia(self.view("p", ", pushDownPredicate false") + "SELECT b FROM t WHERE a < 5"), "2\n")
        log = self.mysql("SET GLOBAL general_log = 0; SELECT argument FROM mysql.general_log")
        self.assertRegex(log, r"SELECT `a`, `b` FROM `shop`.`p` WHERE .*`a` >= 7")
        self.assertNotIn("`a` <", log)

    def test_odd_names_and_values_stay_text(self) -> None:
        table, value = "x`; DROP TABLE kept; -- y", "\\'); DROP TABLE kept; -- \"%"
        self.mysql("CREATE TABLE kept (a int)")
        self.osmia(f"CREATE TABLE odd {self.using(table)} AS SELECT {literal(value)} AS `a``) b`")
        self.assertEqual(self.osmia(f"SELECT * FROM odd WHERE `a``) b` = {literal(value)}"), value + "\n")
        self.assertEqual(self.mysql("SHOW TABLES"), f"kept\n{table}\n")

    def test_inserts_append_overwrite_and_leave_defaults_to_the_server(self) -> None:
        self.mysql("CREATE TABLE w (id int PRIMARY KEY, note varchar(5) NOT NULL DEFAULT 'none')")
        self.osmia(self.view("w") + """INSERT INTO t (id) SELECT id FROM range(100000);
            INSERT OVERWRITE t SELECT id + 1, note FROM t WHERE id >= 10""")
        self.assertEqual(self.mysql("SELECT count(*), min(id), max(note) FROM w"), "99990\t11\tnone\n")

    def test_changes_of_rows_are_refused_by_name(self) -> None:
        self.mysql("CREATE TABLE w (n int); INSERT INTO w VALUES (1)")
        for verb, statement in (("UPDATE", "UPDATE t SET n = 2"), ("DELETE", "DELETE FROM t"),
                                ("MERGE", "MERGE INTO t USING range(2) r ON n = id WHEN MATCHED THEN DELETE"),
                                ("REPLACE WHERE", "INSERT INTO t REPLACE WHERE n = 1 SELECT 2")):
            self.assertIn(f"{verb} is not supported on `t`", self.error(self.view("w") + statement))
        self.assertEqual(self.mysql("SELECT * FROM w"), "1\n")

    def test_a_failed_write_leaves_the_old_rows(self) -> None:
        self.mysql("""CREATE TABLE w (s varchar(4)); INSERT INTO w VALUES ('old');
            CREATE TABLE plain ENGINE=MyISAM SELECT * FROM w""")
        self.assertIn("too long", self.error(self.view("w") + "INSERT OVERWRITE t SELECT id FROM range(10001)"))
        self.assertIn("MyISAM", self.error(self.view("plain") + "INSERT OVERWRITE t SELECT 'new'"))
        self.assertIn("already exists", self.error(f"CREATE TABLE c {self.using('w')} AS SELECT 1 AS a"))
        self.assertIn("NaN", self.error(f"CREATE TABLE c {self.using('c')} AS SELECT double('NaN') AS a"))
        self.assertEqual(self.mysql("SELECT * FROM w; SELECT * FROM plain; SHOW TABLES"), "old\nold\nplain\nw\n")

    def test_passwords_are_found_and_never_shown(self) -> None:
        self.mysql("CREATE TABLE p (a int)")
        self.assertIn("Access denied", self.error(self.view("p", ", password 's3cr3t but wrong'")))
        self.environment["SHOP_KEY"] = self.environment.pop("MYSQL_PWD")
        self.assertEqual(self.osmia(self.view("p", ", passwordVariable 'SHOP_KEY'") + "SELECT count(*) FROM t"), "0\n")
        output, errors = self.finish(self.start("-e", f"""
            CREATE TABLE p {self.using('p', ', password ' + literal(PASSWORD))};
            SHOW CREATE TABLE p; DESCRIBE EXTENDED p; SHOW TBLPROPERTIES p; EXPLAIN SELECT * FROM p"""))
        self.assertIn("****", output)
        self.assertIn("passwordVariable", errors)

    def test_bad_options_are_named(self) -> None:
        self.assertIn("doesn't exist", self.error(self.view("missing")))
        self.assertIn("not for MySQL", self.error("CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:h2:x', dbtable 'x')"))

    def start_sleeping_query(self, more: str = "") -> "subprocess.Popen[str]":
        self.addCleanup(self.end_sleeping_queries)
        return self.start("-S", "-e", self.view("(SELECT sleep(1000) AS a) q", more) + "SELECT a FROM t")

    def sleeping_queries(self) -> list[str]:
        return self.mysql("SELECT id FROM information_schema.processlist WHERE state = 'User sleep'").split()

    def end_sleeping_queries(self) -> None:
        for session in self.sleeping_queries():
            with contextlib.suppress(AssertionError):  # It may have ended by now.
                self.server.sql(f"KILL {session}")
        wait_until(lambda: not self.sleeping_queries())

    def test_a_waiting_query_can_be_cancelled(self) -> None:
        process = self.start_sleeping_query()
        wait_until(self.sleeping_queries)
        process.send_signal(signal.SIGINT)
        self.assertIn("cancelled", self.finish(process, 130)[1])

    def test_a_silent_server_is_an_error(self) -> None:
        self.assertIn("has not answered", self.finish(self.start_sleeping_query(", socketTimeout 200"), 1)[1])

    def test_a_server_that_stops_reading_is_an_error(self) -> None:
        self.mysql("CREATE TABLE w (pad longtext)")
        with relay(self.server.port, stalls_after=100_000) as listener:
            script = self.view("w", ", socketTimeout 500").replace(f"127.0.0.1:{self.server.port}", listener.address)
            self.assertIn("has not answered", self.error(script + "INSERT INTO t SELECT space(30000000)"))

    def test_a_server_that_dies_in_a_write_keeps_the_old_rows(self) -> None:
        # The trigger holds the write at a known row, after the DELETE and earlier batches.
        self.mysql("""CREATE TABLE w (id int, pad text); INSERT INTO w VALUES (-1, 'old');
            CREATE TRIGGER hold BEFORE INSERT ON w FOR EACH ROW DO IF(NEW.id = 2000, sleep(1000), 0)""")
        process = self.start("-S", "-e", self.view("w") + "INSERT OVERWRITE t SELECT id, space(999) FROM range(3000)")
        wait_until(self.sleeping_queries)
        self.server.restart()
        self.assertRegex(self.finish(process, 1)[1], "Lost connection|TLS/SSL error")
        self.assertEqual(self.mysql("SELECT * FROM w"), "-1\told\n")
