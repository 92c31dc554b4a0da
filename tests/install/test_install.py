"""Installs and packages the build in $OSMIA_BUILD, and uses the result as another project would."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["OSMIA_BUILD"]).resolve()
COMPILER = os.environ.get("CXX", "c++")
HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
EMBED_OUTPUT = "East: 167 orders, 31270.75\nNorth: 167 orders, 31312.50\nSouth: 166 orders, 31104.25\n"


def run(*command: str | Path, cwd: Path | None = None, **variables: str) -> str:
    # The last four would stand in for a consumer's own choices.
    ignored = ("OSMIA_", "CMAKE_", "CXXFLAGS", "CPATH", "DESTDIR")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(ignored)} | variables
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


class ScratchTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))


class InstalledTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        run("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved")
        self.library = next(self.prefix.rglob("libosmia.so"))

    def test_find_package(self) -> None:
        consumer = self.folder / "consumer"
        run("cmake", "-G", "Ninja", "-S", HERE / "installed", "-B", consumer, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        run("cmake", "--build", consumer)
        self.assertEqual(run(consumer / "embed"), EMBED_OUTPUT)

    def test_pkg_config(self) -> None:
        flags = run("pkg-config", "--cflags", "--libs", "osmia", PKG_CONFIG_PATH=str(self.library.parent / "pkgconfig"))
        source = self.prefix / "share/osmia/examples/embed.cpp"
        run(COMPILER, "-std=c++20", source, *shlex.split(flags), "-o", self.folder / "embed")
        self.assertEqual(run(self.folder / "embed", LD_LIBRARY_PATH=str(self.library.parent)), EMBED_OUTPUT)

    def test_a_c_program(self) -> None:
        run("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-I", self.prefix / "include",
            HERE / "consumer.c", self.library, "-o", self.folder / "consumer")
        output = run(self.folder / "consumer", LD_LIBRARY_PATH=str(self.library.parent))
        self.assertRegex(output, r"^6 rows\nsum 33\n\d+\.\d+\.\d+\n$")

    def test_each_header_stands_alone_and_shows_no_dependency(self) -> None:
        headers = sorted(path.name for path in (self.prefix / "include/osmia").glob("*.h"))
        self.assertIn("osmia.h", headers)
        for header in headers:
            with self.subTest(header):
                (self.folder / "alone.cpp").write_text(f"#include <osmia/{header}>\n")
                run(COMPILER, "-std=c++20", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-MD", "-MF", "alone.d",
                    "-I", "moved/include", "alone.cpp", cwd=self.folder)
                self.assertNotRegex((self.folder / "alone.d").read_text(),
                                    "include/(antlr4|boost|cctz|fmt|mariadb|pcre2|simdjson|utf8proc|xsimd)")

    def test_only_the_public_interface_is_exported(self) -> None:
        symbols = run("nm", "--dynamic", "--defined-only", "--demangle", "--format=just-symbols", self.library)
        self.assertIn("osmia::Appender::commit()", symbols)
        for symbol in symbols.splitlines():
            self.assertRegex(symbol, r"^((typeinfo|typeinfo name|vtable) for )?osmia(::(?!engine::)|_)")


class FetchContentTest(ScratchTest):
    def test_nothing_leaks_into_the_parent(self) -> None:
        run("cmake", "-G", "Ninja", "-S", HERE / "fetched", "-B", self.folder)
        self.assertIn("\nCMAKE_BUILD_TYPE:STRING=\n", (self.folder / "CMakeCache.txt").read_text())
        self.assertFalse((self.folder / "CPackConfig.cmake").exists())
        [entry] = json.loads((self.folder / "compile_commands.json").read_text())
        flags = [word for word in shlex.split(entry["command"]) if word.startswith("-") and word not in ("-c", "-o")]
        self.assertEqual([Path(flag[2:]).resolve() for flag in flags if flag.startswith("-I")],
                         [PROJECT / "api/include"])
        self.assertEqual([flag for flag in flags if not flag.startswith(("-I", "-std="))], [])


class DebianPackageTest(ScratchTest):
    def test_its_program_runs_an_example_outside_the_checkout(self) -> None:
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", self.folder, "-D",
            "CPACK_DEBIAN_COMPRESSION_TYPE=zstd", cwd=self.folder)
        [package] = self.folder.glob("osmia_*.deb")
        needs = {each.split()[0] for each in run("dpkg-deb", "--field", package, "Depends").split(",")}
        self.assertLessEqual({"libc6", "libstdc++6", "libzstd1", "tzdata"}, needs)

        run("dpkg-deb", "-x", package, self.folder / "root")
        example = ("-S", "-f", "examples/districts.sql")
        rows = run(self.folder / "root/usr/bin/osmia", *example, cwd=self.folder / "root/usr/share/osmia")
        self.assertNotEqual(rows, "")
        self.assertEqual(rows, run(BUILD / "osmia", *example, cwd=PROJECT))
