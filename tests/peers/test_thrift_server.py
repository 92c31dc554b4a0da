"""Drives `osmia serve` and Spark's Thrift server with beeline, Hive's JDBC driver and PyHive, and compares."""

import difflib
import os
import runpy
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pyspark
from cluster import JAVA, PATIENCE_SECONDS, Server, free_ports
from spark_shell import LOOPBACK, SETTINGS

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests/server"))
import hive_client  # noqa: E402

OSMIA = ROOT / "build/osmia"
SPARK_HOME = Path(pyspark.__file__).parent
PYHIVE = Path(f"{os.environ.get('OSMIA_PEERS', Path.home() / 'peers')}-pyhive")
PASSWORD = "dummy"
ENVIRONMENT = {"TZ": "UTC", "LC_ALL": "C.UTF-8", "SPARK_HOME": str(SPARK_HOME), "SPARK_LOCAL_IP": LOOPBACK}

SET_UP = [
    "CREATE DATABASE shop",
    """CREATE TABLE shop.declared (b BOOLEAN, tiny TINYINT, small SMALLINT, i INT COMMENT 'a count', big BIGINT,
       f FLOAT, d DOUBLE, price DECIMAL(10, 2), huge DECIMAL(30, 1), s STRING, c CHAR(3), v VARCHAR(5),
       bytes BINARY, day DATE,
       at TIMESTAMP, wall TIMESTAMP_NTZ, list ARRAY<INT>, pairs MAP<STRING, INT>, fixed STRUCT<x: INT, y: BIGINT>,
       loose STRUCT<x: STRING>, seconds INTERVAL DAY TO SECOND, years INTERVAL YEAR, p STRING)
       USING parquet PARTITIONED BY (p) COMMENT 'every type'""",
    "INSERT INTO shop.declared (c, v, p) VALUES ('a', 'b', 'c')",
    """CREATE VIEW shop.every_type AS SELECT id, n % 2 = 0 AS b, tinyint(-n) AS tiny, smallint(n * 999) AS small,
       int(-n) AS i,
       float(n / 10) AS f, n / 7 * pow(10, n * 9 - 90) AS d, cast(n - 3.25 AS DECIMAL(9, 2)) AS price,
       cast(n * -1e25BD AS DECIMAL(30, 1)) AS huge, cast(n * 1e-9BD AS DECIMAL(20, 10)) AS speck,
       concat('城 "', n, '",\t') AS s, unhex(concat('00ff', hex(n + 16))) AS bytes,
       date_add(DATE '1900-02-27', int(n * 9000)) AS day,
       TIMESTAMP '1969-12-31 23:59:59.5Z' + make_dt_interval(n * 999) AS at,
       TIMESTAMP_NTZ '2024-03-10 02:30:00' + make_dt_interval(0, 0, 0, n / 8) AS wall,
       make_ym_interval(0, int(5 - n)) AS months,
       make_dt_interval(n - 5, 0, 0, n * -1.5) AS seconds, if(n IS NULL, NULL, array(string(n), NULL)) AS list,
       if(n IS NULL, NULL, map('n', n, 'a', NULL)) AS pairs,
       if(n IS NULL, NULL, named_struct('day', array(DATE '2024-01-01'), 'm', map(n, array(1.50)), 'f', 0.1F)) AS deep
       FROM (SELECT id, if(id % 9 = 8, NULL, id) AS n FROM range(20))""",
]
QUERIES = [
    "SELECT * FROM shop.every_type ORDER BY id",
    "SELECT * FROM shop.declared",
    "SELECT * FROM shop.every_type WHERE id < 0",
    """SELECT NULL AS nothing, float('nan') AS nan, double('-inf') AS low, 3.4e38F AS high, '' AS empty,
       make_interval(1, 2, 3, 4, 5, 6, 7) AS mixed, string(X'41FF') AS broken, array(X'41') AS list""",
    "USE shop",
    "SET nothing",
    "SELECT * FROM nothing",
    "SELECT nothing",
    "SELEKT 1",
    "SELECT raise_error('no')",
]


class SparkThriftServer(Server):
    def __init__(self) -> None:
        super().__init__()
        [self.port] = free_ports(1)
        settings = SETTINGS | {"spark.sql.ansi.enabled": "false", "spark.sql.codegen.wholeStage": "true"}
        self.environment |= ENVIRONMENT
        self.command = [SPARK_HOME / "bin/spark-submit", "--master", "local[2]",
                        *(word for key, value in settings.items() for word in ("--conf", f"{key}={value}")),
                        "--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal",
                        "--hiveconf", f"hive.server2.thrift.bind.host={LOOPBACK}",
                        "--hiveconf", f"hive.server2.thrift.port={self.port}"]

    def is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0


def run(*command: str | Path, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, env=os.environ | ENVIRONMENT, capture_output=True, timeout=PATIENCE_SECONDS)
    if done.returncode != 0:
        raise AssertionError((done.stdout + done.stderr).decode(errors="replace")[-3000:])
    return done.stdout.decode(errors="replace")


def beeline(url: str, folder: Path, *arguments: str) -> str:
    return run(*JAVA, f"-Duser.home={folder}", "-cp", SPARK_HOME / "jars/*", "org.apache.hive.beeline.BeeLine", "-u",
               url,
               "-n", "ann", "-p", PASSWORD, *arguments, cwd=folder)


class BesideSpark(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        osmia = cls.enterClassContext(hive_client.Server(OSMIA, cls.folder, password=PASSWORD))
        cls.ports = [osmia.port, cls.enterClassContext(SparkThriftServer()).port]
        for port in cls.ports:
            client = hive_client.Client(port, PASSWORD)
            for sql in SET_UP:
                client.start(sql, False)
            client.close()

    def compare(self, client, *expected: str) -> None:
        ours, sparks = (client(port) for port in self.ports)
        self.assertTrue(ours == sparks, "\n".join(difflib.unified_diff(sparks.splitlines(), ours.splitlines(), n=1)))
        for text in expected:
            self.assertIn(text, ours)

    def test_beeline(self) -> None:
        lines = [*(" ".join(sql.split()) for sql in QUERIES[:4]), "SELECT '${day}' AS day", "!columns declared"]
        statements = [word for line in lines for word in ("-e", line)]
        self.compare(lambda port: beeline(f"jdbc:hive2://{LOOPBACK}:{port}/shop#day=monday", self.folder, *statements),
                     "| 1.90E-8 ", "| monday ", "| DECIMAL(10,2) ")

    def test_jdbc(self) -> None:
        self.compare(lambda port: run(*JAVA, "-cp", SPARK_HOME / "jars/*", HERE / "JdbcProbe.java",
                                      f"jdbc:hive2://{LOOPBACK}:{port}/default", PASSWORD, *QUERIES, cwd=self.folder),
                     "BigDecimal:-3.25", "fails with 42P01", "function array_max", "stopped by SQLTimeoutException")

    def test_pyhive(self) -> None:
        self.compare(lambda port: run(PYHIVE / "bin/python", HERE / "pyhive_probe.py", str(port), PASSWORD, *QUERIES,
                                      cwd=self.folder), "Decimal('-3.25')", "fails with 42601", "it's")


class Alone(unittest.TestCase):
    def test_beeline_over_tls_calls_the_owners_jar(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext",
            f"subjectAltName=IP:{LOOPBACK}", "-keyout", "key.pem", "-out", "cert.pem", cwd=folder)
        run("keytool", "-importcert", "-noprompt", "-file", "cert.pem", "-keystore", "trust.jks", "-storetype", "JKS",
            "-storepass", "dummydummy", cwd=folder)
        build_jar = runpy.run_path(str(ROOT / "examples/java/build_jar.py"))["build_jar"]
        build_jar([ROOT / "examples/java"], SPARK_HOME / "jars", folder / "own.jar")
        run(OSMIA, "-w", "warehouse", "-e", "CREATE FUNCTION up AS 'udf.Up' USING JAR 'own.jar'", cwd=folder)
        server = self.enterContext(hive_client.Server(OSMIA, folder, "--tls-cert", "cert.pem", "--tls-key", "key.pem",
                                                      password=PASSWORD, environment=ENVIRONMENT))
        url = f"{server.url};sslTrustStore=trust.jks;trustStorePassword=dummydummy"
        printed = beeline(url, folder, "--outputformat=csv2", "-e", "SELECT up('a') AS up")
        self.assertEqual(printed.split()[-2:], ["up", "A"])


if __name__ == "__main__":
    unittest.main()
