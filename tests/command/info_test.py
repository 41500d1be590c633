import json
import shutil

from support import BUILD, NADIR, CommandTest, emulated, nadir, run


class Info(CommandTest):
    def test_it_gives_the_tree_with_its_sensors(self):
        facts = json.loads(self.output_of(run(*emulated("max1550x2"), NADIR, "info", "--json")))
        devices = facts["drivers"][0]["devices"]
        self.assertEqual([device["pci_address"] for device in devices], ["0000:13:00.0", "0000:23:00.0"])
        self.assertEqual([part["number"] for part in devices[1]["sub_devices"]], ["1.0", "1.1"])
        self.assertEqual([card["uuid"] for card in facts["cards"]], [device["uuid"] for device in devices])
        self.assertEqual(facts["cards"][0]["memory_total_bytes"], 128 << 30)
        self.assertIn({"name": "ZE_extension_eu_count", "version": "1.0"}, facts["drivers"][0]["extensions"])

    def test_it_is_plain_in_a_pipe(self):
        words = self.output_of(nadir("INFO", env={"NADIR_HOST_PARTITION": "2x2", "TERM": "xterm"}))
        self.assertRegex(words, r"\n      Device 0\.1\.1: Nadir host CPU")
        self.assertRegex(words, r"local memory +256 KiB")
        self.assertNotIn("\x1b", words)

    def test_it_takes_the_driver_that_is_named(self):
        other = shutil.copy(BUILD / "lib/libze_intel_gpu.so.1", self.folder)
        for options, env in ((["--driver", other], {}), ([], {"LD_LIBRARY_PATH": str(self.folder)})):
            result = nadir("info", "--json", *options, env=env | {"LD_DEBUG": "libs"})
            self.assertEqual(json.loads(result.stdout)["library"], other)
            self.assertIn(f"calling init: {other}", result.stderr)
        self.assert_refused(nadir("info", env={"ZE_ENABLE_ALT_DRIVERS": "libabsent.so"}), 1, "no driver")
