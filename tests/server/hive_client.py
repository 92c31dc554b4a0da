"""The tests' own client of HiveServer2's protocol, and `osmia serve` on a free port of 127.0.0.1."""

from __future__ import annotations

import io
import os
import re
import socket
import ssl
import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parents[1] / "metastore"))
from thrift_binary import CALL, LOOPBACK, REPLY, Long, Map, Short, message, read_message  # noqa: E402

PASSWORD = "dummy pässword"
# Only a failing test waits this long.
PATIENCE_SECONDS = 120
RUNNING, FINISHED, CANCELLED, FAILED, TIMED_OUT = 1, 2, 3, 5, 8
NEXT, FIRST = 0, 4
Row = tuple[Any, ...]


class Refused(Exception):
    """A login has been."""


class Failed(Exception):
    def __init__(self, sql_state: str, text: str) -> None:
        super().__init__(f"{sql_state} {text}")


class Server:
    def __init__(self, program: str | Path, folder: Path, *flags: str, password: str | None = PASSWORD,
                 environment: dict[str, str] | None = None) -> None:
        if password is not None:
            (folder / "password").write_text(password + "\n", encoding="utf-8")
            flags += ("--password-file", "password")
        self.log = folder / "server.log"
        with self.log.open("a") as log:
            self.process = subprocess.Popen([program, "serve", "-w", "warehouse", "--host", LOOPBACK, "--port", "0",
                                             *flags],
                                            cwd=folder, env=os.environ | {"TZ": "UTC"} | (environment or {}),
                                            stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout
        listening = re.search(r"jdbc:hive2://127.0.0.1:(\d+)\S*", self.process.stdout.readline())
        if not listening:
            self.stop()
            raise AssertionError(self.log.read_text())
        self.url, self.port = listening[0], int(listening[1])
        self.password = password or self.process.stdout.readline().split()[-1]

    def stop(self) -> int:
        self.process.terminate()
        self.process.communicate(timeout=PATIENCE_SECONDS)
        return self.process.returncode

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *exception: Any) -> None:
        if self.process.returncode is None:
            self.stop()


def frame(content: bytes) -> bytes:
    return struct.pack("!I", len(content)) + content


class Connection:
    """It has neither logged in nor opened a session."""

    def __init__(self, port: int, tls: ssl.SSLContext | None = None) -> None:
        self.socket = socket.create_connection((LOOPBACK, port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=LOOPBACK)
        self.stream = self.socket.makefile("rb")

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def is_closed_by_server(self) -> bool:
        """It waits for that, or for a byte."""
        try:
            return self.stream.read(1) == b""
        except ConnectionResetError:
            return True

    def read_frame(self) -> bytes:
        if len(size := self.stream.read(4)) < 4:
            raise EOFError
        return self.stream.read(*struct.unpack("!I", size))

    def log_in(self, password: str, user: str = "ann", mechanism: bytes = b"PLAIN") -> None:
        self.socket.sendall(b"\1" + frame(mechanism) + b"\2" + frame(f"\0{user}\0{password}".encode()))
        status, reason = self.stream.read(1), self.read_frame()
        if status != b"\5":
            self.close()
            raise Refused(reason.decode())

    def read_reply(self) -> dict[int, Any]:
        kind, _, _, body = read_message(io.BytesIO(self.read_frame()), False)
        if kind != REPLY:
            raise NotImplementedError(body[1])
        if (status := body[0][1])[1] != 0:
            raise Failed(status[3], status[5])
        return body[0]

    def send(self, method: str, request: dict[int, Any]) -> None:
        self.socket.sendall(message(CALL, method, 1, {1: request}, True))

    def call(self, method: str, request: dict[int, Any]) -> dict[int, Any]:
        self.send(method, request)
        return self.read_reply()


def rows_of(row_set: dict[int, Any]) -> list[Row]:
    columns = []
    for column in row_set[3]:
        [values] = column.values()
        nulls = int.from_bytes(values[2].encode(errors="surrogateescape"), "little")
        columns.append([None if nulls >> row & 1 else value for row,
                        value in enumerate(values[1])] if nulls else values[1])
    return list(zip(*columns))


class Client(Connection):
    """With one session."""

    def __init__(self, port: int, password: str = PASSWORD, user: str = "ann",
                 configuration: dict[str, str] | None = None,
                 tls: ssl.SSLContext | None = None) -> None:
        super().__init__(port, tls)
        self.log_in(password, user)
        try:
            self.session = self.call("OpenSession", {1: 9, 4: Map(configuration or {})})[3]
        except Failed:
            self.close()
            raise

    def start(self, sql: str, in_background: bool = True, timeout: int = 0, **overlay: str) -> dict[int, Any]:
        request = {1: self.session, 2: sql, 3: Map(overlay), 4: in_background, 5: Long(timeout)}
        return self.call("ExecuteStatement", request)[2]

    def status(self, operation: dict[int, Any]) -> dict[int, Any]:
        return self.call("GetOperationStatus", {1: operation})

    def wait(self, operation: dict[int, Any]) -> dict[int, Any]:
        while (status := self.status(operation))[2] == RUNNING:
            pass
        return status

    def fetch(self, operation: dict[int, Any], count: int = 10_000, orientation: int = NEXT,
              of_log: bool = False) -> list[Row]:
        return rows_of(self.call("FetchResults", {1: operation, 2: orientation, 3: Long(count), 4: Short(of_log)})[3])

    def columns(self, operation: dict[int, Any]) -> list[Row]:
        """The name, the number of the type, and any precision, scale or length."""
        described = []
        for column in self.call("GetResultSetMetadata", {1: operation})[2][1]:
            entry = column[2][1][0][1]
            described.append((column[1], entry[1], *(each[1] for each in entry.get(2, {1: {}})[1].values())))
        return described

    def drain(self, operation: dict[int, Any]) -> list[Row]:
        rows = []
        while more := self.fetch(operation):
            rows += more
        self.call("CloseOperation", {1: operation})
        return rows

    def rows(self, sql: str, **overlay: Any) -> list[Row]:
        return self.drain(self.start(sql, False, **overlay))

    def ask(self, method: str, *patterns: Any) -> list[Row]:
        """The patterns start with the schema's."""
        return self.drain(self.call(method, {1: self.session, **dict(enumerate(patterns, 3))})[2])
