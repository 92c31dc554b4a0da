"""Keeps Spark from reading other rows out of a Hive text table than Osmia would.

Spark's reader ignores header lines, and gives NULL for text that Osmia understands, such as the date `2018/5/1`, a
number with a space beside it, or a blank line. So Spark counts the values in each file, and Osmia counts them again in
the files where Spark has found NULLs.
"""

from __future__ import annotations

from typing import Any
from urllib.parse import unquote

from .. import Connection, Error
from .cluster import Cluster, items_of
from .script import quote_name, quote_string

IGNORED_BY_SPARK = ("skip.header.line.count", "skip.footer.line.count")
ADVICE = "read the files with USING csv, or have `osmia` copy their rows into a Parquet table"


def refuse_ignored_options(options: dict[str, str]) -> None:
    for option in IGNORED_BY_SPARK:
        if options.get(option, "0").strip() != "0":
            raise Error(f"Spark ignores `{option}`; {ADVICE}")


def _dict_of(scala_map: Any) -> dict[str, str]:
    return {pair._1(): pair._2() for pair in items_of(scala_map)}


def _options_of(table: Any) -> dict[str, str]:
    return _dict_of(table.storage().properties()) | _dict_of(table.properties())


def _is_delimited_text(table: Any) -> bool:
    classes = items_of(table.storage().serde()) + items_of(table.storage().inputFormat())
    return [name.rpartition(".")[2] for name in classes] == ["LazySimpleSerDe", "TextInputFormat"]


def _chosen_partitions(relation: Any) -> str:
    """A condition that holds at least for the partitions that the plan reads."""
    for pruned in items_of(relation.prunedPartitions()):
        specs = [_dict_of(partition.spec()) for partition in items_of(pruned)]
        keys = specs[0] if specs else {}
        values = {key: ", ".join(sorted({quote_string(spec[key]) for spec in specs})) for key in keys}
        terms = [f"({quote_name(key)} IN ({texts}) OR {quote_name(key)} IS NULL)" for key, texts in values.items()]
        return " AND ".join(terms) or "false"
    return "true"


class TextTables:
    def __init__(self, osmia: Connection, cluster: Cluster) -> None:
        self._osmia = osmia
        self._cluster = cluster
        self._checked: set[str] = set()

    def forget(self) -> None:
        """Call it when a table may have got files that Spark has not written."""
        self._checked.clear()

    def check(self, sql: str) -> None:
        for node in self._cluster.plan_nodes(sql):
            if node.nodeName() == "InsertIntoHiveTable":
                refuse_ignored_options(_options_of(node.table()))
            elif node.nodeName() == "HiveTableRelation":
                refuse_ignored_options(_options_of(node.tableMeta()))
                if _is_delimited_text(node.tableMeta()):
                    self._compare_counts(node.tableMeta(), _chosen_partitions(node))

    def _compare_counts(self, table: Any, condition: str) -> None:
        name = table.identifier().quotedString()
        columns = [(quote_name(field.name()), field.dataType().sql()) for field in table.dataSchema().fields()]
        # A string is NULL only where a line ends early, and then so is the last column.
        counted = [column for column, type_name in columns if type_name != "STRING" or column == columns[-1][0]]
        counts = ", ".join(f"count({column})" for column in ["*", *counted])
        query = (f"WITH lines AS (SELECT input_file_name() AS osmia_file, * FROM {name} WHERE {condition}) "
                 f"SELECT osmia_file, {counts} FROM lines GROUP BY osmia_file HAVING least({counts}) < count(*)")
        if query in self._checked:
            return
        declaration = ", ".join(map(" ".join, columns))
        options = ", ".join(f"{quote_string(key)} = {quote_string(value)}" for key, value in _options_of(table).items()
                            if key.startswith(("serialization.", "timestamp.")) or key.endswith(".delim"))
        for uri, *on_spark in self._cluster.rows(query):
            self._osmia.sql(f"CREATE OR REPLACE TEMPORARY TABLE osmia_text_file ({declaration}) STORED AS TEXTFILE "
                            f"TBLPROPERTIES ({options}) LOCATION {quote_string(unquote(uri))}")
            on_osmia = self._osmia.sql(f"SELECT {counts} FROM osmia_text_file").fetchall()[0]
            for what, spark_count, osmia_count in zip(["rows", *counted], on_spark, on_osmia):
                if spark_count != osmia_count:
                    raise Error(f"Spark would misread `{unquote(uri)}` of {name}: it counts {spark_count} for {what}, "
                                f"and Osmia {osmia_count}; {ADVICE}")
        self._checked.add(query)
