"""Help, mistakes, the man page and completion."""

import re
import subprocess

from support import NADIR, CommandTest, nadir, run

SUBCOMMANDS = ("run", "info", "top", "profile", "doctor", "compile")


class Usage(CommandTest):
    def test_the_version_is_the_drivers(self):
        version = re.fullmatch(r"nadir (\d+\.\d+\.\d+)\n", self.output_of(nadir("--version")))[1]
        self.assertIn(f"Driver {version},", nadir("info").stdout)

    def test_each_subcommand_has_examples_that_the_man_page_has_too(self):
        page = nadir("man-page").stdout.replace("\\-", "-")
        for name in SUBCOMMANDS:
            examples = self.output_of(nadir(name, "--help")).split("Examples:")[1]
            self.assertIn(f"nadir {name}", examples)
            for example in examples.split("\n"):
                self.assertIn(example, page)

    def test_a_mistyped_argument_is_named(self):
        for typed, arguments in {
            "inof": [],
            "--jsno": ["info"],
            "extra": ["doctor"],
            "--devcie": ["run"],
            "--outptu": ["profile"],
            "--tagret": ["compile"],
            "soon": ["top", "-i"],
            "1,000": ["top", "-i"],
            "-3": ["top", "-n"],
            "7": ["top", "-d"],
            "absent.so": ["info", "--driver"],
            "/etc/passwd": ["top", "--driver"],
            "stray": ["top", "--"],
            "csh": ["completion"],
        }.items():
            self.assert_refused(nadir(*arguments, typed), 2, typed)
        self.assert_refused(nadir("top", "--json", "--csv"), 2, "--csv")
        self.assert_refused(nadir("run"), 2, "name the program")
        self.assert_refused(nadir(), 2, "Subcommands")

    def test_an_argument_does_not_speak_to_the_terminal(self):
        for arguments in ([], ["run"], ["top", "-i"], ["completion"], ["profile", "--rate"]):
            self.assertNotIn("\x1b", nadir(*arguments, "\x1b[2J").stderr)

    def test_output_that_is_lost_is_a_failure(self):
        for name in ("info", "top"):
            self.assert_refused(run("sh", "-c", f'"$0" {name} >/dev/full', NADIR), 1, "No space left")

    def test_bash_completes_subcommands_and_their_options(self):
        def complete(*words):
            script = nadir("completion", "BASH").stdout
            script += 'COMP_WORDS=(nadir "$@"); COMP_CWORD=$#; _nadir; echo "${COMPREPLY[@]}"'
            return subprocess.check_output(["bash", "-c", script, "-", *words], text=True).split()

        self.assertEqual(complete("pro"), ["profile"])
        self.assertEqual(complete("top", "--pro"), ["--prometheus"])
        self.assertEqual(complete("info", "--pro"), [])
