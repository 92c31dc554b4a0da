"""A Spark of its own for a test, since one with Hive support cannot share the JVM of the others."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

LOOPBACK = "127.0.0.1"
SETTINGS = {
    "spark.driver.host": LOOPBACK,
    "spark.driver.bindAddress": LOOPBACK,
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.log.level": "OFF",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.ui.enabled": "false",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    # Osmia changes the tables between Spark's statements.
    "spark.sql.filesourceTableRelationCacheSize": "0",
    "spark.sql.hive.filesourcePartitionFileCacheSize": "0",
}


class SparkShell:
    def __init__(self, conf: Path, user: str, folder: Path) -> None:
        environment = os.environ | {"HADOOP_CONF_DIR": str(conf), "HADOOP_USER_NAME": user, "SPARK_LOCAL_IP": LOOPBACK,
                                    "TZ": "UTC", "LC_ALL": "C.UTF-8"}
        self.log = folder / "spark.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([sys.executable, Path(__file__).resolve()], cwd=folder, env=environment,
                                            text=True,
                                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)

    def rows(self, script: str) -> list[str]:
        """As spark-sql prints them, but with spaces between the cells. Statements end at `;` and a line end."""
        print(json.dumps(script), file=self.process.stdin, flush=True)
        line = next((line for line in self.process.stdout or () if line.startswith('{"')), "")
        answer = json.loads(line) if line else {"error": self.log.read_text()[-3000:]}
        if "error" in answer:
            raise AssertionError(f"Spark has failed: {answer['error']}")
        return [" ".join(cell.strip() for cell in row.split("\t")).strip() for row in answer["rows"]]

    def __enter__(self) -> SparkShell:
        return self

    def __exit__(self, *exception: Any) -> None:
        self.process.communicate()


def serve() -> None:
    from pyspark.sql import SparkSession

    spark = SparkSession.builder.master("local[1]").config(map=SETTINGS).enableHiveSupport().getOrCreate()
    to_lines = spark._jvm.org.apache.spark.sql.execution.HiveResult.hiveResultString
    for line in sys.stdin:
        rows = []
        try:
            for sql in json.loads(line).split(";\n"):
                rows += to_lines(spark.sql(sql)._jdf.queryExecution().executedPlan()).mkString("\n").splitlines()
            print(json.dumps({"rows": rows}), flush=True)
        except Exception as error:
            print(json.dumps({"error": f"{sql}: {str(error)[:2000]}"}), flush=True)


if __name__ == "__main__":
    serve()
