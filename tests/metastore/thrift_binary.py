"""Thrift's binary protocol, for the tests' own client and server. A struct is a dict by the numbers of its fields."""

import socket
import struct
from typing import Any, BinaryIO

LOOPBACK = "127.0.0.1"
CALL, REPLY, EXCEPTION = 1, 2, 3
BOOL, TEXT, STRUCT, MAP, LIST = 2, 11, 12, 13, 15


class Map(dict):
    pass


class Byte(int):
    pass


class Short(int):
    pass


class Long(int):
    pass


NUMBERS = {BOOL: (bool, "?"), 3: (Byte, "b"), 4: (float, "d"), 6: (Short, "h"), 8: (int, "i"), 10: (Long, "q")}
KINDS = {kind_type: kind for kind, (kind_type, _) in NUMBERS.items()} | {str: TEXT, dict: STRUCT, Map: MAP, list: LIST}


def encode(value: Any) -> bytes:
    kind = KINDS[type(value)]
    if kind in NUMBERS:
        return struct.pack("!" + NUMBERS[kind][1], value)
    if kind == TEXT:
        content = value.encode(errors="surrogateescape")
        return encode(len(content)) + content
    if kind == STRUCT:
        return b"".join(struct.pack("!bh", KINDS[type(field)], number) + encode(field)
                        for number, field in value.items()) + b"\0"
    if kind == MAP:
        return bytes([TEXT, TEXT]) + encode(len(value)) + b"".join(encode(key) + encode(value[key]) for key in value)
    return bytes([KINDS[type(value[0])] if value else TEXT]) + encode(len(value)) + b"".join(map(encode, value))


def unpack(stream: BinaryIO, layout: str) -> tuple[Any, ...]:
    size = struct.calcsize("!" + layout)
    if len(content := stream.read(size)) < size:
        raise EOFError
    return struct.unpack("!" + layout, content)


def decode(stream: BinaryIO, kind: int) -> Any:
    if kind in NUMBERS:
        return NUMBERS[kind][0](*unpack(stream, NUMBERS[kind][1]))
    if kind == TEXT:
        return stream.read(*unpack(stream, "i")).decode(errors="surrogateescape")
    if kind == STRUCT:
        fields = {}
        while field_kind := unpack(stream, "b")[0]:
            number, = unpack(stream, "h")
            fields[number] = decode(stream, field_kind)
        return fields
    if kind == MAP:
        key_kind, value_kind, count = unpack(stream, "bbi")
        return Map((decode(stream, key_kind), decode(stream, value_kind)) for _ in range(count))
    element_kind, count = unpack(stream, "bi")
    return [decode(stream, element_kind) for _ in range(count)]


def message(kind: int, method: str, sequence: int, body: dict, is_framed: bool) -> bytes:
    content = bytes([0x80, 1, 0, kind]) + encode(method) + encode(sequence) + encode(body)
    return encode(len(content)) + content if is_framed else content


def read_message(stream: BinaryIO, is_framed: bool) -> tuple[int, str, int, dict]:
    version, kind = unpack(stream, "iHh" if is_framed else "Hh")[-2:]
    if version != 0x8001:
        raise EOFError
    return kind, decode(stream, TEXT), decode(stream, 8), decode(stream, STRUCT)


def call(port: int, method: str, *arguments: Any) -> Any:
    with socket.create_connection((LOOPBACK, port)) as connection, connection.makefile("rb") as stream:
        connection.sendall(message(CALL, method, 1, dict(enumerate(arguments, 1)), False))
        kind, _, _, result = read_message(stream, False)
    if kind != REPLY or set(result) - {0}:
        raise RuntimeError(f"{method}: {result}")
    return result.get(0)
