import shutil
from pathlib import Path

from support import BIN, KERNELS, NADIR, CommandTest, emulated, nadir, run


def compile_(*arguments, **options):
    return nadir("compile", *arguments, **options)


class Compile(CommandTest):
    def setUp(self):
        super().setUp()
        self.module = Path(shutil.copy(KERNELS / "basic.spv", self.folder))
        self.source = self.folder / "-source.CL"
        self.output = self.folder / "out.ptx"

    def assert_refused(self, result, status, words):
        super().assert_refused(result, status, words)
        self.assertFalse(self.output.exists())

    def test_a_binary_loads_on_its_target_without_a_compiler(self):
        binary = self.folder / "out.bin"
        for target, machine in {"Arc B580": "b580", "xe-hpg": "a380-i915", "12.60.7": "max1550x2", "CPU": ""}.items():
            self.output_of(compile_("-t", target, KERNELS / "samples.spv", "-o", binary))
            env = {"NADIR_OCLOC": "/absent", "NADIR_CACHE_SIZE": "off", "NADIR_LOG": "debug"}
            loaded = run(*(emulated(machine) if machine else []), NADIR, "run", BIN / "load_binary", binary, env=env)
            self.assertIn("collatz", self.output_of(loaded))
            self.assertNotIn("compiling", loaded.stderr)

    def test_a_binary_for_nvidia_is_a_native_one(self):
        self.output_of(compile_("-t", "sm_90", KERNELS / "samples.spv", "-o", self.folder / "out.bin"))
        self.assertIn("collatz", self.output_of(nadir("run", BIN / "load_binary", self.folder / "out.bin")))

    def test_opencl_c_is_read_as_it_is_saved(self):
        (self.folder / "names.h").write_text("#define OTHER second\n")
        text = "#include <names.h>\nkernel void NAME(global int *p) { *p = 1; }\nkernel void OTHER() {}\n"
        self.source.write_text(text, encoding="utf-8-sig", newline="\r\n")
        for options in (["-D", "NAME=first", "-I", self.folder], ["--flags", "-D NAME=first -I. -cl-std=CL1.2"]):
            ptx = self.output_of(compile_("-t", "sm_90", *options, "-o", "-", "--", self.source.name, cwd=self.folder))
            self.assertRegex(ptx, r"(?s)entry \w*first.*entry \w*second")

    def test_the_log_of_opencl_c_names_the_line(self):
        self.source.write_text("kernel void f() {\n    missing();\n}\n")
        self.assert_refused(compile_("-t", "host", self.source, "-o", self.output), 1, "source.CL:2:5: error")
        self.assert_refused(compile_("-t", "host", self.source, "-o", self.output, env={"PATH": ""}), 1, "clang-19")

    def test_a_target_is_read_as_it_is_typed(self):
        for typed, target in {"sm_90": "sm_90", " SM-86 ": "sm_80", "sm7.5": "sm_70", "sm_120": "sm_90"}.items():
            self.assertIn(f".target {target}\n", compile_("--target", typed, self.module, "-o", "-").stdout)

    def test_a_wrong_target_is_named(self):
        for typed in ("sm_60", "gfx90a", "sm_" + "9" * 30):
            self.assert_refused(compile_("--target", typed, self.module, "-o", self.output), 2, typed)

    def test_an_input_is_never_overwritten(self):
        result = compile_("-t", "sm_90", self.module, "-o", self.folder / "." / self.module.name)
        self.assert_refused(result, 2, "is also an input")
        self.assertEqual(self.module.read_bytes(), (KERNELS / "basic.spv").read_bytes())

    def test_a_bad_input_writes_nothing(self):
        self.module.write_text("kernel void f() {}\n")
        inputs = {self.module: "SPIR-V", self.folder / "absent": "absent", KERNELS / "importer.spv": "no input exports"}
        for path, words in inputs.items():
            self.assert_refused(compile_("-t", "sm_90", path, "-o", self.output), 1, words)

    def test_a_full_disk_is_a_failure(self):
        self.assert_refused(compile_("-t", "sm_90", self.module, "-o", "/dev/full"), 1, "No space left")
