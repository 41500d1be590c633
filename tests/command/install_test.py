"""The installed tree, after it has been moved."""

import shlex
import subprocess
import tempfile
from pathlib import Path

from support import BUILD, OPENCL, CommandTest, run

PROGRAM = """
#include <nadir/nadir.h>
int main(void) { return zeInit(0) != ZE_RESULT_SUCCESS || NADIR_DRIVER_VERSION == 0; }
"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Client C)
find_package(Nadir 0.1 REQUIRED)
add_executable(client client.c)
target_link_libraries(client Nadir::Loader)
"""


class Install(CommandTest):
    @classmethod
    def setUpClass(cls):
        home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        subprocess.run(["cmake", "--install", BUILD, "--prefix", home / "a b"], check=True, capture_output=True)
        cls.prefix = (home / "a b").rename(home / "c d")
        cls.nadir = home / "link"
        cls.nadir.symlink_to(cls.prefix / "bin/nadir")

    def test_it_runs_and_profiles_a_program(self):
        world = self.prefix / "lib/nadir/samples/zello_world"
        env = {"NADIR_CACHE_SIZE": "off"}
        self.assertIn("PASSED", self.output_of(run(self.nadir, "run", world, env=env)))
        self.assertIn("scale_and_add", run(self.nadir, "profile", "--no-timeline", world).stderr)
        checked = run("nadir", "doctor", "--full", env={"PATH": f"{self.prefix}/bin"}, cwd=self.folder)
        self.assertRegex(self.output_of(checked), r"nadir_suite passes\s+No problems")

    def test_it_runs_an_opencl_program_when_it_is_registered(self):
        (self.folder / "nadir.icd").write_text(f"{self.prefix}/lib/nadir/libnadir_opencl.so\n")
        self.assertIn("gives 42", self.output_of(run(OPENCL, env={"OCL_ICD_VENDORS": str(self.folder)})))

    def test_it_compiles_opencl_c_with_no_other_program(self):
        source = self.folder / "source.cl"
        source.write_text("kernel void named() {}\n")
        env = {"PATH": "", "NADIR_CACHE_SIZE": "off"}
        self.assertIn("named", self.output_of(run(self.nadir, "compile", "-t", "sm_90", source, "-o", "-", env=env)))

    def test_nothing_leads_out_of_it(self):
        for file in self.prefix.rglob("*"):
            self.assertTrue(file.resolve(strict=True).is_relative_to(self.prefix), file)
            if file.is_file() and not file.is_symlink() and file.read_bytes().startswith(b"\x7fELF"):
                self.assertNotRegex(self.output_of(run("ldd", file)), f"{BUILD.parent}|not found")

    def test_it_takes_no_name_of_intels(self):
        for pattern in ("lib/*.so*", "include/level_zero"):
            self.assertEqual(list(self.prefix.glob(pattern)), [])
        self.assertTrue((self.prefix / "share/doc/nadir/licences/spirv-llvm-translator").is_file())

    def test_cmake_and_pkg_config_build_a_client(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "client.c").write_text(PROGRAM)
        (folder / "CMakeLists.txt").write_text(PROJECT)
        self.output_of(run("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.prefix}", ".", cwd=folder))
        self.output_of(run("ninja", cwd=folder))
        flags = run(
            "pkg-config", "--cflags", "--libs", "nadir", env={"PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig"}
        )
        self.output_of(run("cc", "client.c", "-o", "other", *shlex.split(flags.stdout), cwd=folder))
        for client in ("client", "other"):
            self.output_of(run(self.nadir, "run", folder / client))
