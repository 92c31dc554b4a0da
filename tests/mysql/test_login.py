"""TLS, and what a login lets an onlooker see."""

from relay import OFFERS_TLS, Listener, greeting, mock, packet, relay
from server import MYSQL, ServerTest, make_certificate

STRICT_OPTIONS = ("sslMode=REQUIRED", "sslMode=VERIFY_CA", "sslMode=VERIFY_IDENTITY", "sslMode=trust", "useSSL=true",
                  "requireSSL=true", "verifyServerCertificate=true")


class LoginTest(ServerTest):
    def query(self, listener: Listener, properties: str, status: int = 0, driver: str = "mysql") -> str:
        """Returns the row or the error. The password is never on the wire as it is."""
        self.server.sql("FLUSH PRIVILEGES")  # MySQL then asks for the whole password, and not for a hash.
        with listener:
            script = f"""CREATE TEMPORARY VIEW t USING jdbc OPTIONS (user 'app', query 'SELECT 12345 AS n',
                url 'jdbc:{driver}://{listener.address}/shop?{properties}'); SELECT * FROM t"""
            shown = self.finish(self.start("-S", "-e", script), status)[status]
        self.assertNotIn(b"s3cr3t", listener.sent)
        return shown

    def is_encrypted(self, properties: str, host: str = "127.0.0.1") -> bool:
        listener = relay(self.server.port, host)
        self.assertEqual(self.query(listener, properties), "12345\n")
        return b"SELECT 12345" not in listener.sent

    def test_tls_is_used_unless_it_is_turned_off(self) -> None:
        for properties in ("", "sslMode=PREFERRED", "sslMode=required", "useSSL=true", "enabledTLSProtocols=TLSv1.2"):
            self.assertTrue(self.is_encrypted(properties), properties)
        for properties in ("sslMode=DISABLED", "useSSL=false", "useSSL=false&serverSslCert=unused.pem"):
            self.assertFalse(self.is_encrypted(properties), properties)

    def test_certificates_and_host_names_are_checked_as_asked(self) -> None:
        trusted = f"serverSslCert={self.server.certificate}"
        other = f"serverSslCert={make_certificate(self.folder, 'other')}"
        self.assertTrue(self.is_encrypted(f"sslMode=VERIFY_CA&{trusted}"))
        self.assertTrue(self.is_encrypted(f"sslMode=VERIFY_IDENTITY&{trusted}", "127.0.0.2"))
        for properties in ("sslMode=VERIFY_CA", f"sslMode=VERIFY_CA&{other}", f"sslMode=VERIFY_IDENTITY&{trusted}",
                           "verifyServerCertificate=true"):
            self.assertRegex(self.query(relay(self.server.port), properties, 1), "error 2026|does not check",
                             properties)
        self.assertIn("error 2026", self.query(relay(self.server.port, "127.0.0.2"), "sslMode=VERIFY_IDENTITY", 1))
        wrong_name = relay(self.server.port, "127.0.0.3")
        self.assertIn("error 2026", self.query(wrong_name, f"useSsl=true&{trusted}", 1, "mariadb"))

    def test_a_server_without_tls_is_sent_nothing_if_tls_is_required(self) -> None:
        self.addCleanup(self.server.restart)
        self.server.restart(offers_tls=False)
        for properties in STRICT_OPTIONS:
            listener = relay(self.server.port)
            self.assertIn("offers no TLS", self.query(listener, properties, 1))
            self.assertEqual((listener.connections, listener.sent), (1, b""), properties)
        for properties in ("", "sslMode=PREFERRED", f"serverSslCert={self.server.certificate}"):
            self.assertFalse(self.is_encrypted(properties), properties)

    def test_the_public_key_comes_from_where_the_options_say(self) -> None:
        refusing = "useSSL=false&allowPublicKeyRetrieval=false"
        self.assertIn("none.pem", self.query(relay(self.server.port), f"{refusing}&serverRSAPublicKeyFile=none.pem", 1))
        if MYSQL:
            self.assertIn("not safe without TLS", self.query(relay(self.server.port), refusing, 1))
            refusing += f"&serverRSAPublicKeyFile={self.server.folder}/data/public_key.pem"
        self.assertFalse(self.is_encrypted(refusing))

    def test_mysqls_own_login_never_sends_the_password_in_clear(self) -> None:
        opening, wants_whole_password = greeting(b"caching_sha2_password"), packet(2, b"\x01\x04")
        listener = mock(opening, wants_whole_password)
        self.assertIn("offers no TLS", self.query(listener, "sslMode=REQUIRED", 1))
        self.assertEqual(listener.sent, b"")
        listener = mock(opening, wants_whole_password)
        self.query(listener, "", 1)
        asks_for_public_key = packet(3, b"\x02")
        self.assertTrue(listener.sent.endswith(asks_for_public_key), listener.sent)

    def test_an_account_that_needs_a_clear_password_needs_tls(self) -> None:
        for plugin in (b"mysql_clear_password", b"dialog"):
            switch = packet(2, b"\xfe" + plugin + b"\0\x05Password: ")
            for listener in (mock(greeting(plugin)), mock(greeting(b"mysql_native_password"), switch)):
                self.assertIn("not safe without TLS", self.query(listener, "", 1))

    def test_a_server_that_refuses_or_stalls_is_an_error(self) -> None:
        self.assertIn("Too many", self.query(mock(packet(0, b"\xff\x10\x04Too many connections")), "", 1))
        opening = greeting(b"caching_sha2_password", OFFERS_TLS)
        for listener in (mock(b"", b""), mock(opening[:20], b""), mock(opening, b"")):
            self.assertIn("has not answered", self.query(listener, "connectTimeout=500", 1))
