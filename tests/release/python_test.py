"""The Python package, installed by pip from each wheel and from a git URL."""

import json
import os
import shutil
import sys
import zipfile

from systems import (ANSWER, ARM64, ARM64_HOSTS, QUERY, SOURCE, SYSTEMS, TOOLS, WINDOWS,
                     WINDOWS_HOSTS, X86_64, TestCase, run)

PIP_INSTALL = ["-m", "pip", "install", "--no-index", "--disable-pip-version-check"]

SEARCH = f"""
import os, sqlite3, kfold
assert os.path.isabs(kfold.loadable_path()) and os.path.isfile(kfold.loadable_path())
db = sqlite3.connect("seals.db")
kfold.load(db)
print(*db.execute("{QUERY}").fetchone())
try:
    db.execute("SELECT load_extension(?)", [kfold.loadable_path()])
except sqlite3.OperationalError as error:
    print(error)
"""

# Runs a host whose connections lack the method, as in a Python built without extensions.
WITHOUT_EXTENSIONS = """
import functools, runpy, sqlite3, sys
class Connection(sqlite3.Connection):
    enable_load_extension = property()
sqlite3.connect = functools.partial(sqlite3.connect, factory=Connection)
runpy.run_module(sys.argv.pop(1), run_name="__main__")
"""


class Python(TestCase):
    def setUp(self):
        super().setUp()
        X86_64.shell("seals.db", ".import seals.csv", folder=self.here)
        (self.here / "search.py").write_text(SEARCH)

    def assert_answers(self, *python, **options):
        printed = run(*python, "search.py", folder=self.here, **options)
        self.assertEqual(printed.splitlines(), [ANSWER, "not authorized"])

    def new_environment(self, *options):
        """The path of its Python."""
        run(sys.executable, "-m", "venv", *options, self.here / "venv")
        return self.here / "venv/bin/python"

    def test_wheel_contains_archive_extension_and_notices(self):
        for system in SYSTEMS:
            with self.subTest(system.name), zipfile.ZipFile(system.wheel) as wheel:
                extension = wheel.read(f"kfold/{system.extension.name}")
                self.assertTrue(extension == system.extension.read_bytes())
                self.assertIn("kfold/py.typed", wheel.namelist())
                self.assertIn("kfold/notices/jansson", wheel.namelist())

    def test_the_wheel_needs_no_compiler_and_runs_on_glibc_2_28(self):
        python = self.new_environment()
        nothing_else = {"PATH": str(python.parent)}
        run(python, *PIP_INSTALL, X86_64.wheel, environment=nothing_else)
        self.assert_answers(python, environment=nothing_else)
        glibc = TOOLS / "linux-x86_64/env/x86_64-conda-linux-gnu/sysroot/lib64"
        self.assert_answers(glibc / "ld-2.28.so", "--library-path", glibc, python)

    def test_wheel_runs_on_arm64(self):
        run(sys.executable, *PIP_INSTALL, "--platform", ARM64.wheel_tag, "--only-binary=:all:",
            "--target", self.here, ARM64.wheel)
        self.assert_answers(*ARM64.emulator, ARM64_HOSTS / "usr/bin/python3.11")

    def test_wheel_runs_on_windows(self):
        run(*WINDOWS.emulator, WINDOWS_HOSTS / "python.exe", "-m", "venv", "venv", folder=self.here)
        python = [*WINDOWS.emulator, self.here / "venv/Scripts/python.exe"]
        run(*python, *PIP_INSTALL, WINDOWS.wheel)
        self.assert_answers(*python)

    def query_hosts(self, query, *launcher):
        """Returns the lines that sqlite-utils prints for `query`, and those of Datasette."""
        (self.here / "metadata.json").write_text(
            json.dumps({"databases": {"seals": {"queries": {"search": query}}}}))
        hosts = (["sqlite_utils", "seals.db", query],
                 ["datasette", "seals.db", "--metadata", "metadata.json", "--setting",
                  "sql_time_limit_ms", "60000", "--get", "/seals/search.json?_shape=array"])
        return [run(self.here / "venv/bin/python", "-W", "ignore", *launcher, *host,
                    folder=self.here).splitlines() for host in hosts]

    def test_datasette_and_sqlite_utils_find_the_plugin(self):
        python = self.new_environment("--system-site-packages", "--without-pip")
        run(python, *PIP_INSTALL, X86_64.wheel)
        for result, in self.query_hosts(QUERY, "-m"):
            self.assertEqual(json.loads(result), [{"answer": ANSWER}])

    def test_hosts_work_when_the_extension_cannot_be_loaded(self):
        python = self.new_environment("--system-site-packages", "--without-pip")
        run(python, *PIP_INSTALL, X86_64.wheel)
        query = "SELECT count(*) AS n FROM seals"
        outputs = self.query_hosts(query, "-c", WITHOUT_EXTENSIONS)
        extension, = self.here.glob("venv/lib/*/site-packages/kfold/kfold.so")
        extension.write_text("not a library")
        for warning, result in outputs + self.query_hosts(query, "-m"):
            self.assertIn("kfold's SQL functions are unavailable", warning)
            self.assertEqual(json.loads(result), [{"n": 30}])

    def test_pip_builds_it_from_a_git_url(self):
        # A new repository, so that changes are tested before they are committed.
        repository = self.here / "repository"
        shutil.copytree(SOURCE, repository,
                        ignore=shutil.ignore_patterns(".git", "build", "build-*"))
        for command in ["init"], ["add", "."], ["commit", "--message", "All"]:
            run("git", "-c", "user.name=test", "-c", "user.email=", *command, folder=repository)
        python = self.new_environment("--system-site-packages", "--without-pip")
        run(python, *PIP_INSTALL, "--no-build-isolation", f"git+{repository.as_uri()}",
            environment=os.environ | {"CMAKE_BUILD_PARALLEL_LEVEL": str(os.cpu_count())})
        shutil.rmtree(repository)
        self.assert_answers(python)
