"""The library as a loader sees it: what it exports and needs, and how it fills a loader's tables."""

import ctypes
import os
import re
import subprocess
import unittest
from pathlib import Path

DRIVER = os.environ["DRIVER"]
HEADERS = Path(os.environ["HEADERS"])
OLD_HEADERS = Path(os.environ["OLD_HEADERS"])
CANARY = 0xCA11AB1E
UNSUPPORTED_VERSION = 0x78000002
INVALID_NULL_POINTER = 0x78000007


def tables(headers):
    """For each table getter, the entries of its table."""
    text = "".join(header.read_text(encoding="utf-8") for header in headers.glob("ze*_ddi.h"))
    entries = {
        name: re.findall(r"\bpfn\w+(?=;)", body) for body, name in re.findall(r"\{([^{}]*)\} (\w+_dditable_t);", text)
    }
    getters = re.findall(r"(ze[rst]?Get\w+ProcAddrTable)\([^)]*?(\w+_dditable_t)\*", text)
    return {getter: entries[table] for getter, table in getters}


def call(getter, major, minor, table):
    return getattr(ctypes.CDLL(DRIVER), getter)(major << 16 | minor, table)


def written(getter, minor):
    """How many entries the getter writes. They must be the first, and none may be null."""
    table = (ctypes.c_size_t * 256)(*[CANARY] * 256)
    assert call(getter, 1, minor, table) == 0, getter
    count = list(table).index(CANARY)
    assert all(table[:count]) and set(table[count:]) == {CANARY}, getter
    return count


class Library(unittest.TestCase):
    def test_exports_the_table_getters_and_nothing_else(self):
        symbols = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", DRIVER], text=True)
        self.assertGreater(len(tables(HEADERS)), 60)
        self.assertCountEqual(symbols.split(), tables(HEADERS))

    def test_needs_no_llvm(self):
        needed = re.findall(r"\(NEEDED\).*\[([^.]+)", subprocess.check_output(["readelf", "-d", DRIVER], text=True))
        self.assertIn("libc", needed)
        self.assertLessEqual(
            set(needed), {"libc", "libm", "libstdc++", "libgcc_s", "ld-linux-x86-64", "libdrm", "libudev"}
        )

    def test_fills_whole_tables_for_its_own_version_and_newer_ones(self):
        for getter, entries in tables(HEADERS).items():
            for minor in (17, 18, 200):
                self.assertEqual(written(getter, minor), len(entries), getter)

    @unittest.skipUnless(OLD_HEADERS.exists(), "scripts/setup fetches the headers of loader 1.8.12")
    def test_writes_only_the_entries_that_an_old_loader_has(self):
        new = tables(HEADERS)
        self.assertGreater(len(tables(OLD_HEADERS)), 40)
        for getter, entries in tables(OLD_HEADERS).items():
            count = written(getter, 4)
            self.assertEqual(entries[:count], new[getter][:count], getter)
            if "Exp" not in getter:
                self.assertGreater(count, 0, getter)

    def test_refuses_a_null_table_and_another_major_version(self):
        for getter in tables(HEADERS):
            self.assertEqual(call(getter, 1, 17, None), INVALID_NULL_POINTER)
            self.assertEqual(call(getter, 2, 0, (ctypes.c_size_t * 256)()), UNSUPPORTED_VERSION)

    def test_is_described_by_the_manual(self):
        manual = Path(__file__).parents[2] / "docs/api-coverage.md"
        generated = Path(os.environ["COVERAGE"])
        self.assertEqual(manual.read_bytes(), generated.read_bytes(), f"copy {generated} to {manual}")


if __name__ == "__main__":
    unittest.main()
