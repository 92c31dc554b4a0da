#!/usr/bin/env python3
"""Times a scan of Parquet in a MinIO on 127.0.0.1, with and without a delay before every request."""

from __future__ import annotations

import argparse
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/peers"))
from cluster import Minio  # noqa: E402
from clients import LOOPBACK  # noqa: E402

# Random numbers and digests hardly compress, so a row takes about this much.
BYTES_PER_ROW = 53
ROWS = """SELECT id, xxhash64(id) AS n, xxhash64(id, 1) / 1e9 AS x, md5(cast(id AS STRING)) AS s,
                 concat('city ', pmod(hash(id), 300)) AS city FROM range({}, {})"""
SCAN = "SELECT count(*), sum(id), max(n), max(x), max(s), max(city) FROM parquet.`{}`"


class DelayingProxy:
    """Passes requests without a body to a port on 127.0.0.1, each after a delay, and counts them."""

    def __init__(self, port: int, delay: float) -> None:
        self.target, self.delay = port, delay
        self.listener = socket.create_server((LOOPBACK, 0), backlog=256)
        self.url = f"http://{LOOPBACK}:{self.listener.getsockname()[1]}"
        self.lock = threading.Lock()
        self.requests = self.bytes = self.waiting = self.most_waiting = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        while True:
            client, server = self.listener.accept()[0], socket.create_connection((LOOPBACK, self.target))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.pass_requests, args=(client, server), daemon=True).start()
            threading.Thread(target=self.pass_responses, args=(server, client), daemon=True).start()

    def pass_requests(self, client: socket.socket, server: socket.socket) -> None:
        with suppress(OSError):
            while request := client.recv(1 << 16):
                with self.lock:
                    self.requests += 1
                    self.waiting += 1
                    self.most_waiting = max(self.most_waiting, self.waiting)
                time.sleep(self.delay)
                with self.lock:
                    self.waiting -= 1
                server.sendall(request)
            server.shutdown(socket.SHUT_RDWR)

    def pass_responses(self, server: socket.socket, client: socket.socket) -> None:
        """Through a pipe, so that the bytes stay in the kernel and cost the scan little processor time."""
        out_of_pipe, into_pipe = os.pipe()
        with suppress(OSError):
            while left := os.splice(server.fileno(), into_pipe, 1 << 20):  # type: ignore[attr-defined]
                with self.lock:
                    self.bytes += left
                while left:
                    left -= os.splice(out_of_pipe, client.fileno(), left)  # type: ignore[attr-defined]
        os.close(out_of_pipe)
        os.close(into_pipe)


def run(args: argparse.Namespace, settings: dict[str, str], script: str) -> str:
    options = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    command = [args.osmia, "-S", "--threads", str(args.threads), *options, "-e", script]
    return subprocess.check_output(command, text=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1024, help="the size of the table")
    parser.add_argument("--files", type=int, default=8, help="how many files hold it")
    parser.add_argument("--delay", type=float, default=20, help="in milliseconds")
    parser.add_argument("--runs", type=int, default=3, help="the best one counts")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--osmia", default=str(ROOT / "build/osmia"))
    args = parser.parse_args()

    with Minio() as minio:
        bucket = minio.new_bucket()
        rows = (args.megabytes << 20) // BYTES_PER_ROW // args.files
        run(args, bucket.settings, f"""SET osmia.threads=1;
            CREATE TABLE t (id BIGINT, n BIGINT, x DOUBLE, s STRING, city STRING)
            USING parquet LOCATION '{bucket.url}/t';
            {"".join(f"INSERT INTO t {ROWS.format(i * rows, (i + 1) * rows)};" for i in range(args.files))}""")
        proxies = [DelayingProxy(minio.port, delay / 1000) for delay in (0, args.delay)]
        seconds: list[list[float]] = [[], []]
        answers = set()
        for _ in range(args.runs):
            for proxy, times in zip(proxies, seconds):
                start = time.perf_counter()
                answers.add(run(args, bucket.settings | {"fs.s3a.endpoint": proxy.url}, SCAN.format(bucket.url + "/t")))
                times.append(time.perf_counter() - start)

    print("delay (ms)  seconds  requests  MB read  most delayed at once")
    for proxy, times in zip(proxies, seconds):
        print(f"{proxy.delay * 1000:10g} {min(times):8.3f} {proxy.requests // args.runs:9} "
              f"{proxy.bytes // args.runs >> 20:8} {proxy.most_waiting:21}")
    print(f"the delay makes the scan take {min(seconds[1]) / min(seconds[0]):.2f} times as long")
    if len(answers) > 1 or int(answers.pop().split()[0]) != rows * args.files:
        sys.exit("the answers are wrong")
    return 0


if __name__ == "__main__":
    sys.exit(main())
