"""Installs the build in $OSMIA_BUILD, and uses the result as another project would."""

import json
import shlex
from pathlib import Path

from consumers import BUILD, COMPILER, EMBED_OUTPUT, HERE, PROJECT, ScratchTest, run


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
                                    "include/(absl|antlr4|boost|fmt|mariadb|pcre2|simdjson|utf8proc|xsimd)")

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
