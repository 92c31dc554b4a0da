"""A private MariaDB server on 127.0.0.1, and a test case that runs the program named by $OSMIA against it."""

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


class Server:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="osmia-mysql-", dir="/tmp"))  # A socket's path must be short.
        self.options = ["--no-defaults", f"--datadir={self.folder}/data", f"--tmpdir={self.folder}",
                        "--innodb-log-file-size=8M", "--innodb-use-native-aio=0", f"--user={getpass.getuser()}"]
        subprocess.run(["mariadb-install-db", *self.options, "--auth-root-authentication-method=normal",
                        "--skip-test-db"], check=True, capture_output=True)
        self.start()
        self.sql(f"CREATE USER app@'127.0.0.1' IDENTIFIED BY {literal(PASSWORD)}; GRANT ALL ON *.* TO app@'127.0.0.1'")

    def start(self) -> None:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.process = subprocess.Popen(
            [shutil.which("mariadbd") or "/usr/sbin/mariadbd", *self.options, f"--socket={self.folder}/socket",
             "--bind-address=127.0.0.1", f"--port={self.port}", "--skip-name-resolve"], stderr=subprocess.DEVNULL)
        wait_until(lambda: subprocess.run(self.command("mariadb", "-e", "DO 1"), capture_output=True).returncode == 0)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)

    def command(self, program: str, *arguments: str) -> list[str]:
        return [program, "--no-defaults", f"--socket={self.folder}/socket", "--user=root", "--password=",
                "--default-character-set=utf8mb4", *arguments]

    def sql(self, script: str, *database: str) -> str:
        done = subprocess.run(self.command("mariadb", "-NBr", *database), input=script.encode(), capture_output=True)
        if done.returncode != 0:
            raise AssertionError(done.stderr.decode())
        return done.stdout.decode()


class ServerTest(unittest.TestCase):
    """Each test has an empty database `shop`, and a folder to work in."""

    server: Server

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = Server()
        cls.addClassCleanup(cls.server.remove)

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

    def sqoop(self, tool: str, *flags: str, status: int = 0) -> str:
        return self.finish(self.start("sqoop", tool, "--connect", self.url(), "--username", "app", *flags), status)[1]
