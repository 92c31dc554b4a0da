"""Connections and results."""

from __future__ import annotations

import ctypes
import os
import threading
import warnings
import weakref
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from . import _capsules, _rows
from ._native import ArrowArrayStream, Error, OsmiaWarning, check, from_c, library, to_c
from ._parameters import Parameter, native_parameters


class ArrowStreamSource(Protocol):
    """A table or reader of pyarrow, a data frame of pandas or Polars, a DuckDB relation, or a Result."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class _Handle:
    """Something of the library's, which is freed once no call and no object refers to it."""

    def __init__(self, pointer: ctypes.c_void_p, free: Any) -> None:
        self._as_parameter_ = pointer
        weakref.finalize(self, free, pointer)


class Result:
    """The rows of a statement. They are computed as they are read, and can be read once: by iterating, or by handing
    the result to anything that takes an Arrow stream."""

    def __init__(self, handle: _Handle) -> None:
        self._handle = handle
        self._warnings_given = 0
        self._rows: Iterator[tuple[Any, ...]] | None = None
        self._failure: Error | None = None
        self._give_warnings()

    @property
    def rows_written(self) -> int:
        """By INSERT, LOAD DATA or CREATE TABLE AS, or changed by UPDATE, DELETE or MERGE."""
        return int(library().osmia_result_rows_written(self._handle))

    @property
    def columns(self) -> list[str]:
        """Empty for a statement that returns no rows."""
        return _rows.column_names(self._stream())

    @property
    def warnings(self) -> list[str]:
        """Complete once the rows have been read."""
        found: list[str] = []
        while (text := library().osmia_result_warning(self._handle, len(found))) is not None:
            found.append(from_c(text))
        return found

    def fetchall(self) -> list[tuple[Any, ...]]:
        return list(self)

    def fetchone(self) -> tuple[Any, ...] | None:
        return next(self, None)

    def __iter__(self) -> Result:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self._failure:
            raise self._failure
        self._rows = self._rows or _rows.read_rows(self._stream())
        try:
            return next(self._rows)
        except StopIteration:
            self._give_warnings()
            raise
        except Error as error:
            self._failure = error
            raise

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        """The protocol lets a producer ignore the requested schema."""
        return _capsules.wrap(self._stream())

    def _stream(self) -> ArrowArrayStream:
        stream = ArrowArrayStream()
        check(library().osmia_result_stream(self._handle, ctypes.byref(stream)))
        return stream

    def _give_warnings(self) -> None:
        for text in self.warnings[self._warnings_given:]:
            self._warnings_given += 1
            warnings.warn(text, OsmiaWarning, stacklevel=4)


class Connection:
    """Has its own settings, variables and temporary objects. Threads that share it take turns."""

    def __init__(self, handle: _Handle) -> None:
        self._handle: _Handle | None = handle
        self._turn = threading.RLock()

    def sql(self, text: str, parameters: Sequence[Parameter] = ()) -> Result:
        """Runs statements separated by semicolons, or one statement with a parameter for each `?`, and returns the
        result of the last."""
        values = native_parameters(parameters)
        result = ctypes.c_void_p()
        _capsules.release_abandoned()
        with self._turn:
            check(library().osmia_execute(self._open(), to_c(text), values, len(values), ctypes.byref(result)))
        return Result(_Handle(result, library().osmia_result_release))

    def register(self, name: str, table: ArrowStreamSource) -> None:
        """Copies the rows into a read-only table of this connection, which hides any other of that name."""
        if not hasattr(table, "__arrow_c_stream__"):
            raise Error(f"a {type(table).__name__} gives no Arrow stream; pass a pyarrow table or a data frame")
        capsule = table.__arrow_c_stream__()
        with self._turn:
            check(library().osmia_register(self._open(), to_c(name), _capsules.stream_address(capsule)))

    def unregister(self, name: str) -> None:
        with self._turn:
            check(library().osmia_register(self._open(), to_c(name), None))

    def set(self, key: str, value: str) -> None:
        """As SET does, so `hivevar:day` sets a variable."""
        with self._turn:
            check(library().osmia_set(self._open(), to_c(key), to_c(value)))

    def setting(self, key: str) -> str | None:
        with self._turn:
            value = library().osmia_setting(self._open(), to_c(key))
        return None if value is None else from_c(value)

    def cancel(self) -> None:
        """Stops the statement that another thread is running."""
        library().osmia_cancel(self._open())

    def close(self) -> None:
        """Results can still be read afterwards."""
        self._handle = None

    def __enter__(self) -> Connection:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> _Handle:
        if self._handle is None:
            raise Error("the connection is closed")
        return self._handle


def connect(warehouse: str | os.PathLike[str] = "", *, threads: int = 0, memory_limit: str = "") -> Connection:
    """Opens the warehouse in that folder, which is created if missing; without one, nothing outlives the connection.
    By default it uses every core and 80% of the memory; a limit is written as in `4GB`."""
    if threads < 0:
        raise Error(f"threads is {threads}; give a number of threads, or 0 for every core")
    handle = ctypes.c_void_p()
    check(library().osmia_connect(to_c(os.fspath(warehouse)), threads, to_c(memory_limit), ctypes.byref(handle)))
    return Connection(_Handle(handle, library().osmia_disconnect))
