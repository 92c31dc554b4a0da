"""Packs the build, and uses each package outside the checkout."""

import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from consumers import BUILD, EMBED_OUTPUT, HERE, PROJECT, ScratchTest, run


class PackageTest(ScratchTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.dist = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run(sys.executable, "-B", PROJECT / "tools/packaging/package.py", "--build", BUILD, "--into", cls.dist)
        [archive] = cls.dist.glob("osmia-*-linux-*.tar.gz")
        run("tar", "-xf", archive, cwd=cls.dist)
        cls.prefix = (cls.dist / archive.name.removesuffix(".tar.gz")).rename(cls.dist / "any folder 城")

    def test_the_archive_runs_the_jobs_from_any_folder_and_through_a_link(self) -> None:
        self.assertEqual({path.name for path in self.prefix.iterdir()}, {"bin", "include", "lib", "libexec", "share"})
        (self.folder / "osmia").symlink_to(self.prefix / "bin/osmia")
        self.check_jobs(self.folder / "osmia", cwd=self.prefix / "share/osmia")
        self.assertEqual(run(self.prefix / "libexec/osmia/hive", "-e", "SELECT 7 / 2", HOME=str(self.folder)), "3.5\n")

    def test_it_takes_only_the_c_and_cpp_libraries_from_the_system(self) -> None:
        for binary in ("bin/osmia", "lib/libosmia.so"):
            for name, path in re.findall(r"(\S+) => (.*)", run("ldd", self.prefix / binary)):
                if not path.startswith(str(self.prefix)):
                    self.assertRegex(name, r"^lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+)\.so")
                    self.assertRegex(path, "^(/usr)?/lib")

    def test_it_has_the_notices_of_what_is_inside(self) -> None:
        notices = self.prefix / "share/osmia/notices"
        listed = re.findall(r"^(\S+) \S*\d\S*: ", (notices / "README.txt").read_text(), re.MULTILINE)
        for library in ("abseil", "antlr", "boost", "cli11", "edit", "fmt", "mimalloc", "nettle", "simdjson", "xsimd",
                        "zstd"):
            [name, *_] = [name for name in listed if library in name]
            self.assertRegex("".join(path.read_text(errors="replace") for path in (notices / name).iterdir()),
                             "(?i)copyright")
        self.assertIn("GNU LESSER GENERAL PUBLIC LICENSE", "".join(map(Path.read_text, (notices / "nettle").iterdir())))

    def test_a_cpp_program_links_to_the_archive(self) -> None:
        run("cmake", "-G", "Ninja", "-S", HERE / "installed", "-B", self.folder, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        run("cmake", "--build", self.folder)
        self.assertEqual(run(self.folder / "embed"), EMBED_OUTPUT)

    def test_the_wheel_in_a_new_environment(self) -> None:
        [wheel] = self.dist.glob("osmia-*-py3-none-manylinux_2_*.whl")
        venv = self.new_environment()
        run(venv / "bin/pip", "install", "--no-index", wheel)
        self.check_environment(venv)
        run(venv / "bin/pip", "uninstall", "-y", "osmia")
        self.assertEqual([path for path in venv.rglob("*osmia*") if path.is_file()], [])

    @unittest.skipUnless(shutil.which("dpkg-deb"), "this distribution has no dpkg")
    def test_the_debian_package_needs_nothing_that_one_release_alone_has(self) -> None:
        [package] = self.dist.glob("osmia_*.deb")
        self.assertRegex(run("dpkg-deb", "--field", package, "Depends"),
                         r"^libc6 \(>= 2\.\d+\), (libstdc\+\+6 \(>= \d+\), )?tzdata\n$")
        run("dpkg-deb", "-x", package, self.folder)
        self.check_jobs(self.folder / "usr/bin/osmia", cwd=self.folder / "usr/share/osmia")

    def test_what_is_loaded_on_first_use_names_its_package(self) -> None:
        # A file that is no library hides the system's.
        for library in ("libcurl.so.4", "libmariadb.so.3", "libssl.so.3"):
            (self.folder / library).write_text("none")
        missing = {"LD_LIBRARY_PATH": str(self.folder), "TZDIR": str(self.folder), "TZ": "Asia/Shanghai", "PATH": ""}
        for package, arguments in {
            "libcurl4": ["--conf", "fs.s3a.endpoint=http://127.0.0.1:1", "--conf", "fs.s3a.access.key=dummy",
                         "--conf", "fs.s3a.secret.key=dummy", "-e", "FROM csv.`s3a://bucket/a`"],
            "libmariadb3": ["-e", "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:mysql://127.0.0.1:1/d', dbtable 't')"],
            "libssl3": ["serve", "-w", "warehouse", "--port", "0", "--tls-cert", "a", "--tls-key", "b"],
            "default-jre-headless": ["-e", "SELECT reflect('java.lang.Math', 'abs', 1)"],
            "tzdata": ["-e", "SELECT hour(timestamp_seconds(0))"],
            "tzdata,": ["-e", "SET TIME ZONE 'Europe/Paris'"],
        }.items():
            with self.subTest(package):
                done = subprocess.run([self.prefix / "bin/osmia", *arguments], cwd=self.folder, env=missing,
                                      capture_output=True, text=True)
                self.assertEqual((done.returncode, done.stdout), (1, ""))
                self.assertIn(package, done.stderr)
