"""Finds out whether clang or the translator has spoilt a kernel before the driver got it.

The bitcode that clang made, and the bitcode that the translator reads back from its SPIR-V, are compiled for x86-64
and run in the oracle. One of them is blamed only if its code leaves the very values that the device left. In any
doubt, the failure stays the driver's.
"""

import re
from contextlib import suppress

from tools import CLANG_OPTIONS, ORACLE_SOURCES, Failure, require


def _compile_for_x86(tools, bitcode):
    """Address spaces mean nothing to x86-64, so only the target and the calling conventions must go."""
    text, compiled = bitcode.with_suffix(".ll"), bitcode.with_suffix(".o")
    require("no verdict", tools.clang, "-target", "spir64", "-w", "-S", "-emit-llvm", bitcode, "-o", text)
    text.write_text(re.sub(r"\bspir_(func|kernel) |^target .*$", "", text.read_text(), flags=re.MULTILINE))
    require("no verdict", tools.clang, "-w", "-fPIC", "-c", text, "-o", compiled)
    return compiled


def _results_of(tools, kernel, reference, bitcode):
    builtins, library = bitcode.with_name("builtins.bc"), bitcode.with_name("producer.so")
    if not builtins.with_suffix(".o").exists():
        require("no verdict", tools.clang, *CLANG_OPTIONS, "-O0", "-c", ORACLE_SOURCES / "builtins.cl", "-o", builtins)
        _compile_for_x86(tools, builtins)
    objects = builtins.with_suffix(".o"), _compile_for_x86(tools, bitcode)
    require("no verdict", tools.cxx, "-shared", *objects, "-o", library)
    return tools.run_in_oracle([kernel], reference, library)[0]


def _blame_for_build(tools, module):
    try:
        _read_back(tools, module, "translator fails")
    except Failure as failure:
        return Failure(failure.kind, f"it cannot read its own SPIR-V: {failure.detail}")
    return None


def _read_back(tools, module, failure_kind):
    bitcode = module.with_name("read_back.bc")
    require(failure_kind, tools.translator, "-r", "--spirv-target-env=CL2.0", module, "-o", bitcode)
    return bitcode


def blame_producer(tools, kernel, reference, found, folder):
    """`found` is the device's wrong buffers, or its Failure. Gives a Failure that names another program, or None."""
    if isinstance(found, Failure):
        return _blame_for_build(tools, tools.make_module([kernel], folder)) if found.kind == "build fails" else None
    module = tools.make_module([kernel], folder)
    with suppress(Failure):
        if _results_of(tools, kernel, reference, module.with_suffix(".bc")) == found:
            return Failure("clang miscompiles", "its bitcode gives the same wrong values on x86-64")
        if _results_of(tools, kernel, reference, _read_back(tools, module, "no verdict")) == found:
            return Failure("translator miscompiles", "its SPIR-V, read back, gives the same wrong values on x86-64")
    return None
