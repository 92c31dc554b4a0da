"""The notices of the libraries in a package, as the distribution that has built them gives them."""

from __future__ import annotations

import json
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

INTRODUCTION = """\
Osmia's packages hold the libraries below, unchanged but for the names of their files. The folder of each has its
copyright notice and its licence. A shared library, in lib/osmia or beside the Python package, can be replaced by
another build of it under the same name. Each line ends with where its source can be had.

"""


@dataclass(frozen=True, order=True)
class Origin:
    name: str
    version: str
    source: str
    notices: tuple[Path, ...]


def from_conda(file: Path, prefix: Path) -> Origin:
    relative = str(file.relative_to(prefix))
    for record in (prefix / "conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        if relative in package["files"]:
            licences = [*sorted(Path(package["extracted_package_dir"], "info/licenses").rglob("*")),
                        *(prefix / path for path in package["files"] if path.startswith("share/licenses/"))]
            return Origin(package["name"], package["version"],
                          f"{package['license']}; conda-forge's package names the source in info/recipe",
                          tuple(filter(Path.is_file, licences)))
    raise SystemExit(f"no conda package holds {file}, so its notice cannot be found")


def from_debian(file: Path) -> Origin:
    # Debian 12 records some files under /lib, which is a link to /usr/lib.
    owners = subprocess.run(["dpkg-query", "--search", file, str(file).removeprefix("/usr")], capture_output=True,
                            text=True)
    if not owners.stdout:
        raise SystemExit(f"no Debian package holds {file}, so its notice cannot be found")
    owner = owners.stdout.split(": ")[0]
    fields = "--showformat=${Package} ${source:Package} ${source:Version}"
    package, name, version = subprocess.check_output(["dpkg-query", "--show", fields, owner], text=True).split()
    notice = Path("/usr/share/doc", package, "copyright")
    # Debian's notices only point to the licences that many packages share.
    shared = {Path(path.rstrip(".")) for path in re.findall(r"/usr/share/common-licenses/[\w.-]+", notice.read_text())}
    return Origin(name, version, f"https://snapshot.debian.org/package/{name}/",
                  (notice, *sorted(filter(Path.exists, shared))))


def origin_of(file: Path) -> Origin:
    prefix = next((folder for folder in file.parents if (folder / "conda-meta").is_dir()), None)
    return from_conda(file, prefix) if prefix else from_debian(file)


def write_notices(files: Iterable[Path], folder: Path) -> None:
    """For the libraries that the files belong to."""
    origins = {origin.name: origin for origin in sorted({origin_of(file.resolve()) for file in files})}
    for origin in origins.values():
        if not origin.notices:
            raise SystemExit(f"the licence of {origin.name} is not on this machine; install that package again")
        (folder / origin.name).mkdir(parents=True)
        for notice in origin.notices:
            copy = folder / origin.name / notice.name
            shutil.copyfile(notice, copy.with_name(f"{notice.parent.name}-{notice.name}") if copy.exists() else copy)
    lines = (f"{origin.name} {origin.version}: {origin.source}\n" for origin in origins.values())
    (folder / "README.txt").write_text(INTRODUCTION + "".join(lines))
