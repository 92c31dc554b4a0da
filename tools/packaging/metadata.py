"""What Python's tools are told of the package."""

from __future__ import annotations

import re
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
[VERSION] = re.findall(r"project\(Osmia VERSION (\S+)", (PROJECT / "CMakeLists.txt").read_text())
ENTRY_POINTS = "[console_scripts]\nosmia-spark = osmia._spark.main:main\n"


def core_metadata() -> str:
    return f"""Metadata-Version: 2.2
Name: osmia
Version: {VERSION}
Summary: An embedded columnar SQL engine that runs Hive and Spark SQL scripts unchanged
Requires-Python: >=3.10
Provides-Extra: spark
Requires-Dist: pyspark[sql]>=4.1,<5; extra == "spark"
"""
