import shutil
from pathlib import Path

from support import BIN, BUILD, KERNELS, NADIR, CommandTest, emulated, nadir, run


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

    def test_a_binary_for_an_intel_gpu_loads_on_the_host(self):
        self.source.write_text("kernel void halve(global double *p) { *p /= 2; }\n")
        self.output_of(compile_("-t", "a380", self.source, "-o", self.folder / "out.bin"))
        self.assertIn("halve", self.output_of(nadir("run", BIN / "load_binary", self.folder / "out.bin")))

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

    def test_comparisons_of_every_vector_compile_for_nvidia(self):
        kernels = [
            f"kernel void {real}{n}_{whole}(global {real}{n} *a, global {whole}{n} *to) "
            f"{{ to[0] = convert_{whole}{n}(a[0] == a[1]); to[1] = convert_{whole}{n}(a[2] < 1); }}"
            for real in ("half", "float", "double")
            for whole in ("char", "short", "int")
            for n in (2, 3, 4, 16)
        ]
        self.source.write_text("\n".join(["#pragma OPENCL EXTENSION cl_khr_fp16 : enable", *kernels]))
        self.assertEqual(self.output_of(compile_("-t", "sm_90", self.source, "-o", "-")).count(".entry"), len(kernels))

    def test_the_log_of_opencl_c_names_the_line(self):
        self.source.write_text("kernel void f() {\n    missing();\n}\n")
        for target in ("host", "b580"):
            result = compile_("-t", target, self.source, "-o", self.output, env={"PATH": ""})
            self.assert_refused(result, 1, "source.CL:2:5: error")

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

    def test_a_header_is_never_overwritten(self):
        inner = self.folder / 'in\\ner "one".h'
        headers = {self.folder / "outer.h": f"#include <{inner.name}>\n", inner: "#define ONE 1\n"}
        for path, text in headers.items():
            path.write_text(text)
        self.source.write_text('#include "outer.h"\nkernel void f(global int *p) { *p = ONE; }\n')
        (self.folder / "link").symlink_to(inner)
        for path in (*headers, self.folder / "link"):
            for target in ("spirv", "host", "b580"):
                result = compile_("-t", target, "-I", self.folder, self.source, "-o", path)
                self.assert_refused(result, 2, "is also an input")
        self.assertEqual({path: path.read_text() for path in headers}, headers)

    def test_commas_separate_flags_but_may_be_in_a_macro(self):
        self.source.write_text("#if !A || !B\n#error\n#endif\nkernel void f(global int3 *p) { *p = (int3)(LIST); }\n")
        for flags in (
            "-DA,-DB,-DLIST=1,-2,3",
            "-DLIST=1,2,3, -D A, -DB,-ze-opt-disable",
            "-ze-opt-disable,-CL-STD=CL1.2,-DA,-D B,-DLIST=max(1,-B),2,3",
        ):
            result = compile_("-t", "sm_90", "--flags", flags, self.source, "-o", "-")
            self.assertIn(".entry", self.output_of(result))
            self.assertEqual(result.stderr, "")
        self.assert_refused(compile_("-t", "host", "--flags", "-DA -D", self.source, "-o", self.output), 2, "a value")

    def test_a_mistyped_flag_is_an_error_for_spirv(self):
        for flag in ("-ze-opt-disabel", "-nadir-one-lan"):
            self.assert_refused(compile_("-t", "spirv", "--flags", flag, self.module, "-o", self.output), 2, flag)
        result = compile_("-t", "spirv", "--flags", "-ze-opt-disable", self.module, "-o", self.output)
        self.output_of(result)
        self.assertIn("keeps no build flags", result.stderr)

    def test_intels_sub_group_functions_need_no_declaration(self):
        self.source.write_text("kernel void f(global short *p) { *p = FUNCTION(p[get_local_id(0)], 1u); }")
        for name in ("intel_sub_group_shuffle", "intel_sub_group_broadcast"):
            result = compile_("-t", "sm_90", f"-DFUNCTION={name}", self.source, "-o", "-")
            self.assertIn("shfl", self.output_of(result))

    def test_a_variable_that_points_to_itself_is_named(self):
        self.source.write_text("struct Node { global struct Node *next; };\nglobal struct Node ring = {&ring};\n")
        self.assert_refused(compile_("-t", "spirv", self.source, "-o", self.output), 1, 'initializer of "ring"')

    def test_the_helper_refuses_a_driver_of_another_build(self):
        for request in ("", "nadir build 0123\n"):
            result = run(BUILD / "lib/nadir/nadir-compiler", "baseline", input=request)
            self.assert_refused(result, 1, "different builds")

    def test_a_bad_input_writes_nothing(self):
        self.module.write_text("kernel void f() {}\n")
        inputs = {self.module: "SPIR-V", self.folder / "absent": "absent", KERNELS / "importer.spv": "no input exports"}
        for path, words in inputs.items():
            self.assert_refused(compile_("-t", "sm_90", path, "-o", self.output), 1, words)

    def test_a_full_disk_is_a_failure(self):
        self.assert_refused(compile_("-t", "sm_90", self.module, "-o", "/dev/full"), 1, "No space left")
