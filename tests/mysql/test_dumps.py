"""What the server's own mysqldump writes, run as a script."""

import subprocess

from server import MYSQL, OSMIA, ServerTest
from test_tables import ALL_TYPES, ROWS, SHOWN

NO_GTIDS = ["--set-gtid-purged=OFF"] if MYSQL else []


class DumpTest(ServerTest):
    def dump(self, *flags: str) -> bytes:
        return subprocess.run(self.server.command(self.server.dumper, *flags, "shop"), capture_output=True,
                              check=True).stdout

    def load(self, dump: bytes, query: str, *options: str, status: int = 0) -> str:
        self.environment.pop("OSMIA_WAREHOUSE", None)
        (self.folder / "dump.sql").write_bytes(dump)
        return self.finish(self.start("-S", *options, "dump.sql", "-e", query), status)[status]

    def test_a_dump_runs_as_a_script(self) -> None:
        self.mysql(ALL_TYPES + """CREATE TRIGGER g BEFORE INSERT ON kinds FOR EACH ROW SET NEW.small = 1;
            CREATE VIEW v AS SELECT '/* ; ${x}' AS s""")
        for flags in (["--hex-blob", "--databases"], ["--databases"], [], ["--compact", "--add-drop-table"],
                      ["--compact"], ["--compact", *NO_GTIDS], ["--skip-comments"], ["--insert-ignore"], ["--skip-opt"],
                      ["--replace", "--complete-insert"], ["--skip-extended-insert", "--no-autocommit"],
                      ["--skip-quote-names"], ["--single-transaction", "--routines", "--events"]):
            self.assertEqual(self.load(self.dump(*flags), SHOWN.format("kinds")), ROWS, flags)

    def test_a_dump_is_known_after_other_statements_and_in_a_pipe(self) -> None:
        self.mysql(ALL_TYPES)
        dump = b"CREATE DATABASE ${db};\nUSE ${db};\n" + self.dump("--skip-comments")
        dump += SHOWN.format("${db}.kinds").encode()
        done = subprocess.run([OSMIA, "-S", "-d", "db=mart"], input=dump, env=self.environment, capture_output=True)
        self.assertEqual((done.stdout.decode(), done.stderr), (ROWS, b""))

    def test_rows_alone_go_into_a_table_that_is_there(self) -> None:
        self.mysql(ALL_TYPES)
        table = ["-e", self.dump("--no-data").decode()]
        self.assertEqual(self.load(self.dump("--no-create-info"), SHOWN.format("kinds"), *table), ROWS)
        bare = self.dump("--no-create-info", "--compact", *NO_GTIDS)
        if MYSQL:
            self.assertIn("-- MySQL dump", self.load(bare, "", *table, status=1))
            self.assertEqual(self.load(b"-- MySQL dump\n" + bare, SHOWN.format("kinds"), *table), ROWS)
        else:
            self.assertIn("--hex-blob", self.load(bare, "", *table, status=1))

    def test_numbers_and_escapes_are_exact(self) -> None:
        self.mysql(r"""CREATE TABLE t (id int, d double, e decimal(38,30), s text);
            INSERT INTO t VALUES (1, 1.234567890123456e-15, -1e-30, '\\u0041\0001\Z\\%"'), (2, 3e9, 12345678, ''),
              (3, -1e300, 0, NULL), (4, 0.1, 1, '')""")
        table = ["-e", "CREATE TABLE t (id int, d double, e decimal(38,30), s string)"]
        rows = (f"1.234567890123456E-15\t-0.{'0' * 29}1\t5C7530303431003030311A5C2522\n3.0E9\t12345678.{'0' * 30}\t\n"
                f"-1.0E300\t0.{'0' * 30}\tNULL\n0.1\t1.{'0' * 30}\t\n")
        for more_rows in ("DO 0", "INSERT INTO t (id, d) SELECT a.id + 4, 1e14 FROM t a, t b"):
            self.mysql(more_rows)
            for flags in ([], ["--no-create-info"]):
                shown = self.load(self.dump(*flags), "SELECT d, e, hex(s) FROM t ORDER BY id LIMIT 4", *table)
                self.assertEqual(shown, rows)

    def test_a_dump_keeps_instants_and_clock_readings(self) -> None:
        self.mysql("""SET time_zone = '+08:00';
            CREATE TABLE t (id int, note text, moment timestamp NULL, clock datetime) PARTITION BY HASH (id);
            INSERT INTO t VALUES (1, '(,', '2024-05-01 08:00', '2024-05-01 08:00'), (2, '', NULL, NULL);
            CREATE TABLE u (a int, b point, c text); INSERT INTO u VALUES (1, POINT(1, 2), 'x')""")
        self.environment["TZ"] = "Asia/Shanghai"
        query = "SELECT hour(moment), hour(clock), length(b), c FROM t JOIN u ON id = a"
        for flags in ([], ["--skip-comments"], ["--skip-quote-names", "--complete-insert"]):
            self.assertEqual(self.load(self.dump(*flags), query), "8\t8\t25\tx\n")
        self.assertEqual(self.load(self.dump("--skip-tz-utc"), query), "0\t8\t25\tx\n")

        self.assertIn("osmia.dump.timeZone=UTC", self.load(self.dump("--compact"), query, status=1))
        self.assertEqual(self.load(self.dump("--compact"), query, "--conf", "osmia.dump.timeZone=UTC"), "8\t8\t25\tx\n")

        tables, rows = ["-e", self.dump("--no-data").decode()], self.dump("--no-create-info")
        self.assertIn("DATETIME, or a TIMESTAMP", self.load(rows, query, *tables, status=1))
        self.assertEqual(self.load(rows, query, *tables, "--conf", "osmia.dump.timeZone=LOCAL"), "0\t8\t25\tx\n")

    def test_a_dump_is_read_in_its_encoding(self) -> None:
        # In GBK, Big5 and Shift JIS, one of these characters ends in the byte of a backslash.
        self.mysql("""CREATE TABLE t (`茶` text COMMENT '茶', raw blob);
            INSERT INTO t VALUES ('${env:TZ}誠功表', X'B2E8815C27E9')""")
        query, row = "SELECT `茶`, hex(raw) FROM t", "${env:TZ}誠功表\tB2E8815C27E9\n"
        for name in ("gbk", "big5", "sjis", "utf8", "binary"):
            self.assertEqual(self.load(self.dump(f"--default-character-set={name}"), query), row, name)
        text = self.dump("--hex-blob").decode()
        for saved in (text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode("utf-16")):
            self.assertEqual(self.load(saved, query), row)
        declared = ["--conf", "osmia.script.encoding=gbk"]
        for saved in (text.encode(), text.encode("gbk")):
            self.assertEqual(self.load(saved, query, *declared), row)
        unnamed = self.dump("--default-character-set=gbk", "--compact")
        self.assertIn("osmia.script.encoding", self.load(unnamed, query, status=1))
        self.assertEqual(self.load(unnamed, query, *declared), row)

    def test_latin1_that_could_be_utf8_is_refused(self) -> None:
        self.mysql("CREATE TABLE t (s text CHARSET latin1); INSERT INTO t VALUES ('Ã©')")
        self.assertIn("could be in UTF-8", self.load(self.dump("--default-character-set=latin1"), "", status=1))
        self.mysql("INSERT INTO t VALUES ('€é')")
        dump = self.dump("--default-character-set=latin1")
        self.assertEqual(self.load(dump, "SELECT s FROM t ORDER BY s"), "Ã©\n€é\n")

    def test_names_that_would_be_misread_are_refused(self) -> None:
        self.mysql("CREATE TABLE t (a int); CREATE TABLE T (a int)")
        self.assertIn("would be one", self.load(self.dump(), "", status=1))
        self.assertIn("--compatible", self.load(self.dump("--compatible=ansi"), "", status=1))

    def test_mariadbs_own_types_become_strings(self) -> None:
        if MYSQL:
            self.skipTest("MySQL lacks them")
        self.mysql("CREATE TABLE t (ip inet6); INSERT INTO t VALUES ('::1')")
        self.assertEqual(self.load(self.dump(), "SELECT ip FROM t"), "::1\n")
