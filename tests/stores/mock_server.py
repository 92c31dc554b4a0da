"""An HTTP server on 127.0.0.1 that records its requests, and fails on demand."""

import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from clients import LOOPBACK


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes
    client_port: int

    @property
    def path(self) -> str:
        return unquote(self.target.partition("?")[0])

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], True))


@dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    is_cut: bool = False  # The connection ends in the middle of the body.


HANG_UP = Response(0)
# Gives the response to send, or None to let the server answer.
Fault = Callable[[Request], Response | None]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "MockServer"

    def log_message(self, *arguments: Any) -> None:
        pass

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def serve(self) -> None:
        request = Request(self.command, self.path, {name.lower(): value for name, value in self.headers.items()},
                          self.read_body(), self.client_address[1])
        self.server.requests.append(request)
        response = self.server.fault(request) or self.server.answer(request)
        self.close_connection = response is HANG_UP or response.is_cut
        if response is HANG_UP:
            return
        self.send_response(response.status)
        for name, value in ({"Content-Length": str(len(response.body))} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body[:len(response.body) // 2] if response.is_cut else response.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve


class MockServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer: Callable[[Request], Response], tls: ssl.SSLContext | None = None) -> None:
        super().__init__((LOOPBACK, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.answer = answer
        self.fault: Fault = lambda request: None
        self.requests: list[Request] = []
        self.port = self.server_address[1]
        self.address = f"{LOOPBACK}:{self.port}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self) -> None:
        """Without the look-up of its own name."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client that hangs up, or refuses the certificate, is what many tests expect."""
        with suppress(OSError, ValueError):
            raise

    def __exit__(self, *exception: Any) -> None:
        self.shutdown()
        self.server_close()


def refusing_socket() -> socket.socket:
    """Holds a port on which nothing listens."""
    held = socket.socket()
    held.bind((LOOPBACK, 0))
    return held
