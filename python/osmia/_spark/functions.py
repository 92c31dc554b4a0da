"""Turns the calls of functions that Spark lacks into Arrow UDFs that run Osmia on the executors."""

from __future__ import annotations

import re
from contextlib import suppress

import pyarrow as pa

from .. import Connection, Error
from .._native import library_path
from .cluster import Cluster
from .java import Java
from .native_call import Kind, NativeCall, Setup
from .script import Tokens, is_string, quote_string, unquote

# Spark's grammar knows these, so its list of functions does not.
SPARK_SYNTAX = {"timestampadd", "timestampdiff", "timediff", "dateadd", "datediff"}
# After these, a name and a bracket are a table and its columns.
BEFORE_TABLE_NAMES = {"INTO", "TABLE", "EXISTS", "VIEW", "WITH", "AS", ")"}
NUMBER = re.compile(r"-?\d[\w.]*")


def _name_at(tokens: Tokens, begin: int, end: int) -> str:
    return "".join(map(unquote, tokens.texts[begin:end])).lower()


def _is_literal(argument: str) -> bool:
    return bool(NUMBER.fullmatch(argument)) or is_string(argument) and len(Tokens(argument)) == 1


def _stand_in(argument: str) -> str:
    """A NULL of the argument's type, where its text shows one."""
    tokens = Tokens(argument)
    if tokens.match(r"CAST \( ") and tokens.end_of_brackets(1) == len(tokens):
        return "CAST(NULL " + tokens.sql(max((at for at in tokens.outermost(2) if tokens.word(at) == "AS"), default=2))
    return "NULL"


class Functions:
    """`osmia` is the driver's own connection, which checks each declaration and tells each result type."""

    def __init__(self, osmia: Connection, cluster: Cluster, java: Java) -> None:
        self._osmia = osmia
        self._cluster = cluster
        self._java = java
        # What Spark calls the functions whose classes it runs itself.
        self._in_java: dict[str, str] = {}
        self._setups: list[Setup] = []
        self._declared: set[str] = set()
        self._native: set[str] = set()
        self._list_functions()

    def repeat_on_executors(self, sql: str, path: str = "") -> None:
        self._setups.append(Setup(sql, self._cluster.ship(path) if path else ""))

    def add_library(self, path: str) -> None:
        self._osmia.sql(f"ADD LIBRARY {quote_string(path)}")
        self.repeat_on_executors("ADD LIBRARY ", path)
        self._list_functions()

    def declare(self, tokens: Tokens, name_begin: int) -> None:
        """Takes the CREATE or DROP of a function or macro."""
        name = _name_at(tokens, name_begin, tokens.end_of_name(name_begin))
        if self._declare_in_java(tokens, name_begin, name):
            return
        libraries = [at for at in tokens.outermost() if tokens.word(at) == "LIBRARY" and is_string(tokens.word(at + 1))]
        for at in libraries:
            self.add_library(unquote(tokens.texts[at + 1]))
        sql = tokens.sql(0, libraries[0] - 1 if libraries else None)
        self._osmia.sql(sql)
        self.repeat_on_executors(sql)
        change = self._declared.update if tokens.word(0) == "CREATE" else self._declared.difference_update
        change({name, name.rpartition(".")[2]})
        self._list_functions()

    def rewrite_calls(self, tokens: Tokens) -> None:
        # From the right, so that a call's arguments are rewritten before it is.
        for opening in reversed(range(1, len(tokens))):
            begin = opening - (3 if tokens.word(opening - 2) == "." else 1)
            names_table = tokens.word(begin - 1) in BEFORE_TABLE_NAMES and tokens.word(begin - 2) != "LATERAL"
            name = _name_at(tokens, begin, opening).removeprefix("default.")
            if tokens.word(opening) != "(" or names_table:
                continue
            if name in self._in_java:
                tokens.replace(begin, opening, self._in_java[name])
            elif name in self._native:
                self._rewrite_call(tokens, begin, opening)

    def _declare_in_java(self, tokens: Tokens, name_begin: int, name: str) -> bool:
        """Returns whether the CREATE or DROP is that of a function which Spark runs, and so has been dealt with."""
        old = self._in_java.get(name)
        is_drop, keeps_old = tokens.word(0) == "DROP", tokens.word(name_begin - 1) == "EXISTS"
        if not is_drop and keeps_old and (old or name in self._declared):
            return True
        new = None if is_drop else self._java.declare(tokens, tokens.end_of_name(name_begin))
        if not is_drop and old not in (None, new) and tokens.word(2) != "REPLACE":
            raise Error(f"function `{name}` already exists")
        for each in {name, name.rpartition(".")[2]}:
            self._in_java.pop(each, None)
            if new:
                self._in_java[each] = new
        return bool(old if is_drop else new)

    def _list_functions(self) -> None:
        known = {name.lower() for name, in self._osmia.sql("SHOW FUNCTIONS") if name.isidentifier()}
        self._native = (known - self._cluster.function_names - SPARK_SYNTAX) | self._declared

    def _rewrite_call(self, tokens: Tokens, begin: int, opening: int) -> None:
        end = tokens.end_of_brackets(opening)
        distinct = "DISTINCT " if tokens.word(opening + 1) == "DISTINCT" else ""
        cuts = [opening + bool(distinct)]
        cuts += [at for at in tokens.outermost(opening + 1) if tokens.word(at) in (",", ")")]
        arguments = [text for left, right in zip(cuts, cuts[1:]) if (text := tokens.sql(left + 1, right))]
        # Literals stay in Osmia's query, where a function may need them to be constants.
        sent = [text for text in arguments if not _is_literal(text)]
        head = f"{tokens.sql(begin, opening)}({distinct}"
        stand_ins = [_stand_in(text) if text in sent else text for text in arguments]
        kind, result_type = self._describe(head + ", ".join(stand_ins) + ")")
        expression = head + ", ".join(f"a{sent.index(text)}" if text in sent else text for text in arguments) + ")"
        udf = self._cluster.register(
            _name_at(tokens, opening - 1, opening),
            NativeCall(kind, expression, result_type, self._cluster.ship_library(library_path()), tuple(self._setups)))
        # Spark cannot tell an Arrow UDF its rows without an argument.
        values = ", ".join(sent) or "0"
        if kind is Kind.AGGREGATE:
            # Spark lets no Python aggregate stand beside its own, so it collects each group for a scalar UDF.
            clauses_end = self._end_of_clauses(tokens, end)
            values = f"collect_list({distinct}struct({values})) {tokens.sql(end, clauses_end)}"
            end = clauses_end
        tokens.replace(begin, end, f"inline({udf}({values}))" if kind is Kind.GENERATOR else f"{udf}({values})")

    @staticmethod
    def _end_of_clauses(tokens: Tokens, at: int) -> int:
        for clause in ("FILTER", "OVER"):
            if tokens.word(at) == clause:
                at = tokens.end_of_brackets(at + 1) if tokens.word(at + 1) == "(" else at + 2
        return at

    def _describe(self, call: str) -> tuple[Kind, pa.DataType]:
        """Over no rows, only an aggregate gives one; and only a generator can be a lateral view."""
        nothing = "(SELECT 1 AS unused WHERE false) nothing"
        with suppress(Error):
            made = pa.table(self._osmia.sql(f"SELECT made.* FROM {nothing} LATERAL VIEW {call} made"))
            return Kind.GENERATOR, pa.list_(pa.struct(made.schema))
        rows = pa.table(self._osmia.sql(f"SELECT {call} FROM {nothing}"))
        return Kind.AGGREGATE if len(rows) > 0 else Kind.SCALAR, rows.schema.types[0]
