"""Tables and paths on Spark.

Without a Metastore, a table with no LOCATION becomes a Parquet table there, and has an empty twin in the driver's
Osmia. LOAD DATA reads into the twin, so text files mean exactly what they mean to `osmia`, and Spark is handed the
rows.
"""

from __future__ import annotations

import uuid
from contextlib import suppress

import pyarrow as pa

from .. import Connection, Error
from .cluster import Cluster
from .script import Tokens, is_string, quote_name, quote_string, resolve_path, unquote
from .text_tables import refuse_ignored_options

BEFORE_TABLE_NAMES = {"TABLE", "EXISTS", "FROM", "JOIN", "INTO", "VIEW"}
FILE_FORMATS = {"PARQUET", "CSV", "JSON", "TEXT", "ORC", "AVRO"}


def split_quoted_names(tokens: Tokens) -> None:
    """Hive reads `shop.orders` in one pair of backticks as a database and a table."""
    for at, text in enumerate(tokens.texts):
        if text.startswith("`") and tokens.word(at - 1) in BEFORE_TABLE_NAMES:
            tokens.texts[at] = ".".join(map(quote_name, unquote(text).split(".")))


def has_query(create: Tokens, name_begin: int) -> bool:
    words = [create.word(at) for at in create.outermost(create.end_of_name(name_begin))]
    return any(word == "SELECT" or word == "AS" and before not in ("STORED", "DEFINED")
               for before, word in zip(["", *words], words))


def target_of(load: Tokens) -> str:
    begin = next((at + 1 for at in load.outermost() if load.word(at) == "TABLE"), len(load))
    return load.sql(begin, load.end_of_name(begin))


class Tables:
    def __init__(self, osmia: Connection, cluster: Cluster) -> None:
        self._osmia = osmia
        self._cluster = cluster

    def resolve_paths(self, tokens: Tokens) -> None:
        for at, text in enumerate(tokens.texts):
            before = tokens.word(at - 1 - (tokens.word(at - 1) == "="))
            is_option = unquote(before) == "PATH" and "OPTIONS" in map(tokens.word, range(at))
            if is_string(text) and (is_option or tokens.word(at - 1) in ("LOCATION", "DIRECTORY")):
                tokens.texts[at] = quote_string(self._resolve(unquote(text), tokens.word(at - 2) == "LOCAL"))
            elif (text.startswith("`") and before == "." and tokens.word(at - 2) in FILE_FORMATS
                  and tokens.word(at - 3) in ("FROM", "JOIN", ",")):
                tokens.texts[at] = quote_name(self._resolve(unquote(text), is_local=False))

    def mirror(self, sql: str) -> None:
        """Keeps the twins up to date. Spark has tables that have none, and is the judge of the statement."""
        with suppress(Error):
            self._osmia.sql(sql)

    def create(self, tokens: Tokens, name_begin: int) -> str:
        name_end = tokens.end_of_name(name_begin)
        words = [tokens.word(at) for at in tokens.outermost(name_end)]
        needs_no_twin = {"LIKE", "OPTIONS", "JDBC"}.intersection(words) and "LOCATION" not in words
        if has_query(tokens, name_begin) or needs_no_twin:
            return tokens.sql()
        if "LOCATION" in words:
            return self._create_at_location(tokens, words)
        self._osmia.sql(tokens.sql())
        columns, partitions = self._describe(tokens.sql(name_begin, name_end))
        partitioned_by = f" PARTITIONED BY ({', '.join(partitions)})" if partitions else ""
        head = " ".join(word for word in map(tokens.word, range(name_begin)) if word != "EXTERNAL")
        return f"{head} {tokens.sql(name_begin, name_end)} ({', '.join(columns)}) USING parquet{partitioned_by}"

    def twin_of(self, load: Tokens) -> str:
        name = target_of(load)
        try:
            self._osmia.sql(f"TRUNCATE TABLE {name}")
        except Error:
            raise Error(f"LOAD DATA needs this script to create {name}, with its columns and no LOCATION") from None
        return name

    def take_files(self, load: Tokens) -> str:
        """Moves the files of a LOAD DATA INPATH beside Spark's tables, and has `load` name them there. Returns that
        folder. If Spark's tables end with the run, the twin takes the files instead, and gives them back then."""
        if load.word(2) == "LOCAL" or not self._cluster.loaded_files:
            return ""
        folder = f"{self._cluster.loaded_files}/{uuid.uuid4().hex}"
        self._osmia.sql(f"CREATE OR REPLACE TEMPORARY TABLE osmia_taken (line STRING) LOCATION {quote_string(folder)}; "
                        f"LOAD DATA INPATH {load.texts[3]} INTO TABLE osmia_taken")
        load.texts[3] = quote_string(folder)
        return folder

    def read(self, load: Tokens) -> pa.Table:
        name = self.twin_of(load)
        self._osmia.sql(load.sql())
        return pa.table(self._osmia.sql(f"SELECT * FROM {name}"))

    @staticmethod
    def _create_at_location(tokens: Tokens, words: list[str]) -> str:
        texts = [unquote(text) for text in tokens.texts if text != "="]
        refuse_ignored_options(dict(zip(texts, texts[1:])))
        # A table with no stated format takes Hive text, where Spark would assume Parquet.
        return tokens.sql() + ("" if {"USING", "STORED", "FORMAT"}.intersection(words) else " STORED AS TEXTFILE")

    def _describe(self, table: str) -> tuple[list[str], list[str]]:
        columns: list[str] = []
        partitions: list[str] = []
        in_partitions = False
        for row in self._osmia.sql(f"DESCRIBE {table}"):
            name, type_name = (cell.strip() for cell in row[:2])
            if name.startswith("# "):
                in_partitions = True
            elif in_partitions:
                partitions.append(quote_name(name))
            else:
                columns.append(f"{quote_name(name)} {type_name}")
        return columns, partitions

    def _resolve(self, path: str, is_local: bool) -> str:
        """What Osmia's settings do not describe is left to Spark's."""
        try:
            uri = resolve_path(path, is_local, self._osmia)
        except Error:
            if "@" in path or ":" not in path:
                raise
            return path
        is_on_cluster = self._cluster.has_own_file_system and not is_local and uri == f"file:{path.rstrip('/')}"
        return path if is_on_cluster else uri
