"""Each BLAS kernel that the x86-64 extension keeps is chosen where it should be, and is right."""

import os
from pathlib import Path

from systems import ANSWER, BUILT, QUERY, SOURCE, X86_64, TestCase, run

ENVIRONMENT = {"PATH": os.environ["PATH"], "OPENBLAS_VERBOSE": "2"}
FLAGS = Path("/proc/cpuinfo").read_text().split()


class Kernels(TestCase):
    def check(self, kernel, *emulator):
        """The extension picks the kernel, and with it the solvers agree with their references."""
        printed = run(*emulator, X86_64.sqlite3, ":memory:", f".load '{X86_64.extension}'",
                      ".import --csv seals.csv seals", QUERY, folder=self.here,
                      environment=ENVIRONMENT)
        self.assertIn(f"Core: {kernel}\n", printed)
        self.assertIn(ANSWER, printed)
        for test in "reference_test", "ridge_test", "large_fits_test":
            printed = run(BUILT / X86_64.name / "tests" / test, folder=SOURCE,
                          environment=ENVIRONMENT | {"OPENBLAS_CORETYPE": kernel})
            self.assertIn(f"Core: {kernel}\n", printed)

    def test_runs_on_cpu_without_avx(self):
        self.check("Prescott", "qemu-x86_64", "-cpu", "Nehalem")

    def test_runs_on_avx2_cpu_unknown_to_openblas(self):
        if "avx2" not in FLAGS:
            self.skipTest("this processor has no AVX2")
        self.check("Haswell", "qemu-x86_64", "-cpu", "Haswell,model=255")

    def test_runs_on_cpu_with_avx512(self):
        if "avx512vl" not in FLAGS:
            self.skipTest("neither this processor nor QEMU has AVX-512")
        self.check("SkylakeX")
