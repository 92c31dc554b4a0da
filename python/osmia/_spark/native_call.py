"""A call of one of Osmia's functions, as it runs on an executor: a query over each batch that Spark sends."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from enum import Enum

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import SparkFiles

from .. import Connection, Error, connect
from .script import quote_string


class Kind(Enum):
    SCALAR = "scalar"
    AGGREGATE = "aggregate"
    GENERATOR = "generator"


@dataclass(frozen=True)
class Setup:
    """A statement that prepares an executor's connection. The path of a shipped file, if any, ends it."""

    sql: str
    shipped_name: str = ""


@functools.lru_cache(maxsize=4)
def _connection(library: str, setups: tuple[Setup, ...]) -> Connection:
    """Spark keeps its Python workers between tasks, so each loads the boundary file once."""
    os.environ["OSMIA_LIBRARY"] = SparkFiles.get(library)
    connection = connect(threads=1)
    for setup in setups:
        connection.sql(setup.sql + (quote_string(SparkFiles.get(setup.shipped_name)) if setup.shipped_name else ""))
    return connection


def _query(connection: Connection, batch: pa.Table, sql: str) -> list[pa.Array]:
    connection.register("batch", batch)
    return [column.combine_chunks() for column in pa.table(connection.sql(sql)).columns]


def _table(columns: list[pa.Array], **more: pa.Array) -> pa.Table:
    return pa.table({f"a{index}": column for index, column in enumerate(columns)} | more)


def _positions(count: int) -> pa.Array:
    return pa.arange(0, count)


@dataclass(frozen=True)
class NativeCall:
    """`expression` names its arguments a0, a1 and so on. An aggregate gets one array of structs for each group, and a
    generator gives one for each row."""

    kind: Kind
    expression: str
    result_type: pa.DataType
    library: str
    setups: tuple[Setup, ...]

    def run(self, *columns: pa.Array) -> pa.Array:
        connection = _connection(self.library, self.setups)
        evaluate = {Kind.SCALAR: self._scalar, Kind.AGGREGATE: self._aggregate, Kind.GENERATOR: self._generator}
        result = evaluate[self.kind](connection, list(columns))
        if result.type != self.result_type:
            raise Error(f"`{self.expression}` gives {result.type} for these arguments, but Spark expects "
                        f"{self.result_type}. Write each argument as CAST(... AS type).")
        return result

    def _scalar(self, connection: Connection, columns: list[pa.Array]) -> pa.Array:
        return _query(connection, _table(columns), f"SELECT {self.expression} FROM batch")[0]

    def _aggregate(self, connection: Connection, columns: list[pa.Array]) -> pa.Array:
        groups = columns[0]
        batch = _table(groups.flatten().flatten(), id=pc.list_parent_indices(groups))
        ids, results = _query(connection, batch, f"SELECT id, {self.expression} FROM batch GROUP BY id")
        [of_nothing] = _query(connection, batch.slice(0, 0), f"SELECT {self.expression} FROM batch")
        found = pc.index_in(_positions(len(groups)), ids).fill_null(len(results))
        return pa.concat_arrays([results, of_nothing]).take(found)

    def _generator(self, connection: Connection, columns: list[pa.Array]) -> pa.Array:
        ids, *fields = _query(connection, _table(columns, id=_positions(len(columns[0]))),
                              f"SELECT batch.id, made.* FROM batch LATERAL VIEW {self.expression} made")
        offsets = pa.array(ids.to_numpy().searchsorted(range(len(columns[0]) + 1)), pa.int32())
        names = [field.name for field in self.result_type.value_type]
        return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, names))
