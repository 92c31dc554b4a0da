"""Writes the wheel, as the specification "Binary distribution format" has it."""

from __future__ import annotations

import base64
import hashlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from bundle import libraries_of
from metadata import ENTRY_POINTS, PROJECT, VERSION, core_metadata

# A wheel cannot hold a link, and the program acts by the name that it is called by.
LAUNCHER = b'#!/usr/bin/env bash\nexec -a "${0##*/}" "${0%/*}/../../bin/osmia" "$@"\n'

# A name in the wheel, the content, and whether it is a program.
Member = tuple[str, bytes, bool]


def tree(folder: Path, name: str) -> Iterator[Member]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and "__pycache__" not in path.parts:
            yield f"{name}/{path.relative_to(folder)}", path.read_bytes(), bool(path.stat().st_mode & 0o100)


def members(prefix: Path) -> Iterator[Member]:
    """The program goes into the environment as the archive has it, and so starts without Python."""
    data = f"osmia-{VERSION}.data"
    yield from tree(PROJECT / "python/osmia", "osmia")
    yield "osmia/libosmia.so", (prefix / "lib/libosmia.so").read_bytes(), True
    for name, path in libraries_of(prefix / "lib/libosmia.so").items():
        yield f"osmia/{name}", path.read_bytes(), False
    yield f"{data}/scripts/osmia", (prefix / "bin/osmia").read_bytes(), True
    for name, path in libraries_of(prefix / "bin/osmia").items():
        yield f"{data}/data/lib/osmia/{name}", path.read_bytes(), False
    for launcher in sorted((prefix / "libexec/osmia").iterdir()):
        yield f"{data}/data/libexec/osmia/{launcher.name}", LAUNCHER, True
    yield from tree(prefix / "share/osmia", f"{data}/data/share/osmia")
    yield from tree(prefix / "include/osmia", f"{data}/data/include/osmia")


def write_wheel(prefix: Path, platform: str, folder: Path) -> Path:
    """From a bundled installation. ctypes ties it to a platform, but to no release of Python."""
    tag, info = f"py3-none-{platform}", f"osmia-{VERSION}.dist-info"
    about = {"METADATA": core_metadata(), "entry_points.txt": ENTRY_POINTS,
             "WHEEL": f"Wheel-Version: 1.0\nGenerator: osmia\nRoot-Is-Purelib: false\nTag: {tag}\n"}
    path = folder / f"osmia-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        def add(name: str, content: bytes, is_program: bool) -> str:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
            return f"{name},sha256={digest},{len(content)}\n"

        record = [add(*member) for member in members(prefix)]
        record += [add(f"{info}/{name}", text.encode(), False) for name, text in about.items()]
        add(f"{info}/RECORD", "".join([*record, f"{info}/RECORD,,\n"]).encode(), False)
    return path
