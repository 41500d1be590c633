import csv
import fcntl
import json
import os
import pty
import select
import shlex
import shutil
import signal
import struct
import subprocess
import termios

from support import CLEAN, NADIR, ODD_NAME, CommandTest, emulated, nadir, run


class Formats(CommandTest):
    def watch(self, *options, user="root"):
        """Half of one tile is busy, and a process with an odd name has the second card open."""
        program = shlex.quote(str(shutil.copy(shutil.which("sleep"), self.folder / ODD_NAME)))
        script = f"exec 5<>/dev/dri/renderD129; {program} 100 >&- 2>&- & exec 5>&-\n"
        script += 'while [[ $(cat /proc/$!/comm) == bash ]]; do :; done; "$@"; kill $!; exit'
        machine = emulated("max1550x2", "load 0 ccs0 0.5 1", user=user, script=script)
        output = self.output_of(run(*machine, NADIR, "top", *options))
        self.assertNotIn("\x1b", output)
        return output

    def test_json_has_a_line_for_each_sample(self):
        samples = [json.loads(line) for line in self.watch("--json", "-n", "2", "-i", "100 ms").splitlines()]
        self.assertEqual(len(samples), 2)
        busy, idle = samples[1]["cards"]
        self.assertAlmostEqual(busy["utilization_percent"], 25, delta=5)
        self.assertAlmostEqual(busy["power_watts"], 60, delta=10)
        self.assertEqual((idle["utilization_percent"], busy["processes"]), (0, []))
        self.assertEqual([process["name"] for process in idle["processes"]], [ODD_NAME])

    def test_csv_keeps_a_name_in_its_field(self):
        rows = list(csv.DictReader(self.watch("--csv", "--device", "1, ").splitlines()))
        self.assertEqual([(row["card"], row["memory_total_bytes"]) for row in rows], [("1", str(128 << 30))])
        self.assertRegex(rows[0]["processes"], r'^\d+ a"b,\\x1b\[m\\$')

    def test_prometheus_has_each_series_once(self):
        lines = [line for line in self.watch("--prometheus").splitlines() if not line.startswith("#")]
        for line in lines:
            self.assertRegex(line, r'^nadir_\w+\{(\w+="([^"\\]|\\["\\])*",?)+\} [\d.]+$')
        self.assertEqual(len({line.rsplit(" ", 1)[0] for line in lines}), len(lines))
        self.assertIn(r'name="a\"b,\\x1b[m\\"', lines[-1])

    def test_a_pipe_gets_one_table(self):
        self.assertRegex(self.watch(), r'(?s)^\S+\n +Card +Use.*Max 1550\n.*Max 1550\n.* a"b,\\x1b\[m\\\n$')

    def test_what_may_not_be_read_is_not_zero(self):
        card = json.loads(self.watch("--json", "-i", "0,05", "-n", "1", user="unprivileged"))["cards"][0]
        self.assertIsNone(card["temperature_celsius"])
        self.assertIn("not permitted", [sensor["remark"] for sensor in card["sensors"]])

    def test_the_host_is_watched_with_nothing_set(self):
        card = json.loads(self.output_of(nadir("top", "--json")))["cards"][0]
        self.assertLess(0, card["memory_used_bytes"])
        self.assertLess(card["memory_used_bytes"], card["memory_total_bytes"])


class Screen(CommandTest):
    def start(self, **env):
        self.terminal, theirs = pty.openpty()
        self.addCleanup(os.close, self.terminal)
        self.resize(24, 80)
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        self.top = subprocess.Popen([NADIR, "top", "-i", "0.05"], env=CLEAN | {"TERM": "xterm"} | env, **streams)
        self.addCleanup(lambda: (self.top.kill(), self.top.wait()))
        os.close(theirs)

    def resize(self, rows, columns):
        fcntl.ioctl(self.terminal, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def read_until(self, words):
        seen = b""
        while words.encode() not in seen:
            self.assertTrue(select.select([self.terminal], [], [], 60)[0], seen)
            seen += os.read(self.terminal, 65536)
        return seen

    def test_it_survives_any_size_and_gives_the_terminal_back(self):
        self.start(LANG="C.UTF-8")
        self.assertIn(b"\x1b[32m", self.read_until("Temperature"))
        for rows, columns, words in ((2, 8, "nadir"), (60, 300, "Temperature")):
            self.resize(rows, columns)
            self.top.send_signal(signal.SIGWINCH)
            self.read_until(words)
        os.write(self.terminal, b"q")
        self.read_until("\x1b[?1049l")
        self.assertEqual(self.top.wait(60), 0)

    def test_it_heeds_no_color_and_the_locale(self):
        self.start(NO_COLOR="1", LANG="C")
        seen = self.read_until("Temperature")
        self.assertNotRegex(seen, rb"\x1b\[3[0-8]")
        self.assertTrue(seen.isascii())

    def test_an_unknown_terminal_gets_the_table(self):
        self.start(TERM="no-such-terminal")
        self.assertNotIn(b"\x1b", self.read_until("Memory size"))
