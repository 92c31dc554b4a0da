"""Real servers on 127.0.0.1, each a context manager: MinIO, Hadoop's NameNode and DataNode, and Hive's Metastore."""

from __future__ import annotations

import itertools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, TypeVar
from xml.sax.saxutils import escape

import pyspark

sys.path.append(str(Path(__file__).resolve().parents[1] / "stores"))
from clients import ACCESS_KEY, LOOPBACK, SECRET_KEY, Bucket, HdfsFolder, send  # noqa: E402

# ./dev installs them beside the other peers.
SERVERS = Path(f"{os.environ.get('OSMIA_PEERS', Path.home() / 'peers')}-servers")
PATIENCE_SECONDS = 600
# These JVMs live too briefly for the optimising compiler to pay.
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"]
NAMES = (f"test-{number}" for number in itertools.count())

ServerKind = TypeVar("ServerKind", bound="Server")


def free_ports(count: int) -> list[int]:
    probes = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


def write_site_file(path: Path, settings: dict[str, str]) -> None:
    properties = (f"  <property><name>{key}</name><value>{escape(value)}</value></property>\n"
                  for key, value in settings.items())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{''.join(properties)}</configuration>\n")


class Server:
    """A process with a folder of its own. After kill(), start() brings it back with the same ports and files."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="osmia-server-"))
        self.command: list[str] = []
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C.UTF-8"}

    def is_ready(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "log"
        with log.open("w") as output:
            self.process = subprocess.Popen(self.command, cwd=self.folder, env=self.environment,
                                            stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.is_ready():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"{type(self).__name__} has not started:\n{log.read_text()[-4000:]}")
            time.sleep(0.1)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self: ServerKind) -> ServerKind:
        self.start()
        return self

    def __exit__(self, *exception: Any) -> None:
        self.kill()
        shutil.rmtree(self.folder)


class Minio(Server):
    def __init__(self) -> None:
        super().__init__()
        (self.port,) = free_ports(1)
        self.command = [str(SERVERS / "bin/minio"), "server", "data", "--quiet", "--address", f"{LOOPBACK}:{self.port}"]
        self.environment |= {"MINIO_UPDATE": "off", "MINIO_BROWSER": "off", "MINIO_ROOT_USER": ACCESS_KEY,
                             "MINIO_ROOT_PASSWORD": SECRET_KEY}

    def is_ready(self) -> bool:
        try:
            return send(self.port, "GET", "/minio/health/cluster")[0].status == 200
        except OSError:
            return False

    def new_bucket(self) -> Bucket:
        return Bucket(self.port, next(NAMES))


class Hdfs(Server):
    """`settings` is what a client needs, be it Osmia or Spark; the folder `conf` holds the same as Hadoop's files."""

    USER = "etl"

    def __init__(self) -> None:
        super().__init__()
        rpc, self.port, *data_ports = free_ports(5)
        self.authority = f"{LOOPBACK}:{rpc}"
        self.url = f"hdfs://{self.authority}"
        self.settings = {"fs.defaultFS": self.url, "dfs.namenode.http-address": f"{LOOPBACK}:{self.port}",
                         "dfs.replication": "1"}
        self.conf = self.folder / "conf"
        write_site_file(self.conf / "core-site.xml", self.settings)

        own = self.settings | {
            "hadoop.tmp.dir": str(self.folder / "data"), "dfs.datanode.hostname": LOOPBACK, "dfs.blocksize": "4m",
            "dfs.namenode.safemode.extension": "0", "dfs.heartbeat.interval": "1"}
        for name, port in zip(("address", "http.address", "ipc.address"), data_ports):
            own[f"dfs.datanode.{name}"] = f"{LOOPBACK}:{port}"
        write_site_file(self.folder / "classes/hdfs-site.xml", own)
        for page in ("hdfs", "datanode", "static"):
            (self.folder / "classes/webapps" / page).mkdir(parents=True)
        self.command = [*JAVA, "-cp", ":".join(map(str, [self.folder / "classes", *self.jars()])),
                        str(Path(__file__).with_name("LoopbackHdfs.java").resolve()), "ready"]
        self.environment["HADOOP_USER_NAME"] = self.USER  # Who is thus the superuser.

    @staticmethod
    def jars() -> list[Path]:
        """Spark 2.4 is the last to hold Hadoop's servers. It has Jersey 2 where they need Jersey 1."""
        of_spark = [jar for jar in (SERVERS / "pyspark/jars").glob("*.jar")
                    if not jar.name.startswith(("jersey", "javax.ws.rs", "spark", "hive", "scala"))]
        of_debian = ["jersey1-core", "jersey1-server", "jersey1-servlet", "jsr311-api", "asm"]
        return sorted(of_spark) + [Path(f"/usr/share/java/{name}.jar") for name in of_debian]

    def start(self) -> None:
        (self.folder / "ready").unlink(missing_ok=True)
        super().start()

    def is_ready(self) -> bool:
        return (self.folder / "ready").exists()

    def new_folder(self) -> HdfsFolder:
        return HdfsFolder(self.port, self.authority, next(NAMES), self.USER)


class Metastore(Server):
    """Hive 2.3's, from Spark's jars, with its warehouse in HDFS. The folder `conf` describes both to a client."""

    def __init__(self, hdfs: Hdfs) -> None:
        super().__init__()
        (self.port,) = free_ports(1)
        shared = {"hive.metastore.warehouse.dir": f"{hdfs.url}/warehouse"}
        self.conf = self.folder / "conf"
        write_site_file(self.conf / "hive-site.xml",
                        shared | {"hive.metastore.uris": f"thrift://{LOOPBACK}:{self.port}"})
        write_site_file(self.folder / "classes/hive-site.xml", shared | {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll": "true", "datanucleus.connectionPoolingType": "DBCP",
            "hive.metastore.schema.verification": "false"})
        for folder in (self.conf, self.folder / "classes"):
            shutil.copy(hdfs.conf / "core-site.xml", folder)
        jars = Path(pyspark.__file__).with_name("jars")
        self.command = [*JAVA, "-cp", f"{self.folder}/classes:{jars}/*",
                        str(Path(__file__).with_name("LoopbackMetastore.java").resolve()), str(self.port), "ready"]
        self.environment["HADOOP_USER_NAME"] = hdfs.USER

    def is_ready(self) -> bool:
        return (self.folder / "ready").exists()
