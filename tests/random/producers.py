"""Finds out whether clang or the translator has spoilt a kernel before the driver got it.

The bitcode that clang made, and the bitcode that the translator reads back from its SPIR-V, are compiled for x86-64
and run in the oracle. Only a run that ends with other values than g++'s blames them: if this cannot tell, the
failure stays the driver's.
"""

import re

from tools import CLANG_OPTIONS, ORACLE_SOURCES, Failure, require


def _for_x86(tools, bitcode, text):
    """Address spaces mean nothing to x86-64, so only the target and the calling conventions must go."""
    require("no verdict", tools.clang, "-target", "spir64", "-w", "-S", "-emit-llvm", bitcode, "-o", text)
    code = re.sub(r"\bspir_(func|kernel) |^target .*$", "", text.read_text(), flags=re.MULTILINE)
    text.write_text(code)
    return text


def _results_of(tools, kernel, reference, bitcode, folder):
    builtins, library = folder / "builtins.ll", folder / "producer.so"
    if not builtins.exists():
        source, compiled = ORACLE_SOURCES / "builtins.cl", folder / "builtins.bc"
        require("no verdict", tools.clang, *CLANG_OPTIONS, "-O0", "-c", source, "-o", compiled)
        _for_x86(tools, compiled, builtins)
    objects = []
    for text in (builtins, _for_x86(tools, bitcode, folder / "producer.ll")):
        objects.append(text.with_suffix(".o"))
        if text != builtins or not objects[-1].exists():
            require("no verdict", tools.clang, "-w", "-fPIC", "-c", text, "-o", objects[-1])
    require("no verdict", tools.cxx, "-shared", *objects, "-o", library)
    (results,) = tools.run_in_oracle([kernel], reference, library)
    if isinstance(results, Failure):
        raise Failure("no verdict", results.detail)
    return results


def blame_producer(tools, kernel, reference, expected, folder):
    """Gives a Failure that names clang or the translator, or None."""
    module, read_back = tools.make_module([kernel], folder), folder / "read_back.bc"
    try:
        if _results_of(tools, kernel, reference, module.with_suffix(".bc"), folder) != expected:
            return Failure("clang miscompiles", "its bitcode gives other values than g++'s code does")
        require("translator fails", tools.translator, "-r", "--spirv-target-env=CL2.0", module, "-o", read_back)
        if _results_of(tools, kernel, reference, read_back, folder) != expected:
            return Failure("translator miscompiles", "clang's bitcode is right, and wrong once it has been SPIR-V")
    except Failure as failure:
        if failure.kind != "no verdict":
            return failure
    return None
