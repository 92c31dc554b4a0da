"""A Metastore on 127.0.0.1 that lives in memory, and fails on demand. Like Hive 4, it has no `get_table`."""

import copy
import socket
import socketserver
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from thrift_binary import EXCEPTION, LOOPBACK, REPLY, Long, message, read_message

# Fields of a table, of a partition, and of their storage.
NAME, DATABASE, OWNER, STORAGE, KEYS, PARAMETERS, VIEW_TEXT, TYPE = 1, 2, 3, 7, 8, 9, 11, 12
VALUES, PARTITION_STORAGE, PARTITION_PARAMETERS = 1, 6, 7
COLUMNS, LOCATION, INPUT_FORMAT, BUCKET_COUNT, SERDE, BUCKET_COLUMNS, HAS_SKEW_FOLDERS = 1, 2, 3, 6, 7, 8, 12


class Refusal(Exception):
    """With the field of the result that holds it, and its message."""


def path_of(uri: str) -> Path:
    return Path(uri.removeprefix("file:"))


def partition_name(table: dict, values: list[str]) -> str:
    def escape(text: str) -> str:
        return "".join(f"%{ord(c):02X}" if c in "\"#%'*/:=?\\{[]^" else c for c in text)

    return "/".join(f"{key[1]}={escape(value)}" for key, value in zip(table[KEYS], values))


class Methods:
    def __init__(self, warehouse: Path) -> None:
        self.warehouse = f"file:{warehouse}"
        self.databases = {"default": {1: "default", 3: self.warehouse}}
        self.tables: dict[tuple[str, str], dict] = {}
        self.partitions: dict[tuple[str, str], dict[str, dict]] = {}
        self.functions: dict[tuple[str, str], dict] = {}
        self.not_null: list[dict] = []
        self.write_ids: dict = {}

    def set_ugi(self, user: str, groups: list) -> list:
        return [user]

    def get_all_databases(self) -> list:
        return sorted(self.databases)

    def get_database(self, name: str) -> dict:
        if name not in self.databases:
            raise Refusal(1, name)
        return self.databases[name]

    def create_database(self, database: dict) -> None:
        self.databases[database[1]] = {3: f"{self.warehouse}/{database[1]}.db"} | database

    def alter_database(self, name: str, database: dict) -> None:
        self.databases[name] = database

    def drop_database(self, name: str, deletes_files: bool, cascades: bool) -> None:
        for table in self.get_all_tables(name):
            self.drop_table(name, table, deletes_files)
        del self.databases[name]

    def get_all_tables(self, database: str) -> list:
        return [name for home, name in self.tables if home == database]

    def get_tables_by_type(self, database: str, pattern: str, kind: str) -> list:
        return [name for name in self.get_all_tables(database) if self.tables[database, name][TYPE] == kind]

    def get_table_req(self, request: dict) -> dict:
        if (request[1], request[2]) not in self.tables:
            raise Refusal(2, "table not found")
        return {1: self.tables[request[1], request[2]]}

    def get_table_objects_by_name_req(self, request: dict) -> dict:
        return {1: [self.tables[request[1], name] for name in request[2]]}

    def create_table_with_environment_context(self, table: dict, environment: dict) -> None:
        key = table[DATABASE], table[NAME]
        if key in self.tables:
            raise Refusal(1, "the table exists")
        if LOCATION in table[STORAGE] and table[STORAGE][LOCATION].startswith("file:"):
            path_of(table[STORAGE][LOCATION]).mkdir(parents=True, exist_ok=True)
        self.tables[key], self.partitions[key] = table, {}

    def alter_table_with_environment_context(self, database: str, name: str, table: dict, environment: dict) -> None:
        old, partitions = self.tables.pop((database, name)), self.partitions.pop((database, name))
        key = table[DATABASE], table[NAME]
        self.tables[key], self.partitions[key] = table, partitions
        storages = [partition[PARTITION_STORAGE] for partition in partitions.values()]
        for storage in storages if environment[1].get("CASCADE") else []:
            storage[COLUMNS] = table[STORAGE][COLUMNS]
        if key != (database, name) and old[TYPE] == "MANAGED_TABLE":
            before, after = old[STORAGE][LOCATION], f"{self.databases[key[0]][3]}/{key[1]}"
            path_of(before).rename(path_of(after))
            for storage in [table[STORAGE], *storages]:
                storage[LOCATION] = storage[LOCATION].replace(before, after)

    def drop_table(self, database: str, name: str, deletes_files: bool) -> None:
        assert not deletes_files
        del self.tables[database, name], self.partitions[database, name]

    def get_not_null_constraints(self, request: dict) -> dict:
        return {1: self.not_null}

    def get_check_constraints(self, request: dict) -> dict:
        return {1: []}

    get_default_constraints = get_check_constraints

    def get_open_txns(self) -> dict:
        return {1: Long(20), 2: [Long(12), Long(13)], 4: "\2"}

    def get_valid_write_ids(self, request: dict) -> dict:
        assert request[2] == "20:12:12:13"
        return {1: [self.write_ids]}

    def get_partition_names(self, database: str, table: str, limit: int) -> list:
        return sorted(self.partitions[database, table])

    def get_partition_names_ps(self, database: str, table: str, values: list, limit: int) -> list:
        return [name for name, partition in self.partitions[database, table].items()
                if all(wanted in ("", value) for wanted, value in zip(values, partition[VALUES]))]

    def get_partitions_by_names(self, database: str, table: str, names: list) -> list:
        return [self.partitions[database, table][name] for name in names if name in self.partitions[database, table]]

    def add_partitions_req(self, request: dict) -> dict:
        key = request[1], request[2]
        for partition in request[3]:
            self.partitions[key].setdefault(partition_name(self.tables[key], partition[VALUES]), partition)
        return {}

    def alter_partitions_with_environment_context(self, database: str, table: str, partitions: list,
                                                  environment: dict) -> None:
        for partition in partitions:
            name = partition_name(self.tables[database, table], partition[VALUES])
            self.partitions[database, table][name] = partition

    def drop_partitions_req(self, request: dict) -> dict:
        assert not request[4]
        for name in request[3][1]:
            self.partitions[request[1], request[2]].pop(name, None)
        return {}

    def get_functions(self, database: str, pattern: str) -> list:
        return [name for home, name in self.functions if home == database]

    def get_function(self, database: str, name: str) -> dict:
        if (database, name) not in self.functions:
            raise Refusal(2, name)
        return self.functions[database, name]

    def create_function(self, function: dict) -> None:
        self.functions[function[2], function[1]] = function

    def drop_function(self, database: str, name: str) -> None:
        del self.functions[database, name]


class Conversation(socketserver.StreamRequestHandler):
    server: "MockMetastore"

    def handle(self) -> None:
        self.server.connection_count += 1
        with suppress(EOFError, ConnectionError):
            while True:
                _, method, sequence, fields = read_message(self.rfile, self.server.is_framed)
                kind, body = self.server.answer(method, [fields[number] for number in sorted(fields)], self.connection)
                self.wfile.write(message(kind, method, sequence, body, self.server.is_framed))


class MockMetastore(socketserver.ThreadingTCPServer):
    """`before` is called with each method's name and the socket. It raises EOFError to hang up, or a Refusal."""

    daemon_threads = True

    def __init__(self, methods: Methods) -> None:
        super().__init__((LOOPBACK, 0), Conversation)
        self.methods = methods
        self.port = self.server_address[1]
        self.uri = f"thrift://{LOOPBACK}:{self.port}"
        self.is_framed = False
        self.before: Callable[[str, socket.socket], object] = lambda method, connection: None
        self.calls: list[tuple[str, list[Any]]] = []
        self.connection_count = 0
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, method: str, arguments: list[Any], connection: socket.socket) -> tuple[int, dict]:
        self.calls.append((method, copy.deepcopy(arguments)))
        if not hasattr(self.methods, method):
            return EXCEPTION, {1: f"Invalid method name: '{method}'", 2: 1}
        try:
            self.before(method, connection)
            result = getattr(self.methods, method)(*arguments)
        except Refusal as refusal:
            return REPLY, {refusal.args[0]: {1: refusal.args[1]}}
        return REPLY, {} if result is None else {0: result}

    def arguments_of(self, method: str) -> list[list[Any]]:
        return [arguments for called, arguments in self.calls if called == method]

    def __exit__(self, *exception: Any) -> None:
        self.shutdown()
        self.server_close()
