"""The command line of osmia-spark."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import textwrap
import warnings
from contextlib import closing
from itertools import islice
from pathlib import Path

from .._native import Error, hide_passwords
from .script import Statement, read_script, split_script


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("it must be written as KEY=VALUE")
    return key, value


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("osmia-spark", description="Runs an Osmia script on a Spark 4 cluster.",
                                     allow_abbrev=False)
    add = parser.add_argument
    add("--master", required=True, metavar="URL", help="as spark-submit takes it")
    add("-e", dest="scripts", action="append", type=lambda sql: (sql, None), metavar="SQL")
    add("-f", "-i", dest="scripts", action="append", type=lambda path: (None, path), metavar="FILE",
        help="run in the order given")
    add("-w", "--warehouse", default="", metavar="DIR", help="where Spark keeps tables; every executor must reach it")
    add("-d", "--hivevar", action="append", default=[], type=_key_and_value, metavar="K=V", help="a variable")
    add("--conf", "--hiveconf", action="append", default=[], type=_key_and_value, metavar="K=V", help="a setting")
    arguments = parser.parse_args()
    if not arguments.scripts:
        parser.error("give a script with -f FILE or -e SQL")
    return arguments


def _report(heading: str, statement: Statement, reason: str) -> None:
    start = textwrap.shorten(hide_passwords(statement.sql), 70)
    print(f"Error: {heading} at {statement.place}: {start}", file=sys.stderr)
    print(textwrap.indent(hide_passwords(reason), "  "), file=sys.stderr)


def _run(arguments: argparse.Namespace, scratch: Path) -> bool:
    try:
        from .cluster import SPARK_ERRORS, Cluster, describe_failure
        from .job import Job, connect_with
    except ImportError as error:
        raise Error(f"{error}; osmia-spark needs pyspark 4.1 or later, with pyarrow and pandas") from None

    settings = dict(arguments.conf) | {f"hivevar:{key}": value for key, value in arguments.hivevar}
    osmia = connect_with(settings)
    statements = [statement for sql, path in arguments.scripts
                  for statement in (split_script(sql, "-e") if path is None else read_script(path, osmia))]
    if folders := osmia.setting("osmia.hadoop.conf"):
        os.environ["HADOOP_CONF_DIR"] = folders.replace(",", os.pathsep)
    try:
        cluster = Cluster(arguments.master, arguments.warehouse, dict(arguments.conf), scratch,
                          osmia.setting("hive.metastore.uris") or "")
    except SPARK_ERRORS as error:
        raise Error(f"Spark did not start: {describe_failure(error)}") from None
    with closing(cluster):
        with closing(Job(cluster, settings, is_rehearsal=True)) as rehearsal:
            refusals = list(rehearsal.run(statements))
        for statement, reason in refusals:
            _report("Spark cannot run the statement", statement, reason)
        if refusals:
            return False
        with closing(Job(cluster, settings, is_rehearsal=False)) as job:
            for statement, reason in islice(job.run(statements), 1):
                _report("the statement failed", statement, reason)
                return False
    return True


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def main() -> int:
    warnings.showwarning = _show_warning
    try:
        with tempfile.TemporaryDirectory(prefix="osmia-spark-") as scratch:
            return 0 if _run(_parse_arguments(), Path(scratch)) else 1
    except (Error, OSError) as error:
        print(f"Error: {hide_passwords(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
