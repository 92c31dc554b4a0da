"""The Spark session, set to give Osmia's answers, and what is sent to its executors."""

from __future__ import annotations

import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.functions import arrow_udf
from pyspark.sql.pandas.types import from_arrow_type

from .. import Error
from .native_call import NativeCall
from .script import quote_string

SETTINGS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.storeAssignmentPolicy": "LEGACY",
    "spark.sql.legacy.timeParserPolicy": "LEGACY",
    "spark.sql.sources.partitionOverwriteMode": "dynamic",
    "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
    # Scripts open with tuning that a running application can only ignore.
    "spark.sql.legacy.setCommandRejectsSparkCoreConfs": "false",
    # Shipped files belong to the application, not to one SQL session.
    "spark.sql.artifact.isolation.enabled": "false",
    "spark.log.level": "OFF",
    "spark.ui.showConsoleProgress": "false",
}
SPARK_ERRORS = (PySparkException, Py4JJavaError)


def describe_failure(error: Exception) -> str:
    """Without the stack of the JVM or of a Python worker."""
    text = error.java_exception.toString() if isinstance(error, Py4JJavaError) else str(error)
    return re.split(rf"{re.escape(Error.__module__)}\.\w+: ", text)[-1].split("\n\tat ")[0].strip()


def items_of(collection: Any) -> list[Any]:
    """Of one of Scala's, or of an Option."""
    items, iterator = [], collection.iterator()
    while iterator.hasNext():
        items.append(iterator.next())
    return items


class Cluster:
    def __init__(self, master: str, warehouse: str, settings: dict[str, str], scratch: Path, metastore: str) -> None:
        """`metastore` is the value of hive.metastore.uris, which may be empty."""
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        # pyspark would log each failure as JSON, beside the error that is reported.
        logging.disable()
        is_remote = bool(urlsplit(warehouse).scheme)
        folder = scratch if is_remote else Path(warehouse or scratch).absolute()
        places = {
            "spark.sql.warehouse.dir": warehouse if is_remote else str(folder / "tables"),
            # Where no metastore is configured, Hive keeps one in Derby's home.
            "spark.driver.defaultJavaOptions": f'"-Dderby.system.home={folder}"',
        }
        if metastore:
            places = {"spark.hadoop.hive.metastore.uris": metastore}
        self.has_metastore = bool(metastore)
        # Empty if the tables end with the run. Else where the files that LOAD DATA takes are kept.
        self.loaded_files = warehouse and (f"{warehouse}/_loaded" if is_remote else f"file:{folder}/loaded")
        builder = SparkSession.builder.master(master).appName("osmia-spark").enableHiveSupport()
        self._spark = builder.config(map={**SETTINGS, **places, **settings}).getOrCreate()
        self._scratch = scratch
        self.has_own_file_system = not self._spark._jsc.hadoopConfiguration().get("fs.defaultFS").startswith("file:")
        self._shipped: dict[str, str] = {}
        self._fetched: dict[tuple[str, str, str], Path] = {}
        self._udfs: dict[NativeCall, str] = {}
        self._classes: dict[str, str] = {}
        self._java = self._spark._jvm.org.apache.spark.sql
        built_in = getattr(self._java.catalyst.analysis, "FunctionRegistry").builtin().listFunction()
        self.function_names = set(built_in.mkString("\n").lower().split("\n"))
        package = Path(__file__).parents[1]
        sources = shutil.copytree(package, scratch / "osmia", ignore=shutil.ignore_patterns("*.so", "__pycache__"))
        self._spark.sparkContext.addPyFile(shutil.make_archive(str(sources), "zip", scratch, sources.name))

    def close(self) -> None:
        """The JVM ends when its input does."""
        jvm = self._spark.sparkContext._gateway.proc
        self._spark.stop()
        if jvm is not None:
            jvm.stdin.close()
            jvm.wait()

    def ship(self, path: str) -> str:
        """Sends a file or folder to every executor, and returns the name that it has there."""
        if path not in self._shipped:
            name = f"{len(self._shipped)}-{Path(path).name}"
            if Path(path).is_dir():
                archive = shutil.make_archive(str(self._scratch / name), "zip", path)
                self._spark.sparkContext.addArchive(f"{Path(archive).as_uri()}#{name}")
            else:
                self._spark.sparkContext.addFile(str(shutil.copy(path, self._scratch / name)))
            self._shipped[path] = name
        return self._shipped[path]

    def ship_library(self, path: Path) -> str:
        """The same for libosmia.so. The libraries of its bundle must lie beside it, under their own names."""
        if str(path) not in self._shipped:
            for bundled in (*path.parent.glob("*-osmia.so*"), *path.parent.glob("osmia/*-osmia.so*")):
                self._spark.sparkContext.addFile(str(bundled))
        return self.ship(str(path))

    def fetch(self, kind: str, uri: str, name: str) -> Path | None:
        """The driver's copy of a JAR, FILE or ARCHIVE, if that exists. A folder of classes becomes a jar."""
        if (kind, uri, name) not in self._fetched:
            hadoop_path = self._spark._jvm.org.apache.hadoop.fs.Path
            files = hadoop_path(uri).getFileSystem(self._spark._jsc.hadoopConfiguration())
            if not files.exists(hadoop_path(uri)):
                return None
            if name in ("", ".", ".."):
                raise Error(f"`{uri}` gives no name to a file")
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            # Spark knows a jar by its name alone, and loads none whose name a URI must escape. It knows an archive's
            # format by the ending of its own name.
            plain = f"{len(self._fetched)}-" + re.sub(r"[^A-Za-z0-9._-]", "_", Path(uri).name)
            copy = folder / {"JAR": plain, "FILE": name, "ARCHIVE": f"{name}/{plain}"}[kind]
            files.copyToLocalFile(False, hadoop_path(uri), hadoop_path(f"file:{copy}"), True)
            if kind == "JAR" and copy.is_dir():
                copy = Path(shutil.make_archive(str(copy), "zip", copy))
            self._fetched[kind, uri, name] = copy
        return self._fetched[kind, uri, name]

    def add_resource(self, kind: str, copy: Path) -> None:
        """Takes what fetch() has given."""
        if kind == "JAR":
            self._spark.sql(f"ADD JAR {quote_string(copy.as_uri())}")
        elif kind == "FILE":
            self._spark.sparkContext.addFile(copy.as_uri(), recursive=True)
        else:
            self._spark.sparkContext.addArchive(f"{copy.as_uri()}#{quote(copy.parent.name)}")

    def declare_class(self, class_name: str, is_rehearsal: bool) -> str:
        """Returns a name for Hive's function of that class, which can clash with none of Spark's or the script's."""
        name = self._classes.setdefault(class_name, f"osmia_java_{len(self._classes)}")
        if not is_rehearsal:
            self._spark.sql(f"CREATE OR REPLACE TEMPORARY FUNCTION {name} AS {quote_string(class_name)}")
        return name

    def register(self, function: str, call: NativeCall) -> str:
        """Equal calls share a UDF, so that Spark sees a selected one as the one that it groups by."""
        if call not in self._udfs:
            self._udfs[call] = f"osmia_{len(self._udfs)}_{function}"
            udf = arrow_udf(lambda *columns: call.run(*columns), from_arrow_type(call.result_type))
            self._spark.udf.register(self._udfs[call], udf)
        return self._udfs[call]

    def offer(self, name: str, rows: pa.Table) -> None:
        self._spark.createDataFrame(rows).createOrReplaceTempView(name)

    def check(self, sql: str) -> None:
        self._spark._jsparkSession.sessionState().sqlParser().parsePlan(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return [tuple(row) for row in self._spark.sql(sql).collect()]

    def plan_nodes(self, sql: str) -> Iterator[Any]:
        """Those of the optimised plan, with its views and subqueries. The statement is not run."""
        state = self._spark._jsparkSession.sessionState()
        without_running = self._java.execution.CommandExecutionMode.SKIP()
        pending = [state.executePlan(state.sqlParser().parsePlan(sql), without_running).optimizedPlan()]
        while pending:
            yield (node := pending.pop())
            pending += items_of(node.children())
            # Spark optimises the query of a CREATE TABLE AS only as it runs.
            is_create = node.nodeName().endswith("AsSelectCommand")
            pending += [state.optimizer().execute(inner) if is_create else inner
                        for inner in items_of(node.innerChildren())]

    def run(self, sql: str) -> tuple[list[str], str]:
        """The names of the columns, and the lines that spark-sql prints."""
        frame = self._spark.sql(sql)
        lines = self._java.execution.HiveResult.hiveResultString(frame._jdf.queryExecution().executedPlan())
        return frame.columns, lines.mkString("", "\n", "\n") if lines.nonEmpty() else ""
