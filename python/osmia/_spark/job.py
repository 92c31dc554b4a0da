"""One pass over a script, which sends each statement to Osmia, to Spark or to both."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator

from .. import Error, connect
from .cluster import SPARK_ERRORS, Cluster, describe_failure
from .functions import Functions
from .script import Statement, Tokens, expand_variables, quote_name, read_script, unquote
from .tables import Tables, split_quoted_names

DEEPEST_SOURCE = 32
CONDITION = r"(IF (NOT )?EXISTS )?"
LOADED_ROWS = "osmia_loaded_rows"


class Job:
    """A rehearsal does all that the real pass does, except that Spark only parses, and no data is read."""

    def __init__(self, cluster: Cluster, settings: dict[str, str], is_rehearsal: bool) -> None:
        self._cluster = cluster
        self._is_rehearsal = is_rehearsal
        self._osmia = connect()
        self._functions = Functions(self._osmia, cluster)
        self._tables = Tables(self._osmia)
        regions = {"osmia.regions.path": path} if (path := os.environ.get("OSMIA_REGIONS")) else {}
        for key, value in (regions | settings).items():
            self._set_in_osmia(key, value)

    def run(self, statements: Iterable[Statement], depth: int = 0) -> Iterator[tuple[Statement, str]]:
        """Yields each failed statement with the reason, and goes on only if it is asked for more."""
        for statement in statements:
            try:
                tokens = Tokens(expand_variables(statement.sql, self._osmia.setting))
                if tokens.word(0) != "SOURCE":
                    self._run_statement(tokens)
                elif depth < DEEPEST_SOURCE:
                    yield from self.run(read_script(unquote(tokens.sql(1))), depth + 1)
                else:
                    raise Error(f"SOURCE is nested more than {DEEPEST_SOURCE} deep")
            except (Error, OSError, *SPARK_ERRORS) as error:
                yield statement, describe_failure(error)

    def _run_statement(self, tokens: Tokens) -> None:
        if tokens.match(r"SET ") and "=" in tokens.texts:
            self._set(tokens)
        elif tokens.match(r"ADD LIBRARY "):
            self._functions.add_library(unquote(tokens.sql(2)))
        elif name_begin := tokens.match(r"(CREATE (OR REPLACE )?|DROP )(TEMP\w* )?(FUNCTION|MACRO) " + CONDITION):
            self._functions.declare(tokens, name_begin)
        elif not tokens.match(r"ADD JARS? "):
            split_quoted_names(tokens)
            self._run_on_spark(self._translate(Tokens(tokens.sql())))

    def _translate(self, tokens: Tokens) -> str:
        if tokens.match(r"LOAD DATA "):
            return self._load(tokens)
        if tokens.match(r"(DROP|ALTER) (TABLE|DATABASE|SCHEMA) "):
            self._tables.mirror(tokens.sql())
        elif name_begin := tokens.match(r"USE ((DATABASE|SCHEMA) )?|CREATE (DATABASE|SCHEMA) " + CONDITION):
            name = quote_name(unquote(tokens.word(name_begin)))
            sql = f"CREATE DATABASE IF NOT EXISTS {name}" + (f"; USE {name}" if tokens.word(0) == "USE" else "")
            self._tables.mirror(sql)
            self._functions.repeat_on_executors(sql)
        self._tables.resolve_paths(tokens)
        written = tokens.sql()
        self._functions.rewrite_calls(tokens)
        if tokens.match(r"CREATE (OR REPLACE )?VIEW ") and tokens.sql() != written:
            raise Error("on Spark, only a temporary view can call Osmia's functions")
        name_begin = tokens.match(r"CREATE (EXTERNAL )?TABLE " + CONDITION)
        return self._tables.create(tokens, name_begin) if name_begin else tokens.sql()

    def _load(self, tokens: Tokens) -> str:
        table = self._tables.twin_of(tokens)
        if not self._is_rehearsal:
            self._cluster.offer(LOADED_ROWS, self._tables.read(tokens))
        mode = "OVERWRITE" if "OVERWRITE" in map(tokens.word, tokens.outermost()) else "INTO"
        return f"INSERT {mode} TABLE {table} SELECT * FROM {LOADED_ROWS}"

    def _set(self, tokens: Tokens) -> None:
        key, _, value = (part.strip() for part in tokens.sql(1).partition("="))
        key = key.removeprefix("hiveconf:")
        self._set_in_osmia(key, value)
        if not key.startswith(("osmia.", "hivevar:")) and not self._is_rehearsal:
            self._cluster.run(f"SET {key}={self._osmia.setting(f'hiveconf:{key}')}")

    def _set_in_osmia(self, key: str, value: str) -> None:
        self._osmia.set(key, value)
        if key == "osmia.regions.path":
            self._functions.repeat_on_executors(f"SET {key}=", self._osmia.setting(key) or "")
        elif key == "spark.sql.session.timeZone":
            self._functions.repeat_on_executors(f"SET {key}={value}")

    def _run_on_spark(self, sql: str) -> None:
        if self._is_rehearsal:
            self._cluster.check(sql)
            return
        columns, lines = self._cluster.run(sql)
        if columns and (self._osmia.setting("hive.cli.print.header") or "").lower() == "true":
            print(*columns, sep="\t")
        sys.stdout.write(lines)
        sys.stdout.flush()
