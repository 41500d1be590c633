import json
import shutil

from support import BUILD, NADIR, CommandTest, emulated, nadir, run


class Doctor(CommandTest):
    def assert_finds(self, result, status, level, words, remedy):
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        found = [one for one in json.loads(result.stdout)["findings"] if words in one["sentence"]]
        self.assertEqual([one["level"] for one in found], [level], result.stdout)
        self.assertIn(remedy, found[0]["remedy"])

    def examine(self, *controls, user="root", **env):
        return run(*emulated("b580", *controls, user=user), NADIR, "doctor", "--json", env=env)

    def test_a_sound_card_passes(self):
        self.assert_finds(self.examine(), 0, "ok", "B580 Graphics built and ran", "")

    def examine_fully(self, *controls, machine="b580", options=(), **env):
        report = self.folder / "report.txt"
        result = run(*emulated(machine, *controls), NADIR, "doctor", "--full", "--report", report, *options, env=env)
        return result, report.read_text()

    def test_the_full_check_runs_every_program_on_each_sound_card(self):
        result, report = self.examine_fully(machine="max1550x2")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        for words in ("xe on Linux", "/dev/dri/renderD128", "zello_ipc passes", "1: nadir_suite passes", "No problems"):
            self.assertIn(words, report)

    def test_the_full_check_outlives_a_card_that_hangs(self):
        result, report = self.examine_fully("hang 0 1000000", options=("--time-limit", "2"))
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertRegex(report, r"problem  Device 0: .*gave no answer for \d s")
        self.assertNotIn("passes", report)

    def copy_of_nadir(self):
        shutil.copytree(BUILD / "lib/nadir", self.folder / "lib/nadir", symlinks=True)
        (self.folder / "lib/nadir/libze_intel_gpu.so.1").unlink()
        shutil.copy(BUILD / "lib/libze_intel_gpu.so.1", self.folder / "lib/nadir")
        (self.folder / "bin").mkdir()
        return shutil.copy(NADIR, self.folder / "bin")

    def test_opencl_is_tested_whether_or_not_it_is_registered(self):
        result = nadir("doctor", "--json", env={"OCL_ICD_VENDORS": str(self.folder)})
        self.assert_finds(result, 0, "note", "OpenCL program that is started plainly", "nadir run")
        self.assert_finds(result, 0, "ok", "runs OpenCL programs", "")
        result = nadir("doctor", "--json", env={"OCL_ICD_VENDORS": str(BUILD / "etc/OpenCL/vendors")})
        self.assert_finds(result, 0, "ok", "OpenCL loader finds Nadir", "")

    def test_a_missing_opencl_library_is_named(self):
        command = self.copy_of_nadir()
        (self.folder / "lib/nadir/libnadir_opencl.so").unlink()
        self.assert_finds(run(command, "doctor", "--json"), 1, "problem", "libnadir_opencl.so", "reinstall")

    def test_the_full_check_names_a_program_that_fails(self):
        command = self.copy_of_nadir()
        broken = self.folder / "lib/nadir/samples/zello_copy"
        broken.unlink()
        broken.write_text("#!/bin/sh\necho 7 is not 8 >&2\nexit 1\n")
        broken.chmod(0o755)
        result = run(command, "doctor", "--full", "--json", cwd=self.folder)
        self.assert_finds(result, 1, "problem", "zello_copy failed. 7 is not 8", "")
        self.assertIn("nadir_suite passes", (self.folder / "nadir-report.txt").read_text())

    def test_the_report_has_nothing_personal(self):
        env = {"NADIR_OCLOC": "/home/first second/third", "CUDA_VISIBLE_DEVICES": "GPU-abcdef12-3456"}
        result, report = self.examine_fully(SYCL_DEVICE_ALLOWLIST="/srv/fourth", **env)
        for secret in ("first", "second", "third", "fourth", "abcdef12"):
            self.assertIn(secret, result.stdout)
            self.assertNotIn(secret, report)
        self.assertIn("NADIR_OCLOC is", report)

    def test_no_card(self):
        result = self.examine("unplug 0")
        self.assert_finds(result, 0, "note", "No Intel or NVIDIA GPU", "")
        self.assert_finds(result, 0, "ok", "built and ran", "")

    def test_no_permission_on_the_node(self):
        result = self.examine("refuse /dev/dri/renderD128 13")
        self.assert_finds(result, 1, "problem", "/dev/dri/renderD128", "usermod -aG")

    def test_an_unknown_pci_id(self):
        self.assert_finds(self.examine("device-id 0 4660"), 1, "problem", "PCI id 0x1234", "--device host")

    def test_no_compiler_for_the_card(self):
        self.assert_finds(self.examine(NADIR_OCLOC="/absent/ocloc"), 1, "problem", "/absent/ocloc", "intel-ocloc")

    def test_no_compiler_for_the_host(self):
        shutil.copytree(BUILD / "lib/nadir", self.folder / "lib/nadir", ignore=shutil.ignore_patterns("nadir-*"))
        (self.folder / "bin").mkdir()
        result = run(shutil.copy(NADIR, self.folder / "bin"), "doctor", "--json")
        self.assert_finds(result, 1, "problem", "the compiler is not installed", "reinstall")

    def test_metrics_that_are_forbidden_or_not_defined(self):
        result = self.examine(user="unprivileged")
        self.assert_finds(result, 0, "note", "CAP_PERFMON", "sudo sysctl dev.xe.observation_paranoid=0")
        self.assertNotIn("=0=", result.stdout)
        self.assert_finds(result, 0, "note", "no OA metric sets", "metrics/oa-bmg.xml")

    def test_a_wrong_setting(self):
        for name in ("NADIR_HOST_ISA", "NADIR_LOG", "ZE_FLAT_DEVICE_HIERARCHY"):
            self.assert_finds(nadir("doctor", "--json", env={name: "odd"}), 1, "problem", name, f"unset {name}")

    def test_a_cache_that_others_can_write(self):
        self.folder.chmod(0o777)
        result = nadir("doctor", "--json", env={"NADIR_CACHE_DIR": str(self.folder)})
        self.assert_finds(result, 0, "note", "compiled on every run", "NADIR_CACHE_DIR")

    def test_another_driver_and_an_old_loader(self):
        shutil.copy(BUILD / "lib/libze_intel_gpu.so.1", self.folder)
        old = BUILD.parent / ".deps/loader-1.8.12/usr/lib/x86_64-linux-gnu"
        result = nadir("doctor", "--json", env={"LD_LIBRARY_PATH": f"{self.folder}:{old}"})
        self.assert_finds(result, 0, "note", f"gets {self.folder}", "nadir run")
        self.assert_finds(result, 0, "note", "too old", "nadir run")
