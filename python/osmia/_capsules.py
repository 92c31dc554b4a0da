"""The Arrow PyCapsule protocol, by which Python's data libraries pass streams to each other."""

from __future__ import annotations

import ctypes
import sys
import threading
from ctypes import c_char_p, c_void_p, py_object

from ._native import ArrowArrayStream

NAME = b"arrow_array_stream"
# One from a _Loan, and one as the argument of sys.getrefcount.
OWN_REFERENCES = 2

_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_get_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Loan:
    """The capsule has no destructor, because a ctypes callback destroys any exception that is passing at the time."""

    def __init__(self, stream: ArrowArrayStream) -> None:
        self.stream = stream
        self.capsule = _new_capsule(ctypes.addressof(stream), NAME, None)


_loans: set[_Loan] = set()
_loans_lock = threading.Lock()


def wrap(stream: ArrowArrayStream) -> object:
    loan = _Loan(stream)
    capsule = loan.capsule
    with _loans_lock:
        _loans.add(loan)
    return capsule


def release_abandoned() -> None:
    """Frees the streams of the capsules that nobody else holds any more."""
    with _loans_lock:
        abandoned = {loan for loan in _loans if sys.getrefcount(loan.capsule) <= OWN_REFERENCES}
        _loans.difference_update(abandoned)
    for loan in abandoned:
        loan.stream.close()


def stream_address(capsule: object) -> int:
    return _get_pointer(capsule, NAME)
