"""What `pip install` calls to build the package from its sources (PEP 517).

./dev does the work, in the checkout's build folder, so that nothing is compiled twice.
"""

from __future__ import annotations

import io
import subprocess
import tarfile
from pathlib import Path
from typing import Any

from metadata import PROJECT, VERSION, core_metadata


def prepare_metadata_for_build_wheel(metadata_directory: str, config_settings: Any = None) -> str:
    """So pip can resolve the requirements before anything is compiled."""
    folder = Path(metadata_directory, f"osmia-{VERSION}.dist-info")
    folder.mkdir()
    (folder / "METADATA").write_text(core_metadata())
    return folder.name


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    made = subprocess.check_output(["bash", PROJECT / "dev", "package", "--only", "wheel", "--into", wheel_directory],
                                   text=True)
    return Path(made.strip()).name


def build_sdist(sdist_directory: str, config_settings: Any = None) -> str:
    name = f"osmia-{VERSION}"
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as sources:
        for path in subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT, text=True).split("\0")[:-1]:
            sources.add(PROJECT / path, f"{name}/{path}")
        about = tarfile.TarInfo(f"{name}/PKG-INFO")
        about.size = len(content := core_metadata().encode())
        sources.addfile(about, io.BytesIO(content))
    return f"{name}.tar.gz"
