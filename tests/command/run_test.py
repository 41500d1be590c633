import json
import signal
import sys

from support import BIN, BUILD, NADIR, OPENCL, CommandTest, emulated, nadir, run

WORLD = BIN / "zello_world"


class Run(CommandTest):
    def test_a_program_needs_nothing_else(self):
        self.assertIn("Nadir host CPU", self.output_of(nadir("run", "--", WORLD)))
        self.assertEqual(nadir("run", "printenv", "SYCL_DEVICE_ALLOWLIST").stdout, "BackendName:level_zero\n")

    def test_another_driver_is_passed_over(self):
        (self.folder / "libze_intel_gpu.so.1").write_text("not a driver")
        env = {"LD_LIBRARY_PATH": str(self.folder), "ZE_ENABLE_ALT_DRIVERS": "libother.so"}
        self.assertIn("Nadir host CPU", self.output_of(nadir("run", WORLD, env=env)))

    def test_an_opencl_program_gets_nadir_alone(self):
        env = {"OCL_ICD_VENDORS": str(self.folder)}
        self.assertEqual(run(OPENCL, env=env).returncode, 1)
        self.assertRegex(self.output_of(nadir("run", OPENCL, env=env)), "Nadir host CPU.* gives 42")
        self.assertRegex(self.output_of(run(*emulated("b580"), NADIR, "run", OPENCL, "gpu")), "B580.* gives 42")

    def test_the_host_is_an_opencl_gpu_on_request(self):
        self.assert_refused(nadir("run", OPENCL, "gpu", env={"NADIR_LOG": "info"}), 1, "--host-as-gpu")
        for name in ("run", "profile"):
            self.assertIn("gives 42", self.output_of(nadir(name, "--host-as-gpu", OPENCL, "gpu", cwd=self.folder)))

    def test_only_an_old_loader_is_replaced(self):
        deps = BUILD.parent / ".deps"
        for folder, stays in {"loader-1.8.12/usr/lib/x86_64-linux-gnu": False, "loader-1.29.0/lib": True}.items():
            path = nadir("run", "printenv", "LD_LIBRARY_PATH", env={"LD_LIBRARY_PATH": str(deps / folder)}).stdout
            self.assertEqual(path.startswith(str(deps)), stays, path)

    def test_arguments_and_input_arrive_as_they_are(self):
        words = ["[a,b]", "--help", "", "--", "top", "++", "$(x) 'y'", "-d"]
        echo = [sys.executable, "-c", "import json, sys; print(json.dumps([input(), *sys.argv[1:]]))"]
        for start in (["run", "--"], ["run"], ["profile", "--no-timeline", "--"], ["profile", "--no-timeline"]):
            self.assertEqual(json.loads(nadir(*start, *echo, *words, input="in").stdout), ["in", *words])

    def test_it_ends_as_the_program_does(self):
        script = self.folder / "script"
        script.write_text("exit 5\n")
        script.chmod(0o700)
        for name in ("run", "profile"):
            self.assertEqual(nadir(name, script).returncode, 5)
            self.assertEqual(nadir(name, "sh", "-c", "exit 7").returncode, 7)
            self.assertEqual(nadir(name, "sh", "-c", "kill -TERM $$").returncode, -signal.SIGTERM)
            self.assert_refused(nadir(name, "no-such-program"), 127, "no-such-program")
            self.assert_refused(nadir(name, self.folder), 126, "Permission denied")

    def test_a_device_is_chosen_as_it_is_typed(self):
        def devices(typed):
            listed = run(*emulated("max1550x2"), NADIR, "run", "--device", typed, "--", NADIR, "info", "--json")
            return [device for driver in json.loads(self.output_of(listed))["drivers"] for device in driver["devices"]]

        cards = devices(" Intel ")
        self.assertEqual(len(cards), 2)
        for typed, wanted in {"1": cards[1], "intel:0": cards[0], "1.1": cards[1]["sub_devices"][1]}.items():
            self.assertEqual([device["uuid"] for device in devices(typed)], [wanted["uuid"]])
        self.assertEqual([device["device_id"] for device in devices("CPU")], ["0xc0de"])
        self.assertIn("B580", self.output_of(run(*emulated("b580"), NADIR, "run", "-d", "b580", WORLD)))

    def test_a_wrong_device_is_named_beside_the_right_ones(self):
        for typed in ("5", "nvidia", "0.9", "-1"):
            self.assert_refused(nadir("run", f"--device={typed}", "true"), 2, f'"{typed}" fits no device; there are 0')
        self.assert_refused(run(*emulated("max1550x2"), NADIR, "run", "-d", "max", "true"), 2, "several")
