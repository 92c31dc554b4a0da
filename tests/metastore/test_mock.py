"""The cases of every Metastore against the mock, and what only a mock can show: its calls, and its failures."""

import itertools
import signal
import socket
import threading

from metastore_cases import BY_DAY, PATIENCE_SECONDS, Every
from mock_metastore import LOCATION, PARAMETERS, PARTITION_STORAGE, STORAGE, Methods, MockMetastore, Refusal
from thrift_binary import LOOPBACK, Long


def hang_up(*_):
    raise EOFError


class OnMock(Every.Metastore):
    def setUp(self):
        super().setUp()
        self.methods = Methods(self.folder / "warehouse")
        self.server = self.enterContext(MockMetastore(self.methods))
        self.use(self.server.port)

    def at(self, wanted, action):
        self.server.before = lambda method, connection: method.startswith(wanted) and action(connection)

    def refuse(self, wanted):
        def say_no(_):
            raise Refusal(3, "not for you\n\tat some.Class")

        self.at(wanted, say_no)

    def closed_uri(self):
        """Bound, so that nobody else takes the port, but not listening."""
        unused = self.enterContext(socket.socket())
        unused.bind((LOOPBACK, 0))
        return f"thrift://{LOOPBACK}:{unused.getsockname()[1]}"

    def test_only_the_partitions_that_pass_are_fetched_in_batches(self):
        self.rows("""CREATE TABLE t (a INT) PARTITIONED BY (d STRING, h INT);
            INSERT INTO t PARTITION (d, h) SELECT id, concat('d', id % 3), id div 3 FROM range(30)""")
        self.settings["hive.metastore.batch.retrieve.max"] = "4"
        self.server.calls.clear()
        self.assertEqual(self.rows("SELECT count(*) FROM t WHERE d = 'd1' AND h % 2 = 0"), ["5"])
        self.assertEqual([arguments[2] for arguments in self.server.arguments_of("get_partition_names_ps")],
                         [["d1", ""]])
        self.assertEqual(self.server.arguments_of("get_partition_names"), [])
        self.assertEqual([len(arguments[2]) for arguments in self.server.arguments_of("get_partitions_by_names")],
                         [4, 1])
        self.refuse("get_partition_names_ps")
        self.assertEqual(self.rows("SELECT count(*) FROM t WHERE d = 'd1' AND h % 2 = 0"), ["5"])

    def test_one_framed_connection_serves_all_statements(self):
        self.server.is_framed, self.server.connection_count = True, 0
        self.settings["hive.metastore.thrift.framed.transport.enabled"] = "true"
        self.assertEqual(self.rows(BY_DAY + "SELECT sum(a) FROM t"), ["3"])
        self.assertEqual((self.server.connection_count, self.server.arguments_of("set_ugi")), (1, [["etl", []]]))

    def test_failover(self):
        self.rows(BY_DAY)
        second = self.enterContext(MockMetastore(self.methods))
        self.settings["hive.metastore.uris"] = f"{self.closed_uri()}, {self.server.uri},{second.uri}"
        self.at("get_partitions_by_names", hang_up)
        self.assertEqual(self.rows("SELECT sum(a) FROM t; DROP TABLE t"), ["3"])
        self.assertEqual(len(second.arguments_of("drop_table")), 1)

    def test_a_change_is_never_sent_twice(self):
        self.at("create_table", hang_up)
        self.assertRegex(self.error("CREATE TABLE t (a INT)"), f"(?s)`{self.server.uri}` failed.*may have made")
        self.assertEqual(len(self.server.arguments_of("create_table_with_environment_context")), 1)

    def test_a_server_that_dies_at_any_call_leaves_the_old_rows(self):
        for statement in ("INSERT OVERWRITE TABLE t PARTITION (d) VALUES (7, 'x'), (8, 'z')", "TRUNCATE TABLE t",
                          "ALTER TABLE t DROP PARTITION (d='x')", "DROP TABLE t"):
            self.rows("DROP TABLE IF EXISTS t;" + BY_DAY)
            for answered in itertools.count():
                self.server.calls.clear()
                self.server.before = lambda *_: len(self.server.calls) > answered and hang_up()
                process = self.start(statement)
                errors = process.communicate(timeout=PATIENCE_SECONDS)[1]
                self.server.before = lambda *_: None
                if process.returncode == 0:
                    break
                self.assertIn(self.server.uri, errors)
                self.assertEqual(self.rows("SELECT * FROM t ORDER BY a"), ["1 x", "2 y"], (statement, answered))
            self.assertGreater(answered, 3)

    def test_a_refusal_changes_no_file(self):
        self.rows(BY_DAY)
        files = self.files()
        self.refuse(("drop_", "create_"))
        for statement in ("DROP TABLE t", "ALTER TABLE t DROP PARTITION (d='x')", "CREATE TABLE u AS SELECT 1 AS a",
                          "CREATE OR REPLACE TABLE t AS SELECT 1 AS a"):
            error = self.error(statement)
            self.assertRegex(error, f"`{self.server.uri}` refused .*: not for you")
            self.assertNotRegex(error, "some.Class|put back")
        self.assertEqual(self.files(), files)

    def test_a_table_that_cannot_be_replaced_comes_back(self):
        self.rows(BY_DAY)
        attempts = itertools.count()

        def refuse_once(_):
            if next(attempts) == 0:
                raise Refusal(3, "not that one")

        self.at("create_table", refuse_once)
        self.assertIn("not that one", self.error("CREATE OR REPLACE TABLE t AS SELECT 'a' AS s"))
        self.assertEqual(self.rows("SELECT * FROM t ORDER BY a"), ["1 x", "2 y"])

    def test_a_table_that_changes_under_a_write(self):
        self.rows(BY_DAY)
        storage = self.methods.tables[self.database, "t"][STORAGE]
        self.at("get_partition_names", lambda _: storage.update({LOCATION: f"file:{self.home}/moved"}))
        self.assertIn("was changed in the Metastore", self.error("INSERT INTO t PARTITION (d='x') VALUES (3)"))
        self.assertEqual(len(self.files()), 2)

    def test_timeouts_and_cancellation(self):
        is_asked, may_answer = threading.Event(), threading.Event()
        self.addCleanup(may_answer.set)
        self.at("get_all_tables", lambda _: (is_asked.set(), may_answer.wait()))
        process = self.start("SHOW TABLES")
        self.assertTrue(is_asked.wait(PATIENCE_SECONDS))
        process.send_signal(signal.SIGINT)
        self.assertIn("cancelled", process.communicate(timeout=PATIENCE_SECONDS)[1])
        self.settings["hive.metastore.client.socket.timeout"] = "500ms"
        self.assertRegex(self.error("SHOW TABLES"), f"`{self.server.uri}`.* did not answer within 500 ms")

    def test_answers_that_are_not_thrift(self):
        reply = b"\x80\1\0\2\0\0\0\7set_ugi\0\0\0\1"
        for answer, cause in {b"HTTP/1.1 400 Bad Request\r\n": "binary protocol",
                              reply + b"\x0b\0\0\x7f\0\0\0": "larger than",
                              reply + b"\x0c\0\0" * 100: "nested", reply + b"\x0f\0\0\x0b\x7f\0\0\0": "closed"}.items():
            self.at("set_ugi", lambda connection: (connection.sendall(answer), hang_up()))
            self.assertRegex(self.error("SHOW TABLES"), f"`{self.server.uri}`: .*{cause}")

    def test_settings_that_are_refused(self):
        closed = self.closed_uri()
        for key, value, expected in [("hive.metastore.sasl.enabled", "true", "Kerberos"),
                                     ("hive.metastore.use.SSL", "true", "use.SSL"),
                                     ("metastore.catalog.default", "spark", "catalog.default"),
                                     ("hive.metastore.uris", LOOPBACK, "such as thrift://"),
                                     ("hive.metastore.uris", closed, f"`{closed}`: Connection refused")]:
            self.assertIn(expected, self.error(f"SET {key}={value}; SHOW TABLES"))

    def test_a_location_that_the_settings_do_not_reach(self):
        self.rows(BY_DAY)
        far = self.closed_uri().replace("thrift:", "hdfs:")
        self.methods.partitions[self.database, "t"]["d=y"][PARTITION_STORAGE][LOCATION] = far
        self.assertEqual(self.rows("SELECT a FROM t WHERE d = 'x'"), ["1"])
        self.assertRegex(self.error("TABLE t"), f"partition `d=y` .*{far}")
        self.methods.tables[self.database, "t"][STORAGE][LOCATION] = self.methods.databases[self.database][3] = far
        self.assertEqual(self.rows("SHOW TABLES; SHOW PARTITIONS t"), ["t", "d=x", "d=y"])
        for statement in ("TABLE t", "CREATE TABLE u (a INT)", "DROP TABLE t"):
            self.assertIn(far, self.error(statement))

    def test_an_enforced_constraint(self):
        self.rows(BY_DAY)
        self.methods.not_null.append({4: "a", 6: True})
        self.assertIn("NOT NULL constraint", self.error("INSERT INTO t PARTITION (d='x') VALUES (NULL)"))
        self.methods.not_null[0][6] = False
        self.rows("INSERT INTO t PARTITION (d='x') VALUES (NULL)")

    def test_a_transactional_table_shows_only_committed_writes(self):
        self.rows("CREATE TABLE t (a INT)")
        for write in range(1, 6):
            self.write(f"t/delta_000000{write}_000000{write}_0000/000000_0", str(write))
        self.methods.tables[self.database, "t"][PARAMETERS].update(transactional="true",
                                                                   transactional_properties="insert_only")
        self.methods.write_ids = {2: Long(4), 3: [Long(2), Long(3)], 5: "\1"}
        self.assertEqual(self.rows("SELECT a FROM t ORDER BY a"), ["1", "4"])
        self.assertIn("it is transactional", self.error("INSERT INTO t VALUES (6)"))
