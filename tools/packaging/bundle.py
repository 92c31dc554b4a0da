#!/usr/bin/env python3
"""Makes an installed Osmia run on other systems: bundle.py BUILD PREFIX. Prints the Debian packages that it needs.

The shared libraries that it was linked with are copied beside it, under names of their own. Otherwise a process that
has the system's copy of one, as libcurl or another Python package may bring, would take one for the other.
"""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from notices import write_notices

OF_GLIBC = re.compile(r"(ld-linux.*|lib(c|dl|m|mvec|pthread|resolv|rt|util))\.so")
OF_GCC = re.compile(r"lib(stdc\+\+|gcc_s)\.so")
# conda-forge's libraries promise no older one, whatever symbols they use.
OLDEST_GLIBC_OF_CONDA = 28
# For a version 3.4.N of libstdc++'s symbols: the GCC that brought it, and the oldest glibc 2.N whose manylinux has it.
SYSTEMS_WITH_LIBSTDCXX = {30: (12, 35), 32: (13, 39), 33: (14, 39)}


@dataclass(frozen=True)
class Needs:
    """What a bundle takes from the system."""

    glibc_minor: int
    # 0 if it brings libstdc++ along.
    gcc: int

    def debian_packages(self) -> str:
        return f"libc6 (>= 2.{self.glibc_minor})" + (f", libstdc++6 (>= {self.gcc})" if self.gcc else "")


def libraries_of(binary: Path) -> dict[str, Path]:
    """Those to bring along, by the names that they are asked for. Every system has a libstdc++ as new as its glibc."""
    listing = subprocess.check_output(["ldd", binary], text=True)
    if "not found" in listing:
        raise SystemExit(f"{binary} lacks a library:\n{listing}")
    return {name: Path(path).resolve() for name, path in re.findall(r"(\S+) => (/.*) \(0x", listing)
            if not OF_GLIBC.match(name) and not (OF_GCC.match(name) and path.startswith(("/lib", "/usr/lib")))}


def own_name(name: str) -> str:
    return name.replace(".so", "-osmia.so", 1)


def point_to_copies(binary: Path, names: list[str], search_path: str) -> None:
    # One change at a time, since older releases of patchelf spoil a file if they make several kinds at once.
    subprocess.run(["patchelf", *(word for name in names for word in ("--replace-needed", name, own_name(name))),
                    binary], check=True)
    subprocess.run(["patchelf", "--set-rpath", search_path, binary], check=True)


def copy_libraries(libraries: dict[str, Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in libraries.items():
        copy = Path(shutil.copyfile(source, folder / own_name(name)))
        subprocess.run(["strip", "--strip-debug", copy], check=True)
        subprocess.run(["patchelf", "--set-soname", copy.name, copy], check=True)
        point_to_copies(copy, list(libraries), "$ORIGIN")


def needs_of(binaries: list[Path], brings_libstdcxx: bool) -> Needs:
    wanted = "".join(section for binary in binaries for section in
                     subprocess.check_output(["readelf", "--version-info", binary],
                                             text=True).split("Version needs")[1:])
    glibc = max(map(int, re.findall(r"GLIBC_2\.(\d+)", wanted)))
    if brings_libstdcxx:
        return Needs(max(glibc, OLDEST_GLIBC_OF_CONDA), 0)
    symbols = max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", wanted)))
    gcc, glibc_beside_it = next(system for version, system in SYSTEMS_WITH_LIBSTDCXX.items() if version >= symbols)
    return Needs(max(glibc, glibc_beside_it), gcc)


def bundle(build: Path, prefix: Path) -> Needs:
    libraries = libraries_of(build / "osmia") | libraries_of(build / "libosmia.so")
    program, library = prefix / "bin/osmia", (prefix / "lib/libosmia.so").resolve()
    copy_libraries(libraries, prefix / "lib/osmia")
    point_to_copies(program, list(libraries), "$ORIGIN/../lib/osmia")
    # In the Python package, and on Spark's executors, the copies lie right beside it.
    point_to_copies(library, list(libraries), "$ORIGIN/osmia:$ORIGIN")

    compiled_in = map(Path, (build / "compiled_in.txt").read_text().splitlines())
    write_notices([*libraries.values(), *compiled_in], prefix / "share/osmia/notices")
    return needs_of([program, library, *(prefix / "lib/osmia").iterdir()], any(map(OF_GCC.match, libraries)))


if __name__ == "__main__":
    print(bundle(Path(sys.argv[1]), Path(sys.argv[2])).debian_packages())
