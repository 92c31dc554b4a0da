"""A test case with a folder of its own, in which the program named by $OSMIA runs and serves."""

import os
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hive_client import PATIENCE_SECONDS, Client, Connection, Server

OSMIA = os.path.abspath(os.environ["OSMIA"])
ENDLESS_QUERY = "SELECT max(hash(id)) FROM range(9000000000000000)"
ENDLESS_ROWS = "SELECT id FROM range(9000000000000000)"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("what the test waits for never happened")
        time.sleep(0.02)


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def file(self, name: str, content: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    def run_osmia(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        return subprocess.run([OSMIA, *arguments], cwd=self.folder, capture_output=True, text=True,
                              timeout=PATIENCE_SECONDS)

    def as_owner(self, sql: str) -> str:
        done = self.run_osmia("-S", "-w", "warehouse", "-e", sql)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def serve(self, *flags: str, **options: Any) -> Server:
        self.server = self.enterContext(Server(OSMIA, self.folder, *flags, **options))
        return self.server

    def connect(self, **options: Any) -> Client:
        options.setdefault("password", self.server.password)
        client = Client(self.server.port, **options)
        self.addCleanup(client.close)
        return client

    def bare_connection(self) -> Connection:
        connection = Connection(self.server.port)
        self.addCleanup(connection.close)
        return connection
