"""osmia/c.h, declared for ctypes."""

from __future__ import annotations

import ctypes
import functools
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any


class Error(Exception):
    """A failed statement, or a misuse of this package."""

    # What kind of failure it is. The names are Spark's, where it has one.
    error_class: str = "INVALID_API_CALL"
    sqlstate: str = "HY000"


class CancelledError(Error):
    """The statement was stopped by Connection.cancel(), and has changed nothing."""


class OsmiaWarning(UserWarning):
    """What the user should know although the statement goes on."""


class ArrowStruct(ctypes.Structure):
    def close(self) -> None:
        """Does nothing if a consumer has moved the contents away."""
        if self.release:
            self.release(ctypes.addressof(self))


class ArrowSchema(ArrowStruct):
    pass


class ArrowArray(ArrowStruct):
    pass


Release = ctypes.CFUNCTYPE(None, c_void_p)
Getter = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)

ArrowSchema._fields_ = [
    ("format", c_char_p), ("name", c_char_p), ("metadata", c_void_p), ("flags", c_int64), ("n_children", c_int64),
    ("children", POINTER(POINTER(ArrowSchema))), ("dictionary", c_void_p), ("release", Release),
    ("private_data", c_void_p),
]
ArrowArray._fields_ = [
    ("length", c_int64), ("null_count", c_int64), ("offset", c_int64), ("n_buffers", c_int64), ("n_children", c_int64),
    ("buffers", POINTER(c_void_p)), ("children", POINTER(POINTER(ArrowArray))), ("dictionary", c_void_p),
    ("release", Release), ("private_data", c_void_p),
]


class ArrowArrayStream(ArrowStruct):
    _fields_ = [
        ("get_schema", Getter), ("get_next", Getter), ("get_last_error", ctypes.CFUNCTYPE(c_char_p, c_void_p)),
        ("release", Release), ("private_data", c_void_p),
    ]


class NativeParameter(ctypes.Structure):
    NULL, BOOLEAN, INTEGER, REAL, TEXT, BINARY, DECIMAL, DATE, TIMESTAMP = range(9)
    _fields_ = [("kind", c_int), ("integer", c_int64), ("real", c_double), ("text", c_char_p), ("text_size", c_size_t)]


class Range(ctypes.Structure):
    _fields_ = [("begin", c_size_t), ("end", c_size_t)]


STATUS = c_int
CANCELLED_STATUS = 2
# The result's type, then the arguments'.
SIGNATURES: dict[str, list[Any]] = {
    "osmia_last_error": [c_char_p],
    "osmia_last_error_class": [c_char_p],
    "osmia_last_sqlstate": [c_char_p],
    "osmia_connect": [STATUS, c_char_p, c_size_t, c_char_p, c_void_p],
    "osmia_disconnect": [None, c_void_p],
    "osmia_execute": [STATUS, c_void_p, c_char_p, c_void_p, c_size_t, c_void_p],
    "osmia_cancel": [None, c_void_p],
    "osmia_set": [STATUS, c_void_p, c_char_p, c_char_p],
    "osmia_register": [STATUS, c_void_p, c_char_p, c_void_p],
    "osmia_result_stream": [STATUS, c_void_p, c_void_p],
    "osmia_result_rows_written": [c_uint64, c_void_p],
    "osmia_result_release": [None, c_void_p],
    "osmia_setting": [c_char_p, c_void_p, c_char_p],
    "osmia_result_warning": [c_char_p, c_void_p, c_size_t],
    "osmia_hide_passwords": [c_char_p, c_char_p],
    "osmia_quote_string": [STATUS, c_char_p, c_void_p],
    "osmia_quote_name": [STATUS, c_char_p, c_void_p],
    "osmia_unquote": [STATUS, c_char_p, c_void_p],
    "osmia_read_script": [STATUS, c_void_p, c_char_p, c_void_p],
    "osmia_expand_variables": [STATUS, c_void_p, c_char_p, c_void_p],
    "osmia_resolve_path": [STATUS, c_void_p, c_char_p, c_int, c_void_p],
    "osmia_find_statement": [STATUS, c_char_p, c_size_t, c_size_t, c_void_p],
    "osmia_find_token": [STATUS, c_char_p, c_size_t, c_size_t, c_void_p],
}


def library_path() -> Path:
    return Path(os.environ.get("OSMIA_LIBRARY") or Path(__file__).with_name("libosmia.so"))


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(str(library_path()))
    for name, (result, *arguments) in SIGNATURES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, arguments
    return loaded


def last_error(is_cancelled: bool) -> Error:
    """This thread's last failure in the library."""
    error = (CancelledError if is_cancelled else Error)(from_c(library().osmia_last_error()))
    error.error_class = from_c(library().osmia_last_error_class())
    error.sqlstate = from_c(library().osmia_last_sqlstate())
    return error


def check(status: int) -> None:
    if status != 0:
        raise last_error(status == CANCELLED_STATUS)


def to_c(text: str) -> bytes:
    if "\0" in text:
        raise Error("the text holds a NUL character, which only a parameter may")
    return text.encode(errors="surrogateescape")


def from_c(text: bytes) -> str:
    return text.decode(errors="replace")


def text_from(function: Any, *arguments: object) -> str:
    """Calls one of the functions whose last argument receives a text."""
    text = c_char_p()
    check(function(*arguments, ctypes.byref(text)))
    return from_c(text.value or b"")


def hide_passwords(text: str) -> str:
    return from_c(library().osmia_hide_passwords(to_c(text.replace("\0", " "))))
