"""What `./dev test --install` runs. Each of the first two compiles the last commit anew, and the third needs root."""

import os
import shutil
import sys
import unittest

from consumers import BUILD, EMBED_OUTPUT, HERE, PROJECT, ScratchTest, run


class FromScratch(ScratchTest):
    def test_pip_installs_from_a_git_url(self) -> None:
        venv = self.new_environment()
        run(venv / "bin/pip", "install", "--no-index", "--no-cache-dir", f"git+{PROJECT.as_uri()}")
        self.check_environment(venv)

    def test_fetch_content_builds_from_a_git_url(self) -> None:
        commit = run("git", "rev-parse", "HEAD", cwd=PROJECT).strip()
        run("cmake", "-G", "Ninja", "-S", HERE / "fetched", "-B", self.folder,
            f"-DORIGIN=GIT_REPOSITORY;{PROJECT.as_uri()};GIT_TAG;{commit}")
        run("cmake", "--build", self.folder, "--parallel", str(os.cpu_count()))
        self.assertEqual(run(self.folder / "embed"), EMBED_OUTPUT)
        shutil.copytree(PROJECT / "examples", self.folder / "examples")
        self.check_jobs(self.folder / "run_file", cwd=self.folder)

    def test_the_packages_run_in_a_bare_debian_13(self) -> None:
        root = self.folder / "root"
        run("debootstrap", "--variant=minbase", "trixie", root)
        made = run(sys.executable, "-B", PROJECT / "tools/packaging/package.py", "--build", BUILD, "--into",
                   root / "tmp")
        archive, _, deb = (os.path.basename(path) for path in made.splitlines())
        run("tar", "-xf", root / "tmp" / archive, "-C", root / "opt")
        prefix = "/opt/" + archive.removesuffix(".tar.gz")
        # The dynamic linker finds the program's folder through /proc, which is mounted for these processes alone.
        inside = [str(shutil.which("unshare")), "--mount-proc", "--pid", "--fork", f"--root={root}"]
        self.check_jobs(*inside, f"--wd={prefix}/share/osmia", f"{prefix}/bin/osmia", cwd=root)
        run(*inside, "dpkg", "--install", f"/tmp/{deb}")
        self.check_jobs(*inside, "--wd=/usr/share/osmia", "/usr/bin/osmia", cwd=root)


if __name__ == "__main__":
    unittest.main()
