"""A script's statements and their tokens: as much of SQL's shape as the translation for Spark needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .._native import Error

TOKEN = re.compile(
    r"""(?P<blank> --[^\n]* | ^[ \t]*\#[^\n]* | /\*(?!\+).*?\*/ | \s )
      | /\*\+.*?\*/ | \b[rR]'[^']*' | \b[rR]"[^"]*" | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `(?:[^`]|``)*`
      | \d+\.\d+\w* | \w+ | .""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
VARIABLE = re.compile(r"\$\{([^${}\s]+)\}")
DEEPEST_VARIABLE = 40


class Tokens:
    """The tokens of one statement. Changing `texts` changes the statement; a token is removed by emptying it."""

    def __init__(self, sql: str) -> None:
        self.texts: list[str] = []
        self._gaps = [""]
        for match in TOKEN.finditer(sql):
            if match["blank"]:
                self._gaps[-1] += match[0] if match[0].isspace() else " "
            else:
                self.texts.append(match[0])
                self._gaps.append("")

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
    return len(token) > 1 and token[0] in "'\""


def unquote(token: str) -> str:
    if token.startswith("`"):
        return token[1:-1].replace("``", "`")
    return re.sub(r"\\(.)", r"\1", token[1:-1]) if is_string(token) else token


def quote_string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def quote_name(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def expand_variables(sql: str, look_up: Callable[[str], str | None]) -> str:
    """One that is not set stays as it is written."""
    for _ in range(DEEPEST_VARIABLE):
        sql, before = VARIABLE.sub(lambda match: match[0] if (value := look_up(match[1])) is None else value, sql), sql
        if sql == before:
            return sql
    raise Error(f"variables are nested more than {DEEPEST_VARIABLE} deep")


@dataclass(frozen=True)
class Statement:
    place: str
    sql: str


def split_script(text: str, name: str) -> Iterator[Statement]:
    begin = None
    for match in TOKEN.finditer(text + "\n;"):
        if match[0] == ";" and begin is not None:
            line = text.count("\n", 0, begin) + 1
            yield Statement(f"{name}:{line}", text[begin:match.start()].rstrip())
            begin = None
        elif begin is None and not match["blank"] and match[0] != ";":
            begin = match.start()


def read_script(path: str) -> list[Statement]:
    try:
        return list(split_script(Path(path).read_text(encoding="utf-8-sig"), path))
    except (OSError, UnicodeDecodeError) as error:
        raise Error(f"cannot read `{path}` as a UTF-8 script: {error}") from None
