"""Runs nadir-emulate as a user would. The argument is its path."""

import signal
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CAPTURES = Path(__file__).resolve().parents[3] / "shared/data/sysfs"


def emulate(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([sys.argv[1], *arguments], capture_output=True, timeout=60, check=False)


def shell(script: str, machine: str = "b580") -> subprocess.CompletedProcess[bytes]:
    return emulate("--machine", machine, "--user", "root", "--", "sh", "-c", script)


def print_ras_counter() -> None:
    """Runs under the emulator, and asks drm-ras for error 2 of node 3."""
    netlink_generic, controller, get_family, family_name, get_counter = 16, 16, 3, 2, 2
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, netlink_generic) as link:

        def ask(family: int, command: int, attributes: bytes) -> bytes:
            link.send(struct.pack("IHHIIBBH", 20 + len(attributes), family, 1, 1, 0, command, 1, 0) + attributes)
            return link.recv(4096)

        description = ask(controller, get_family, struct.pack("HH8s", 12, family_name, b"drm-ras"))
        (family,) = struct.unpack_from("H", description, description.index(struct.pack("HH", 6, 1), 20) + 4)
        print(*struct.unpack("I", ask(family, get_counter, struct.pack("HHIHHI", 8, 1, 3, 8, 2, 2))[-4:]))


class Command(unittest.TestCase):
    def test_status_and_fatal_signal_are_passed_on(self) -> None:
        self.assertEqual(shell("exit 7").returncode, 7)
        self.assertEqual(shell("kill -SEGV $$").returncode, -signal.SIGSEGV)

    def test_a_signal_reaches_the_command(self) -> None:
        self.assertEqual(shell("trap 'exit 9' TERM; kill $PPID; while :; do :; done").returncode, 9)

    def test_a_process_may_outlive_the_command(self) -> None:
        self.assertEqual(shell("(sleep 0.2; cat /sys/class/drm/card0/dev) &").stdout, b"226:0\n")

    def test_mistakes_are_explained(self) -> None:
        for arguments, status, message in (
            ("--machine b581 -- true", 125, b"b580, a380-i915, a380-xe, max1550x2"),
            ("--machine b580", 125, b"give a command"),
            ("--sysfs /no/such -- true", 125, b"/no/such is not a folder"),
            ("--machine b580 -- /no/such", 127, b"cannot run /no/such"),
        ):
            result = emulate(*arguments.split())
            self.assertEqual(result.returncode, status)
            self.assertIn(message, result.stderr)

    def test_another_process_sees_a_client(self) -> None:
        output = shell("exec 7</dev/dri/renderD128; readlink /proc/$$/fd/7; cat /proc/$$/fdinfo/7; true").stdout
        self.assertIn(b"/dev/dri/renderD128\n", output)
        self.assertIn(b"drm-pdev:\t0000:13:00.0\n", output)

    def test_ras_counters_come_over_netlink(self) -> None:
        script = "echo errors 1 uncorrectable-errors soc-internal 5 > /run/nadir-emulate/control"
        self.assertEqual(shell(f"{script}; '{sys.executable}' '{__file__}' ras", "max1550x2").stdout, b"5\n")

    def test_an_unknown_gpu_is_served_and_its_capture_stays(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            limit = Path(folder, "card3/device/hwmon/hwmon7/power1_max")
            limit.parent.mkdir(parents=True)
            limit.write_text("5000000\n")
            (limit.parents[2] / "uevent").write_text("DRIVER=i915 \r\nPCI_ID=8086:FFFE\nPCI_SLOT_NAME=0001:01:00.0")
            script = "f=/sys/class/hwmon/hwmon7/power1_max; echo 9000000 > $f; cat $f; ls /dev/dri/card*"
            result = emulate("--sysfs", folder, "--user", "root", "--", "sh", "-c", script)
            self.assertEqual(result.stdout, b"9000000\n/dev/dri/card3\n")
            self.assertEqual(limit.read_text(), "5000000\n")

    @unittest.skipUnless(CAPTURES.is_dir(), "the captures are not beside the checkout")
    def test_captures_are_served_byte_for_byte(self) -> None:
        cards = sorted(CAPTURES.glob("*/card*"))
        self.assertTrue(cards)
        for card in cards:
            files = sorted(file for file in card.rglob("*") if file.is_file())
            served = [Path("/sys/class/drm", file.relative_to(card.parent)) for file in files]
            result = emulate("--sysfs", card.parent, "--user", "root", "--", "cat", *served)
            self.assertEqual(result.stdout, b"".join(file.read_bytes() for file in files), card)


if __name__ == "__main__":
    if sys.argv[1] == "ras":
        print_ras_counter()
    else:
        unittest.main(argv=sys.argv[:1], verbosity=2)
