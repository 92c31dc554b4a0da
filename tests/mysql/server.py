"""A private server on 127.0.0.1, and a test case that runs the program named by $OSMIA against it.

The server is MariaDB, or the MySQL that is installed in the folder $OSMIA_MYSQL.
"""

import atexit
import functools
import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path

OSMIA = os.path.abspath(os.environ["OSMIA"])
MYSQL = os.environ.get("OSMIA_MYSQL")
PASSWORD = "s3cr3t'&word"
# Only a failing test waits this long.
PATIENCE_SECONDS = 120


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("what the test waits for never happened")
        time.sleep(0.05)


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def make_certificate(folder: Path, name: str) -> Path:
    """A self-signed one for the host 127.0.0.2, with its key in the same file."""
    path = folder / f"{name}.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes",
                    "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.2",
                    "-keyout", path, "-out", path], check=True, capture_output=True)
    return path


class Server:
    """It offers TLS, with a certificate that does not name 127.0.0.1."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="osmia-mysql-", dir="/tmp"))  # A socket's path must be short.
        self.certificate = make_certificate(self.folder, "server")
        self.options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}",
                        "--innodb-use-native-aio=0", f"--user={getpass.getuser()}"]
        if MYSQL:
            self.daemon, self.client, self.dumper = (f"{MYSQL}/bin/{name}" for name in ("mysqld", "mysql", "mysqldump"))
            self.options += ["--mysqlx=OFF", "--skip-log-bin", "--innodb-redo-log-capacity=32M"]
            setup = [self.daemon, *self.options, "--initialize-insecure"]
        else:
            self.daemon = shutil.which("mariadbd") or "/usr/sbin/mariadbd"
            self.client, self.dumper = "mariadb", "mariadb-dump"
            self.options += ["--innodb-log-file-size=8M"]
            setup = ["mariadb-install-db", *self.options, "--auth-root-authentication-method=normal", "--skip-test-db"]
        subprocess.run(setup, check=True, capture_output=True)
        self.start()
        self.sql(f"CREATE USER app@'127.0.0.1' IDENTIFIED BY {literal(PASSWORD)}; GRANT ALL ON *.* TO app@'127.0.0.1'")

    def start(self, offers_tls: bool = True) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        no_tls = ["--tls-version=" if MYSQL else "--skip-ssl"]
        tls = [f"--ssl-cert={self.certificate}", f"--ssl-key={self.certificate}"] if offers_tls else no_tls
        self.process = subprocess.Popen(
            [self.daemon, *self.options, *tls, f"--socket={self.folder}/socket", "--bind-address=127.0.0.1",
             f"--port={self.port}", "--skip-name-resolve", "--default-time-zone=+00:00"], stderr=subprocess.DEVNULL)
        ping = self.command(self.client, "-e", "DO 1")
        wait_until(lambda: subprocess.run(ping, capture_output=True).returncode == 0)

    def restart(self, offers_tls: bool = True) -> None:
        self.kill()
        self.start(offers_tls)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def command(self, program: str, *arguments: str) -> list[str]:
        return [program, "--no-defaults", f"--socket={self.folder}/socket", "--user=root", "--password=",
                "--default-character-set=utf8mb4", *([] if MYSQL else ["--skip-ssl"]), *arguments]

    def sql(self, script: str, *database: str) -> str:
        done = subprocess.run(self.command(self.client, "-NBr", *database), input=script.encode(), capture_output=True)
        if done.returncode != 0:
            raise AssertionError(done.stderr.decode())
        return done.stdout.decode()


@functools.cache
def shared_server() -> Server:
    server = Server()
    atexit.register(server.remove)
    return server


class ServerTest(unittest.TestCase):
    """Each test has an empty database `shop`, and a folder to work in."""

    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = shared_server()

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith(("OSMIA_", "MYSQL_"))}
        self.environment.update(TZ="UTC", MYSQL_PWD=PASSWORD, OSMIA_WAREHOUSE=str(self.folder / "warehouse"))
        self.server.sql("DROP DATABASE IF EXISTS shop; CREATE DATABASE shop CHARSET utf8mb4")

    def mysql(self, script: str) -> str:
        return self.server.sql(script, "shop")

    def url(self) -> str:
        return f"jdbc:mysql://127.0.0.1:{self.server.port}/shop"

    def using(self, table: str, more: str = "") -> str:
        return f"USING jdbc OPTIONS (url '{self.url()}', user 'app', dbtable {literal(table)}{more})"

    def view(self, table: str, more: str = "") -> str:
        """Declares the server's table as `t`."""
        return f"CREATE TEMPORARY VIEW t {self.using(table, more)};"

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        process = subprocess.Popen([OSMIA, *arguments], cwd=self.folder, env=self.environment, encoding="utf-8",
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process: "subprocess.Popen[str]", status: int = 0) -> tuple[str, str]:
        output, errors = process.communicate(timeout=PATIENCE_SECONDS)
        self.assertEqual(process.returncode, status, errors)
        self.assertNotIn("s3cr3t", output + errors)
        return output, errors

    def osmia(self, script: str) -> str:
        return self.finish(self.start("-S", "-e", script))[0]

    def error(self, script: str) -> str:
        return self.finish(self.start("-S", "-e", script), 1)[1]

    def sqoop(self, tool: str, *flags: str, status: int = 0, properties: str = "") -> str:
        process = self.start("sqoop", tool, "--connect", self.url() + properties, "--username", "app", *flags)
        return self.finish(process, status)[1]
