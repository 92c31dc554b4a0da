"""Osmia, an embedded SQL engine for Hive and Spark SQL.

>>> import osmia
>>> osmia.connect().sql("SELECT upper(?)", ["bee"]).fetchall()
[('BEE',)]
"""

from ._connection import ArrowStreamSource, Connection, Result, connect
from ._native import CancelledError, Error, OsmiaWarning
from ._parameters import Parameter

__all__ = [
    "ArrowStreamSource", "CancelledError", "Connection", "Error", "OsmiaWarning", "Parameter", "Result", "connect",
]
