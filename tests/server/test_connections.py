"""Logging in, TLS, the limits, and how connections and the server end."""

import signal
import ssl
import struct
import subprocess
import unittest
from pathlib import Path

from hive_client import PASSWORD, RUNNING, Client, Failed, Refused, frame
from server_case import ENDLESS_QUERY, ENDLESS_ROWS, ServerTest, wait_until
from thrift_binary import CALL, message


class LoggingIn(ServerTest):
    def failure_to_start(self, *flags: str) -> str:
        done = self.run_osmia("serve", "-w", "warehouse", "--port", "0", *flags)
        self.assertEqual((done.returncode != 0, done.stdout), (True, ""))
        return done.stderr

    def test_a_password_is_always_needed_and_never_logged(self) -> None:
        self.serve()
        for wrong in ("", PASSWORD[:-1], PASSWORD * 2, PASSWORD.upper()):
            self.assertRaisesRegex(Refused, "password is wrong", self.connect, password=wrong, user=PASSWORD)
        self.assertRaisesRegex(Refused, "SASL PLAIN", self.bare_connection().log_in, PASSWORD, mechanism=b"ANONYMOUS")
        for start, advice in ((message(CALL, "OpenSession", 1, {1: {1: 9}}, False), b"noSasl"),
                              (b"POST /cliservice", b"HTTP"),
                              (b"\1\x7f\xff\xff\xff", b"larger than 4096 bytes")):
            connection = self.bare_connection()
            connection.socket.sendall(start)
            self.assertEqual(connection.stream.read(1), b"\3")
            self.assertIn(advice, connection.read_frame())
            self.assertTrue(connection.is_closed_by_server())
        self.assertEqual(self.connect(user="").rows("SELECT 1"), [(1,)])
        self.server.stop()
        self.assertEqual(self.server.log.read_text().count("the password is wrong"), 4)
        self.assertNotIn("dummy", self.server.log.read_text().lower())

    def test_without_a_file_it_is_random(self) -> None:
        first, second = self.serve(password=None), self.serve(password=None)
        self.assertRegex(second.password, "^[0-9a-f]{32}$")
        self.assertEqual(self.connect().rows("SELECT 1"), [(1,)])
        self.assertRaises(Refused, self.connect, password=first.password)

    def test_the_file_as_editors_save_it(self) -> None:
        self.serve(password=f"\ufeff{PASSWORD}\r\nsecond line")
        self.assertEqual(self.connect(password=PASSWORD).rows("SELECT 1"), [(1,)])
        for content, cause in ((b"\nlate", "is empty"), (b"word \n", "ends with a space"),
                               (PASSWORD.encode("utf-16"), "not in UTF-8"),
                               (PASSWORD.encode("latin-1"), "not in UTF-8"), (b"x" * 2000, "longer than")):
            (self.folder / "bad").write_bytes(content)
            self.assertIn(cause, self.failure_to_start("--password-file", "bad"))
        self.assertIn("No such file", self.failure_to_start("--password-file", "missing"))
        self.assertIn("Is a directory", self.failure_to_start("--password-file", "."))

    def test_bad_flags_show_at_the_start(self) -> None:
        self.assertIn("`missing` does not exist", self.failure_to_start("--allow-path", "missing"))
        self.assertIn("no setting `osmia.nothing`", self.failure_to_start("--conf", "osmia.nothing=1"))
        self.assertIn("from 0 to 65535", self.failure_to_start("--port", "65536"))
        self.assertIn("Address already in use", self.failure_to_start("--port", str(self.serve().port)))
        self.assertIn("needs a warehouse", self.run_osmia("serve", "--port", "0").stderr)

    def test_tls_and_that_other_addresses_need_it(self) -> None:
        for host in ("0.0.0.0", "::"):
            self.assertIn("needs TLS", self.failure_to_start("--host", host))
        for name in ("server", "other"):
            subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                            "-nodes",
                            "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key",
                            "-out", f"{name}.pem"], cwd=self.folder, check=True, capture_output=True)
        self.assertIn("go together", self.failure_to_start("--tls-cert", "server.pem"))
        self.assertIn("`other.key`", self.failure_to_start("--tls-cert", "server.pem", "--tls-key", "other.key"))
        self.assertIn("No such file", self.failure_to_start("--tls-cert", "missing", "--tls-key", "server.key"))

        self.serve("--tls-cert", "server.pem", "--tls-key", "server.key", "--allow-path", ".")
        self.assertTrue(self.server.url.endswith(";ssl=true"))
        client = self.connect(tls=ssl.create_default_context(cafile=self.folder / "server.pem"))
        self.assertEqual(len(client.rows("SELECT * FROM range(100000)")), 100000)
        self.assertRaisesRegex(Failed, "42501", client.rows, "FROM text.`server.key`")
        self.assertRaises((Refused, EOFError, ConnectionError), self.bare_connection().log_in, PASSWORD)
        client.send("ExecuteStatement", {1: client.session, 2: ENDLESS_QUERY})
        self.assertEqual(self.server.stop(), 0)


class Limits(ServerTest):
    def test_connections(self) -> None:
        self.serve("--max-connections", "2")
        strangers = [self.bare_connection() for _ in range(140)]
        first, _ = self.connect(), self.connect()
        self.assertRaisesRegex(Refused, "2 connection.*limit", self.connect)
        first.close()

        def is_admitted() -> bool:
            try:
                return self.connect().rows("SELECT 1") == [(1,)]
            except Refused:
                return False

        wait_until(is_admitted)
        self.assertTrue(all(stranger.is_closed_by_server() for stranger in strangers))
        self.assertIn("closed after 10 s without a login", self.server.log.read_text())

    def test_sessions_and_open_statements(self) -> None:
        self.serve()
        client = self.connect()
        dropped = [client.start("USE default", False) for _ in range(1030)]
        self.assertRaisesRegex(Failed, "Invalid OperationHandle", client.status, dropped[0])
        client.call("CloseOperation", {1: dropped[0]})
        self.assertEqual(client.drain(dropped[-1000]), [])
        operations = [client.start("SELECT 1") for _ in range(64)]
        self.assertRaisesRegex(Failed, "54000.*64 statements", client.start, "SELECT 1")
        client.call("CloseOperation", {1: operations[0]})
        for _ in range(100):
            self.assertRaisesRegex(Failed, "42601", client.rows, "SELEKT")
        sessions = [client.call("OpenSession", {1: 9})[3] for _ in range(1023)]
        self.assertRaisesRegex(Failed, "54000.*1024 sessions", client.call, "OpenSession", {1: 9})
        client.call("CloseSession", {1: sessions[0]})
        client.call("OpenSession", {1: 9})
        self.assertRaisesRegex(Failed, "54000.*1 MB", client.rows, "SET a=x;" + "SET a=${a}${a};" * 30)

    def test_a_bad_frame_ends_only_its_connection(self) -> None:
        self.serve()
        other = self.connect()
        start = message(CALL, "GetInfo", 1, {}, False)[:-1]
        for sent, cause in ((struct.pack("!I", (16 << 20) + 1), "larger than 16 MB"),
                            (b"\xff\xff\xff\xff", "larger than 16 MB"),
                            (frame(b""), "empty"), (frame(b"text"), "no call"),
                            (frame(start + b"\0more"), "more than one"),
                            (frame(start + b"\x0c\0\1" * 100), "nested"),
                            (frame(start + b"\x0b\0\1\xff\0\0\0"), "negative"),
                            (frame(start + b"\x0f\0\1\0\x7f\xff\xff\xff"), "unknown type")):
            with self.subTest(cause):
                client = self.connect()
                client.socket.sendall(sent)
                self.assertTrue(client.is_closed_by_server())
                self.assertIn(cause, self.server.log.read_text().splitlines()[-1])
        self.assertEqual(other.rows(f"SELECT length('{'x' * (15 << 20)}')"), [(15 << 20,)])

    def test_idle_time_does_not_count_while_a_statement_runs(self) -> None:
        self.serve("--idle-timeout", "2")
        busy = self.connect()
        operation = busy.start(ENDLESS_QUERY)
        self.assertTrue(self.connect().is_closed_by_server())
        self.assertEqual(busy.status(operation)[2], RUNNING)
        busy.call("CancelOperation", {1: operation})
        self.assertTrue(busy.is_closed_by_server())


class Endings(ServerTest):
    def socket_count(self) -> int:
        """The server closes a client's socket only after all of its statements have ended."""
        return sum(1 for each in Path(f"/proc/{self.server.process.pid}/fd").iterdir() if each.is_socket())

    def busy_clients(self) -> list[Client]:
        """One that does not poll, one that waits for its statement, one for a fetch, and one that does not read."""
        clients = [self.connect() for _ in range(4)]
        clients[0].start(f"INSERT INTO t {ENDLESS_QUERY}")
        clients[1].send("ExecuteStatement", {1: clients[1].session, 2: f"INSERT INTO t {ENDLESS_QUERY}"})
        sparse = clients[2].start(f"{ENDLESS_ROWS} WHERE abs(id) < 1000000 AND id % 10 = 0", False)
        clients[2].send("FetchResults", {1: sparse, 2: 0, 3: 1000000})
        wide = clients[3].start("SELECT repeat('x', 9000 + int(id % 2)) FROM range(9000000000)", False)
        for _ in range(20):
            clients[3].send("FetchResults", {1: wide, 2: 0, 3: 1000})
        return clients

    def test_a_client_that_vanishes_frees_its_statement(self) -> None:
        self.as_owner("CREATE TABLE t (n INT)")
        self.serve()
        before = self.socket_count()
        for client in self.busy_clients():
            client.close()
        wait_until(lambda: self.socket_count() == before)
        self.assertEqual(self.connect().rows("INSERT INTO t VALUES (1); FROM t"), [(1,)])

    def test_and_its_snapshot(self) -> None:
        self.as_owner("CREATE TABLE t AS SELECT md5(string(id)) AS s FROM range(300000)")
        segments = list(self.folder.glob("warehouse/segments/**/*.*"))
        self.serve()
        client = self.connect()
        operation = client.start("SELECT s FROM t", False)
        replace = "INSERT OVERWRITE t VALUES ('new')"
        self.as_owner(f"{replace}; {replace}")
        self.assertTrue(segments and all(path.exists() for path in segments))
        self.assertEqual(len(client.fetch(operation, 50_000)), 50_000)
        client.close()
        wait_until(lambda: self.as_owner(replace) == "" and not any(path.exists() for path in segments))

    def test_a_statement_that_does_not_stop_is_left_behind(self) -> None:
        self.serve()
        client = self.connect()
        client.status(client.start("SELECT repeat('a', 20000000) LIKE '%' || repeat('a_', 1000000) || 'b%'"))
        client.status(client.start("SELECT 1"))
        self.assertEqual(self.server.stop(), 1)
        self.assertIn("has not stopped", self.server.log.read_text())

    def test_a_signal_ends_the_server_cleanly(self) -> None:
        self.as_owner("CREATE TABLE t (n INT)")
        (self.folder / "scratch").mkdir()
        for count, number in enumerate((signal.SIGTERM, signal.SIGINT), 1):
            self.serve(environment={"TMPDIR": str(self.folder / "scratch")})
            idle = self.connect()
            idle.rows("INSERT INTO t VALUES (1); CREATE TEMPORARY TABLE own AS FROM t")
            self.busy_clients()
            self.bare_connection()
            self.server.process.send_signal(number)
            self.server.process.communicate()
            self.assertEqual((self.server.process.returncode, self.server.log.read_text()), (0, ""))
            self.assertTrue(idle.is_closed_by_server())
            self.assertEqual(self.as_owner("SELECT count(*) FROM t"), f"{count}\n")
            self.assertEqual([path for path in self.folder.glob("scratch/**/*") if path.is_file()], [])


if __name__ == "__main__":
    unittest.main()
