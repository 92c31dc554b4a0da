"""What the tests of installing share. $OSMIA_BUILD is the build folder."""

import os
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["OSMIA_BUILD"]).resolve()
COMPILER = os.environ.get("CXX", "c++")
HERE = Path(__file__).resolve().parent
PROJECT = HERE.parent.parent
EMBED_OUTPUT = "East: 167 orders, 31270.75\nNorth: 167 orders, 31312.50\nSouth: 166 orders, 31104.25\n"
JOBS = ["hot_products", "area_ranking", "top_courses", "json_logs", "districts"]
PYTHON_JOB = """import osmia, sys
for row in osmia.connect().sql(open(sys.argv[1]).read()):
    print(*("NULL" if value is None else value for value in row), sep="\\t")"""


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

    def check_jobs(self, *program: str | Path, cwd: Path, jobs: list[str] = JOBS) -> None:
        """The examples must print what they do in the checkout, and no timing lines."""
        for job in jobs:
            with self.subTest(job):
                expected = run(BUILD / "osmia", f"examples/{job}.sql", cwd=PROJECT)
                self.assertNotEqual(expected, "")
                done = subprocess.run([*program, f"examples/{job}.sql"], cwd=cwd, env={"PATH": ""}, capture_output=True,
                                      text=True)
                self.assertEqual((done.stdout, done.stderr), (expected, ""))

    def new_environment(self) -> Path:
        """A virtual environment of Python."""
        run(sys.executable, "-m", "venv", self.folder / "venv")
        return self.folder / "venv"

    def check_environment(self, venv: Path) -> None:
        examples = venv / "share/osmia"
        self.check_jobs(venv / "bin/osmia", cwd=examples)
        self.check_jobs(venv / "bin/python", "-c", PYTHON_JOB, cwd=examples,
                        jobs=["hot_products", "top_courses", "districts"])
        self.assertEqual(run(venv / "libexec/osmia/hive", "-e", "SELECT 7 / 2", HOME=str(self.folder)), "3.5\n")
