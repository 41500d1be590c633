"""Tells lit how to run the tests in this folder. It provides `config` and `lit_config`."""

import shlex

import lit.formats

settings = globals()["config"]
given = globals()["lit_config"].params
tools, clang, filecheck = (shlex.quote(given[name]) for name in ("tools", "clang", "filecheck"))

settings.name = "passes"
settings.test_format = lit.formats.ShTest(execute_external=True)
settings.suffixes = [".ll", ".cl"]
settings.test_exec_root = given["output"]
settings.substitutions += [
    # The test's OpenCL C, as clang makes it with any further flags.
    ("%bitcode", f"{clang} -cl-std=CL2.0 -target spir64 -O2 -w -emit-llvm -c %s -o -"),
    ("%translate", f"{tools}/llvm-spirv --spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_function_pointers"),
    ("%compiler", f"{tools}/nadir-compiler"),
    ("%command", f"{tools}/../../bin/nadir"),
    ("%check", f"{filecheck} %s"),
]
