"""The files that `./run release` has made, and how to run each system's programs here."""

import functools
import os
import shutil
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILT = SOURCE / "build-release"
DIST = BUILT / "dist"
TOOLS = BUILT / "tools"

# The README's first query, and its answer according to tests/reference/seals_ridge.csv.
QUERY = ("SELECT round(lambda, 2) || ' ' || round(mse, 2) AS answer "
         "FROM (SELECT * FROM cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))) WHERE best")
ANSWER = "24.77 286.19"

_UNPACKED = tempfile.TemporaryDirectory(prefix="kfold archives é ")


def run(*command, folder=None, environment=None, script=""):
    """What the command prints to either stream. It must succeed."""
    done = subprocess.run([str(word) for word in command], cwd=folder, env=environment,
                          input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          encoding="utf-8", errors="replace", timeout=900)
    assert done.returncode == 0, f"status {done.returncode} from {command}:\n{done.stdout}"
    return done.stdout


def only(paths):
    [path] = paths
    return path


@functools.cache
def unpacked(archive):
    folder = Path(_UNPACKED.name, archive.name)
    folder.mkdir()
    run("cmake", "-E", "tar", "xf", archive, folder=folder)
    return only(folder.iterdir())


@dataclass
class System:
    name: str
    wheel_tag: str
    emulator: list
    sqlite3: Path
    shell_file: str = "bin/kfold"
    extension_file: str = "lib/kfold.so"

    @property
    def folder(self):
        return unpacked(only(DIST.glob(f"kfold-*-{self.name}.*")))

    @property
    def extension(self):
        return self.folder / self.extension_file

    @property
    def wheel(self):
        return only(DIST.glob(f"kfold-*-py3-none-{self.wheel_tag}.whl"))

    def shell(self, *arguments, **options):
        return run(*self.emulator, self.folder / self.shell_file, *arguments, **options)

    def stock_shell(self, *commands, **options):
        """Runs the commands in the sqlite3 shell, once it has loaded the extension by its path."""
        script = "\n".join([f".load '{self.extension.with_suffix('')}'", *commands, ""])
        return run(*self.emulator, self.sqlite3, "-bail", "-init", os.devnull, script=script,
                   **options)


ARM64_HOSTS = TOOLS / "linux-arm64/hosts"
WINDOWS_HOSTS = TOOLS / "windows-x86_64/hosts"

X86_64 = System("linux-x86_64", "manylinux_2_28_x86_64", [], Path("/usr/bin/sqlite3"))
ARM64 = System("linux-arm64", "manylinux_2_28_aarch64", ["qemu-aarch64", "-L", ARM64_HOSTS],
               ARM64_HOSTS / "usr/bin/sqlite3")
WINDOWS = System("windows-x86_64", "win_amd64", [SOURCE / "packaging/wine"],
                 WINDOWS_HOSTS / "Library/bin/sqlite3.exe", "kfold.exe", "kfold.dll")
SYSTEMS = [X86_64, ARM64, WINDOWS]


class TestCase(unittest.TestCase):
    """Each test has a new folder outside the checkout, `here`, that holds seals.csv."""

    def setUp(self):
        self.here = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="kfold-")))
        shutil.copy(SOURCE / "data/seals.csv", self.here)
