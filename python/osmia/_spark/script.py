"""A script's statements and their tokens, as the engine finds them."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .. import Connection
from .._native import Range, check, from_c, library, text_from, to_c


def _ranges(find: Any, text: bytes) -> Iterator[tuple[int, int]]:
    found = Range()
    while True:
        check(find(text, len(text), found.end, ctypes.byref(found)))
        if found.begin == found.end:
            return
        yield found.begin, found.end


def _gap_for_spark(gap: str) -> str:
    """Spark knows no `#` comments, but it does follow hints."""
    is_hint = gap.strip().startswith("/*+") and gap.strip().endswith("*/")
    return gap if is_hint or not gap.strip() else " "


class Tokens:
    """The tokens of one statement. Changing `texts` changes the statement; a token is removed by emptying it."""

    def __init__(self, sql: str) -> None:
        self.texts: list[str] = []
        self._gaps: list[str] = []
        text, last_end = to_c(sql), 0
        for begin, end in _ranges(library().osmia_find_token, text):
            self._gaps.append(_gap_for_spark(from_c(text[last_end:begin])))
            self.texts.append(from_c(text[begin:end]))
            last_end = end

    def __len__(self) -> int:
        return len(self.texts)

    def word(self, index: int) -> str:
        """In upper case, and empty outside the statement."""
        return self.texts[index].upper() if 0 <= index < len(self) else ""

    def sql(self, begin: int = 0, end: int | None = None) -> str:
        return "".join(gap + text for gap, text in zip(self._gaps[begin:end], self.texts[begin:end])).strip()

    def replace(self, begin: int, end: int, text: str) -> None:
        self.texts[begin:end] = [text] + [""] * (end - begin - 1)

    def outermost(self, begin: int = 0) -> Iterator[int]:
        """The positions from `begin` on that lie in no further bracket, up to any that closes the present one."""
        depth = 0
        for index in range(begin, len(self)):
            if depth == 0:
                yield index
            depth += (self.texts[index] in ("(", "[")) - (self.texts[index] in (")", "]"))
            if depth < 0:
                return

    def end_of_brackets(self, opening: int) -> int:
        return max(self.outermost(opening + 1), default=opening) + 1

    def end_of_name(self, begin: int) -> int:
        return begin + (3 if self.word(begin + 1) == "." else 1)

    def match(self, pattern: str) -> int:
        """How many leading tokens fit a pattern over their words, each followed by a space; 0 if it does not."""
        found = re.match(pattern, "".join(self.word(index).replace(" ", "_") + " " for index in range(16)))
        return found[0].count(" ") if found else 0


def is_string(token: str) -> bool:
    return token.endswith(("'", '"')) and unquote(token) != token


def unquote(token: str) -> str:
    return text_from(library().osmia_unquote, to_c(token))


def quote_string(text: str) -> str:
    return text_from(library().osmia_quote_string, to_c(text))


def quote_name(name: str) -> str:
    return text_from(library().osmia_quote_name, to_c(name))


def expand_variables(sql: str, osmia: Connection) -> str:
    return text_from(library().osmia_expand_variables, osmia._open(), to_c(sql))


def resolve_path(path: str, is_local: bool, osmia: Connection) -> str:
    return text_from(library().osmia_resolve_path, osmia._open(), to_c(path), is_local)


@dataclass(frozen=True)
class Statement:
    place: str
    sql: str


def split_script(script: str, name: str) -> Iterator[Statement]:
    text, line, last_begin = to_c(script), 1, 0
    for begin, end in _ranges(library().osmia_find_statement, text):
        line, last_begin = line + text.count(b"\n", last_begin, begin), begin
        yield Statement(f"{name}:{line}", from_c(text[begin:end]).rstrip())


def read_script(path: str, osmia: Connection) -> list[Statement]:
    return list(split_script(text_from(library().osmia_read_script, osmia._open(), to_c(path)), path))
