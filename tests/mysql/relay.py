"""What stands in for a server's address on the loopback, and records every byte that a client sends there."""

import contextlib
import select
import socket
import struct
import threading
import time
from collections.abc import Callable

from server import PATIENCE_SECONDS

OFFERS_TLS = 0x800


def packet(sequence: int, body: bytes) -> bytes:
    return len(body).to_bytes(3, "little") + bytes([sequence]) + body


def greeting(plugin: bytes, more_capabilities: int = 0) -> bytes:
    """As MySQL 8 opens a session."""
    long_password, protocol_41, secure_connection, plugin_auth = 0x1, 0x200, 0x8000, 0x80000
    capabilities = long_password | protocol_41 | secure_connection | plugin_auth | more_capabilities
    return packet(0, b"\x0a8.4.0\0" + struct.pack("<I", 1) + b"saltsalt\0"
                  + struct.pack("<HBHHB", capabilities & 0xFFFF, 45, 2, capabilities >> 16, 21) + bytes(10)
                  + b"saltsaltsalt\0" + plugin + b"\0")


class Listener:
    """Hands each connection to `serve`, one at a time. `sent` is whole once the `with` block has ended."""

    def __init__(self, serve: Callable[["Listener", socket.socket], None], host: str = "127.0.0.1") -> None:
        self.socket = socket.create_server((host, 0))
        self.address = f"{host}:{self.socket.getsockname()[1]}"
        self.sent = b""
        self.connections = 0
        self.has_ended = threading.Event()
        self.thread = threading.Thread(target=self.accept, args=[serve])

    def __enter__(self) -> "Listener":
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.has_ended.set()
        self.socket.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.socket.close()

    def accept(self, serve: Callable[["Listener", socket.socket], None]) -> None:
        with contextlib.suppress(OSError):
            while True:
                client = self.socket.accept()[0]
                self.connections += 1
                client.settimeout(PATIENCE_SECONDS)
                with client, contextlib.suppress(ConnectionError):
                    serve(self, client)

    def receive(self, client: socket.socket) -> bytes:
        data = client.recv(65536)
        self.sent += data
        return data


def relay(port: int, host: str = "127.0.0.1", stalls_after: int | None = None) -> Listener:
    """Passes everything on, to and from the server at that port, or until it has been sent that many bytes."""
    def serve(listener: Listener, client: socket.socket) -> None:
        with socket.create_connection(("127.0.0.1", port)) as server:
            while stalls_after is None or len(listener.sent) < stalls_after:
                source = select.select([client, server], [], [])[0][0]
                data = listener.receive(client) if source is client else server.recv(65536)
                if not data:
                    return
                (server if source is client else client).sendall(data)
            listener.has_ended.wait()
    return Listener(serve, host)


def mock(opening: bytes, *replies: bytes) -> Listener:
    """Sends the opening in small pieces, and a reply to each message. An empty reply is silence until the end."""
    def serve(listener: Listener, client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(opening), 3):
            client.sendall(opening[start:start + 3])
            time.sleep(0.002)
        for reply in replies:
            listener.receive(client)
            client.sendall(reply)
            while not reply and listener.receive(client):
                pass
        listener.receive(client)
    return Listener(serve)
