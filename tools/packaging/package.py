#!/usr/bin/env python3
"""Packs a finished build as an archive, a wheel and a Debian package, and prints their paths."""

from __future__ import annotations

import argparse
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from bundle import bundle
from metadata import PROJECT, VERSION
from wheel_file import write_wheel

KINDS = ["archive", "wheel", "deb"]


def write_archive(prefix: Path, folder: Path) -> Path:
    def as_roots(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid = member.gid = 0
        member.uname = member.gname = "root"
        return member

    path = folder / f"{prefix.name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(prefix, prefix.name, filter=as_roots)
    return path


def write_deb(build: Path, scratch: Path, folder: Path) -> Path:
    subprocess.run(["cpack", "--config", build / "CPackConfig.cmake", "-B", scratch], check=True,
                   stdout=subprocess.DEVNULL)
    [package] = scratch.glob("*.deb")
    return Path(shutil.copy(package, folder))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("--build", type=Path, default=PROJECT / "build", help=argparse.SUPPRESS)
    parser.add_argument("--only", choices=KINDS)
    parser.add_argument("--into", type=Path, default=PROJECT / "dist", metavar="FOLDER")
    options = parser.parse_args()
    kinds = [options.only] if options.only else KINDS
    options.into.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, f"osmia-{VERSION}-linux-{platform.machine()}")
        subprocess.run(["cmake", "--install", options.build, "--strip", "--prefix", prefix], check=True,
                       stdout=subprocess.DEVNULL)
        glibc = bundle(options.build, prefix).glibc_minor
        if "archive" in kinds:
            print(write_archive(prefix, options.into))
        if "wheel" in kinds:
            print(write_wheel(prefix, f"manylinux_2_{glibc}_{platform.machine()}", options.into))
        if "deb" in kinds:
            print(write_deb(options.build.resolve(), Path(scratch), options.into))
    print(f"These run on glibc 2.{glibc} and later.", file=sys.stderr)


if __name__ == "__main__":
    main()
