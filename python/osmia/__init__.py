"""Osmia, an embedded SQL engine for Hive and Spark SQL.

>>> import osmia
>>> osmia.connect().sql("SELECT upper(?)", ["bee"]).fetchall()
[('BEE',)]
"""

from ._connection import ArrowStreamSource, Connection, Parameter, Result, connect
from ._native import CancelledError, Error, OsmiaWarning

__all__ = [
    "ArrowStreamSource", "CancelledError", "Connection", "Error", "OsmiaWarning", "Parameter", "Result", "connect",
]
