"""What the tests of the command share. TEST_BUILD names the build folder."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["TEST_BUILD"])
BIN = BUILD / "bin"
NADIR = BIN / "nadir"
OPENCL = BIN / "opencl_program"
KERNELS = BIN / "kernels"
# The command is to need nothing set.
CLEAN = {"PATH": os.environ["PATH"], "NADIR_CACHE_DIR": os.environ["NADIR_CACHE_DIR"], "CUDA_VISIBLE_DEVICES": ""}
if Path("/dev/dri").exists():
    CLEAN["NADIR_BACKENDS"] = "host"
ODD_NAME = 'a"b,\x1b[m\\'


def run(*command, env=None, **options):
    options.setdefault("errors", "replace")
    return subprocess.run(command, env=CLEAN | (env or {}), capture_output=True, timeout=120, **options)


def nadir(*arguments, **options):
    return run(NADIR, *arguments, **options)


def emulated(machine, *controls, user="root", script=""):
    """The start of a command line for a machine that `controls` and then `script` have prepared."""
    lines = [f"echo {control} > /run/nadir-emulate/control" for control in controls]
    shell = ["bash", "-ec", "\n".join(["unset NADIR_BACKENDS", *lines, script, 'exec "$@"']), "-"]
    return [BIN / "nadir-emulate", "--machine", machine, "--user", user, "--", *shell]


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="two words, $one ")))

    def output_of(self, result):
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def assert_refused(self, result, status, words):
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(words, result.stderr)
