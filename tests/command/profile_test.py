import json
import os
import signal
import subprocess
import time

from support import BIN, BUILD, CLEAN, KERNELS, NADIR, OPENCL, CommandTest, emulated, nadir, run

PROFILED = [BIN / "profiled", "samples_with_lines", "collatz"]
LAUNCHES = 23


class Profile(CommandTest):
    def setUp(self):
        super().setUp()
        self.report, self.timeline = self.folder / "report.json", self.folder / "timeline.json"
        self.start = [NADIR, "profile", "--json", self.report, "-o", self.timeline]

    def profile(self, *arguments, under=(), **options):
        self.result = run(*under, *self.start, *arguments, **options)
        self.output_of(self.result)
        return json.loads(self.report.read_text())

    def calls(self, rows):
        return [(row["name"], row["calls"], row["untimed_calls"]) for row in rows]

    def test_every_launch_of_every_process_is_timed(self):
        report = self.profile(*PROFILED)
        self.assertEqual((report["processes"], report["notes"]), (2, [n for n in report["notes"] if "perf_event" in n]))
        self.assertEqual(self.calls(report["kernels"]), [("collatz", 2 * LAUNCHES, 0)])
        self.assertEqual(self.calls(report["transfers"]), [("memory fill", 14, 0)])
        self.assertRegex(self.result.stderr, r"100\.0% .* 46 .* collatz\n")

        events = json.loads(self.timeline.read_text())["traceEvents"]
        runs = [event for event in events if event["ph"] == "X"]
        durations = [round(event["dur"] * 1000) for event in runs if event["name"] == "collatz"]
        self.assertEqual(sum(durations), report["kernels"][0]["total_ns"])
        # The program's own timestamps are those of its kernel.
        self.assertLessEqual({int(line) for line in self.result.stdout.split()}, set(durations))
        ends = {}
        for event in sorted(runs, key=lambda event: event["ts"]):
            self.assertGreaterEqual(event["ts"] + 1, ends.get(event["tid"], 0))
            ends[event["tid"]] = event["ts"] + event["dur"]
        self.assertEqual(set(ends), {event["tid"] for event in events if event["name"] == "thread_name"})
        self.assertEqual(len(ends), 4)

    def test_an_opencl_program_is_timed(self):
        report = self.profile(OPENCL)
        self.assertIn("gives 42", self.result.stdout)
        self.assertEqual(self.calls(report["kernels"]), [("answer", 1, 0)])

    def test_mutable_lists_and_graphs_work_as_they_do_without_it(self):
        report = self.profile(BIN / "profiled_graphs")
        self.assertCountEqual(self.calls(report["kernels"]), [("scale_and_add", 3, 2), ("collatz", 1, 0)])
        self.assertEqual(self.calls(report["transfers"]), [("graph", 3, 0)])

    def test_it_finds_the_hot_line_and_counts(self):
        report = self.profile("--rate", "10000", *PROFILED)
        if any("perf_event_open" in note for note in report["notes"]):
            self.skipTest(report["notes"])
        hottest = report["hot_lines"][0]
        self.assertEqual(hottest["kernel"], "collatz")
        source = (BUILD.parent / "samples/samples.cl").read_text().splitlines()
        self.assertRegex(source[hottest["line"] - 1], r"3 \* n \+ 1|count\+\+")
        self.assertGreater(sum(one["value"] for one in report["counters"] if one["name"] == "CpuTime"), 0)

    def test_what_is_turned_off_or_missing_costs_only_itself(self):
        report = self.profile("--rate", "0", "--counters", "None", BIN / "zello_world")
        self.assertEqual((report["hot_lines"], report["counters"], report["notes"]), ([], [], []))
        report = self.profile("--counters", "Absent", BIN / "zello_world")
        self.assertEqual(self.calls(report["kernels"]), [("scale_and_add", 1, 0)])
        self.assertRegex(" ".join(report["notes"]), "HostCounters|perf_event_open")

    def test_a_kernels_name_stays_text(self):
        name = 'a",\x1b[m\\'
        (self.folder / "odd.spv").write_bytes((KERNELS / "samples.spv").read_bytes().replace(b"collatz", name.encode()))
        report = self.profile(PROFILED[0], self.folder / "odd", name)
        self.assertEqual(report["kernels"][0]["name"], name)
        self.assertIn(name, [event["name"] for event in json.loads(self.timeline.read_text())["traceEvents"]])
        self.assertNotIn("\x1b", self.result.stderr + self.report.read_text() + self.timeline.read_text())

    def test_a_program_that_is_killed_has_a_profile(self):
        command = [*self.start, *PROFILED, "wait"]
        env = CLEAN | {"TMPDIR": str(self.folder)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as profiler:
            self.assertIn(b"waiting\n", profiler.stdout)
            while not any(b"memory fill" in file.read_bytes() for file in self.folder.glob("*/*")):
                time.sleep(0.01)
            profiler.terminate()
            self.assertEqual(profiler.wait(), -signal.SIGTERM)
        report = json.loads(self.report.read_text())
        self.assertEqual(report["kernels"][0]["name"], "collatz")
        self.assertIn("has not ended through exit()", " ".join(report["notes"]))
        self.assertEqual(sorted(self.folder.iterdir()), [self.report, self.timeline])

    def test_an_output_that_cannot_be_written_is_known_before_the_run(self):
        marker = self.folder / "ran"
        self.assert_refused(nadir("profile", "-o", self.folder / "absent/t.json", "touch", marker), 1, "absent")
        self.assert_refused(nadir("profile", "-o", marker, "--json", marker, "true"), 2, "the same file")
        self.assert_refused(nadir("profile", "--json", "--no-timeline", "true"), 2, "an option or a program")
        self.assertFalse(marker.exists())
        marker.touch(0o700)
        self.assert_refused(nadir("profile", "--json", marker, "true"), 2, "an option or a program")
        marker.chmod(0o600)
        marker.write_text("kept")
        self.assert_refused(nadir("profile", "-o", marker, "cat", marker), 2, "a file of the program's")
        self.assertEqual(nadir("profile", "-o", marker, "no-such-program").returncode, 127)
        self.assertEqual(marker.read_text(), "kept")

    def test_it_works_under_any_loader(self):
        deps = BUILD.parent / ".deps"
        old = f"LD_LIBRARY_PATH={deps}/loader-1.8.12/usr/lib/x86_64-linux-gnu"
        new = f"LD_LIBRARY_PATH={deps}/loader-1.33.1/lib"
        for settings in ([old], [new], [new, "ZE_ENABLE_LOADER_INTERCEPT=1"], ["ZE_ENABLE_VALIDATION_LAYER=1"]):
            report = self.profile("env", *settings, BIN / "zello_world")
            self.assertEqual(self.calls(report["kernels"]), [("scale_and_add", 1, 0)], settings)

    def test_nadir_run_may_come_between(self):
        report = self.profile(NADIR, "run", "-d", "host", BIN / "zello_world")
        self.assertEqual((report["processes"], self.calls(report["kernels"])), (1, [("scale_and_add", 1, 0)]))
        self.assert_refused(nadir("profile", NADIR, "profile", "true"), 2, "already")

    def test_the_files_are_written_though_nobody_reads_the_report(self):
        reading, writing = os.pipe()
        os.close(reading)
        subprocess.run([*self.start, BIN / "zello_world"], env=CLEAN, stdout=subprocess.DEVNULL, stderr=writing)
        os.close(writing)
        self.assertTrue(json.loads(self.report.read_text())["kernels"])
        self.assertTrue(json.loads(self.timeline.read_text())["traceEvents"])

    def test_it_times_a_gpu(self):
        report = self.profile("-d", "1", BIN / "zello_world", under=emulated("max1550x2"))
        self.assertEqual(self.calls(report["kernels"]), [("scale_and_add", 1, 0)])
        self.assertGreater(report["kernels"][0]["total_ns"], 0)

    def test_programs_work_as_they_do_without_it(self):
        chosen = "--gtest_filter=*Event.*:Queue.*:ImmediateList.*:Copy.*:Free.*-*Refuses*"
        self.assertTrue(self.profile("--rate", "0", "--counters", "none", BIN / "blackbox_tests", chosen)["kernels"])
