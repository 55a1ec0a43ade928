"""The archives and the .deb: what they hold, what they need, and that they run."""

import gzip
import os
import re

from systems import ANSWER, ARM64, BUILT, DIST, QUERY, SYSTEMS, X86_64, TestCase, only, run

IMPORT = ".import --csv seals.csv seals"
GLIBC = {"libc.so.6", "libm.so.6", "libmvec.so.1", "libpthread.so.0", "libdl.so.2",
         "ld-linux-x86-64.so.2", "ld-linux-aarch64.so.1"}


def dynamic_entries(path, kind):
    return set(re.findall(rf"\({kind}\).*\[(.*)\]", run("readelf", "--dynamic", "--wide", path)))


class Archives(TestCase):
    def test_every_file_has_its_checksum(self):
        checked = run("sha256sum", "--check", "--strict", "SHA256SUMS", folder=DIST).splitlines()
        files = [f"{path.name}: OK" for path in DIST.iterdir() if path.name != "SHA256SUMS"]
        self.assertCountEqual(checked, files)
        self.assertEqual(len(files), 2 * len(SYSTEMS) + 1)

    def test_shell_runs_search(self):
        for system in SYSTEMS:
            with self.subTest(system.name):
                self.assertIn(ANSWER, system.shell("seals.csv", QUERY, folder=self.here))

    def test_shell_imports_gzip_file(self):
        compressed = gzip.compress((self.here / "seals.csv").read_bytes())
        (self.here / "seals.csv.gz").write_bytes(compressed)
        for system in SYSTEMS:
            with self.subTest(system.name):
                self.assertIn(ANSWER, system.shell("seals.csv.gz", QUERY, folder=self.here))

    def test_extension_runs_in_sqlite3_shell(self):
        for system in SYSTEMS:
            with self.subTest(system.name):
                printed = system.stock_shell(IMPORT, QUERY + ";", folder=self.here)
                self.assertEqual(printed.strip(), ANSWER)

    def test_archives_include_license_notices(self):
        holders = ["The OpenBLAS Project", "University of Tennessee", "Petri Lehtinen",
                   "Steven G. Johnson", "Yann Collet", "Jean-loup Gailly",
                   "LESSER GENERAL PUBLIC LICENSE"]
        for system in SYSTEMS:
            notices = only(system.folder.rglob("notices"))
            text = "".join(path.read_text(errors="replace")
                           for path in notices.rglob("*") if path.is_file())
            for holder in holders:
                self.assertTrue(holder in text, f"{system.name} lacks the notice of {holder}")

    def test_on_linux_the_extension_needs_only_glibc_2_28(self):
        for system in X86_64, ARM64:
            with self.subTest(system.name):
                self.assertLessEqual(dynamic_entries(system.extension, "NEEDED"), GLIBC)
                self.assertFalse(dynamic_entries(system.extension, "R(?:UN)?PATH"))
                versions = run("readelf", "--version-info", system.extension)
                self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions))), 28)

    def test_on_linux_the_shell_links_readline_and_libcsv_dynamically(self):
        for system in X86_64, ARM64:
            with self.subTest(system.name):
                shell = system.folder / system.shell_file
                self.assertEqual(dynamic_entries(shell, "NEEDED") - GLIBC,
                                 {"libreadline.so.8", "libcsv.so"})
                self.assertEqual(dynamic_entries(shell, "R(?:UN)?PATH"), {"$ORIGIN/../lib/kfold"})

    def test_the_extension_is_at_most_8_mb(self):
        for system in SYSTEMS:
            self.assertLessEqual(system.extension.stat().st_size, 8_000_000, system.name)

    def test_deb_depends_on_shell_libraries(self):
        dependencies = run("dpkg-deb", "--field", only(DIST.glob("*.deb")), "Depends")
        for package in "libcsv3", "libreadline8", "zlib1g":
            self.assertIn(package, dependencies)

    def test_the_deb_installs_in_a_minimal_debian(self):
        release = run("sh", "-c", ". /etc/os-release && echo $VERSION_CODENAME").strip()
        sources = re.findall(r"^deb \[.*\] (.*)", (BUILT / "apt/sources.list").read_text(), re.M)
        printed = run(
            "mmdebstrap", "--quiet", "--variant=apt", "--format=null", "--skip=chroot/mount",
            f"--customize-hook=upload '{only(DIST.glob('*.deb'))}' /kfold.deb",
            "--customize-hook=copy-in seals.csv /",
            '--customize-hook=chroot "$1" apt-get install --yes --install-recommends /kfold.deb',
            f'--customize-hook=chroot "$1" sqlite3 :memory: ".load kfold" "{IMPORT}" "{QUERY}"',
            f'--customize-hook=chroot "$1" kfold seals.csv "{QUERY}"',
            release, os.devnull, *[f"deb {source}" for source in sources], folder=self.here)
        self.assertEqual(printed.count(ANSWER), 2, printed)
