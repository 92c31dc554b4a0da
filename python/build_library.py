"""The steps that put libosmia.so into the wheel. They use the checkout's build folder, so little is compiled twice."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py


class BuildWithLibrary(build_py):
    def run(self) -> None:
        super().run()
        if not Path("build/CMakeCache.txt").exists():
            subprocess.run(["cmake", "-B", "build", "-G", "Ninja"], check=True)
        subprocess.run(["cmake", "--build", "build", "--target", "osmia_shared", f"-j{os.cpu_count()}"], check=True)
        shutil.copy("build/libosmia.so", Path(self.build_lib, "osmia"))


class PlatformWheel(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        """ctypes ties the wheel to a platform, but to no release of Python."""
        return "py3", "none", sysconfig.get_platform().replace("-", "_")
