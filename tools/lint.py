#!/usr/bin/env python3
"""Checks every source file: format, floors, clang-tidy, flake8, mypy and shellcheck. Any finding fails the run."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A folder includes only itself and the floors below it.
FLOORS = {"core": 1, "parser": 2, "functions": 2, "storage": 2, "planner": 3, "executor": 4, "api": 5, "repl": 6,
          "launchers": 6, "server": 6}

# Each heavy dependency stays inside one folder.
HOME_OF_HEADER = {
    "xsimd": "core", "simdjson": "core", "absl": "core", "pcre2": "core", "antlr4": "parser", "SqlParser": "parser",
    "boost": "functions", "mysql": "storage", "mariadb": "storage", "CLI": "repl", "histedit": "repl",
    "curl": "storage", "openssl": "server",
}


def sources(*patterns: str) -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", *patterns], text=True)
    return [path for path in listing.splitlines() if Path(path).exists()]


def may_include(folder: str, header: str) -> bool:
    target = "api" if header.startswith("osmia/") else re.split(r"[/.-]", header)[0]
    if FLOORS[folder] == FLOORS["repl"] and target in FLOORS:
        return FLOORS[target] == FLOORS[folder] or header.startswith("osmia/")
    if target in FLOORS:
        return target == folder or FLOORS[target] < FLOORS[folder]
    if target == "pugixml":  # It reads both Hadoop's configuration and the XML in queries.
        return folder in ("storage", "functions")
    return HOME_OF_HEADER.get(target, folder) == folder


def check_floors(paths: list[str]) -> bool:
    faults = [
        f"{path}: may not include {header}"
        for path in paths
        if (folder := path.split("/")[0]) in FLOORS
        for header in re.findall(r'^#include [<"](.+)[>"]', Path(path).read_text(), re.MULTILINE)
        if not may_include(folder, header)
    ]
    print("\n".join(faults), end="\n" if faults else "")
    return not faults


def passes(*command: str) -> bool:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def translation_units(compiled: list[str], paths: list[str]) -> list[str]:
    """The build's unity files, and the sources that none of them includes."""
    unities = [path for path in compiled if "/Unity/" in path]
    included = {source for path in unities for source in re.findall(r'#include "(.+)"', Path(path).read_text())}
    return unities + [path for path in paths if os.path.abspath(path) not in included]


def check_with_clang_tidy(build: Path, paths: list[str]) -> bool:
    # clang stops at the options that only g++ has.
    commands = json.loads((build / "compile_commands.json").read_text())
    for entry in commands:
        entry["command"] = re.sub(r" -f(vect-cost-model|max-errors)=\w+", "", entry["command"])
    (build / "lint").mkdir(exist_ok=True)
    (build / "lint/compile_commands.json").write_text(json.dumps(commands))
    tidy = ["clang-tidy-19", "--quiet", "-p", str(build / "lint"), "--extra-arg=-Wno-unknown-warning-option"]
    units = translation_units([entry["file"] for entry in commands], paths)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return all(list(pool.map(lambda unit: passes(*tidy, unit), units)))


def main() -> int:
    cpp = sources("*.cpp", "*.h", "*.c")
    python = sources("*.py")
    typed = [path for path in python if not Path(path).name.startswith("test_")]
    checks = {
        "clang-format": lambda: passes("clang-format-19", "--dry-run", "--Werror", *cpp, *sources("*.java")),
        "floors": lambda: check_floors(cpp),
        "flake8": lambda: passes("flake8", *python),
        "mypy": lambda: passes("mypy", "--ignore-missing-imports", "--disallow-untyped-defs", *typed),
        "shellcheck": lambda: passes("shellcheck", "dev", ".ci/run", *sources("*.sh")),
        "clang-tidy": lambda: check_with_clang_tidy(Path(sys.argv[1]), sources("*.cpp")),
    }
    failed = [name for name in sys.argv[2:] or checks if not checks[name]()]
    print(f"lint failed: {', '.join(failed)}" if failed else "lint found nothing")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
