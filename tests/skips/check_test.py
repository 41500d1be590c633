"""Runs scripts/check_skips.py on what ctest reports of small made-up tests."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CHECK, CTEST = sys.argv[1:3]
GTEST_SKIP = "[  SKIPPED ] Suite.Inner (0 ms)\n[  PASSED  ] 1 test.\n[  SKIPPED ] 1 test, listed below:"


def check(name, output, expected, *options, status=0):
    """The check's verdict on one test that prints `output`, with `expected` as the list."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "output").write_text(output + "\n")
        (folder / "expected").write_text(expected)
        (folder / "CMakeCache.txt").touch()
        (folder / "CTestTestfile.cmake").write_text(
            f'add_test({name} sh -c "cat output; exit {status}")\n'
            f"set_tests_properties({name} PROPERTIES SKIP_RETURN_CODE 77)\n"
        )
        subprocess.run([CTEST, "--output-junit", "report.xml"], cwd=folder, capture_output=True, check=False)
        command = [sys.executable, CHECK, folder / "report.xml", "--expected", folder / "expected", *options]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class SkipCheck(unittest.TestCase):
    def assert_allows(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_refuses(self, result, words):
        self.assertEqual(result.returncode, 1)
        self.assertIn(words, result.stderr)
        self.assertNotIn("Traceback", result.stderr)

    def test_a_run_without_skips_passes(self):
        self.assert_allows(check("Outer", "[  PASSED  ] 10 tests.", ""))

    def test_every_way_to_skip_needs_its_entry(self):
        for output, status, name in [
            ("", 77, "Outer"),
            (GTEST_SKIP, 0, "Suite.Inner"),
            ("[  SKIPPED ] 1 test.", 0, "Outer"),
            ("[==========] Running 0 tests from 0 test suites.", 0, "Outer"),
            ("  YOU HAVE 1 DISABLED TEST", 0, "Outer"),
            ("test_it (a.B.test_it) ... skipped 'why'\nOK (skipped=1)", 0, "test_it"),
            ("OK (skipped=1)", 0, "Outer"),
            ("UNSUPPORTED: passes :: a.ll (1 of 2)", 0, "a.ll"),
        ]:
            with self.subTest(output):
                self.assert_refuses(check("Outer", output, "[]\nAnother\n", status=status), name)
                self.assert_allows(check("Outer", output, f"[]\n{name}\n", status=status))

    def test_an_entry_holds_only_on_its_machine(self):
        expected = "[intel !i915]\nSuite.*  # A reason.\n"
        self.assert_allows(check("Outer.b580", GTEST_SKIP, expected))
        self.assert_allows(check("Outer", GTEST_SKIP, expected, "--machine", "max1550x2"))
        self.assert_refuses(check("Outer.a380-i915", GTEST_SKIP, expected), "Suite.Inner")
        self.assert_refuses(check("Outer", GTEST_SKIP, expected), "Suite.Inner")
        self.assert_refuses(check("Outer", GTEST_SKIP, expected, "--backend", "nvidia"), "Suite.Inner")

    def test_an_entry_may_hold_only_inside_some_tests(self):
        self.assert_allows(check("Outer", GTEST_SKIP, "[in:Out*]\nSuite.Inner\n"))
        self.assert_refuses(check("Other", GTEST_SKIP, "[in:Out*]\nSuite.Inner\n"), "Suite.Inner")

    def test_output_that_was_cut_and_a_mistyped_fact_are_errors(self):
        self.assert_refuses(check("Outer", "word " * 1000 + "\n" + GTEST_SKIP, ""), "cut")
        self.assert_refuses(check("Outer", "", "[!rot]\n*\n"), "rot")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
