"""The programs that turn kernels into results: clang and the translator, the runner, and g++ with the oracle."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from as_cpp import as_cpp

ORACLE_SOURCES = Path(__file__).resolve().parent / "oracle"
# The translator cannot take the long vectors that clang's vectorizers make.
CLANG_OPTIONS = ("-cl-std=CL2.0", "-target", "spir64", "-w", "-fno-vectorize", "-fno-slp-vectorize", "-emit-llvm")
EXTENSIONS = "--spirv-ext=+SPV_INTEL_arbitrary_precision_integers,+SPV_INTEL_function_pointers"
# What each mode adds to the runner's environment, and its build flags.
MODES = {
    "default": ({}, ""),
    "baseline": ({"NADIR_HOST_ISA": "baseline"}, ""),
    "avx2": ({"NADIR_HOST_ISA": "avx2"}, ""),
    "avx512": ({"NADIR_HOST_ISA": "avx512"}, ""),
    "tuned": ({"NADIR_HOST_TUNING": "eager"}, ""),
    "tuned-avx2": ({"NADIR_HOST_TUNING": "eager", "NADIR_HOST_ISA": "avx2"}, ""),
    "one-lane": ({}, "-nadir-one-lane"),
    "unoptimized": ({}, "-ze-opt-disable"),
}


class Failure(Exception):
    """Why a kernel has no result, or a wrong one."""

    def __init__(self, kind, detail):
        super().__init__(kind, detail)
        self.kind, self.detail = kind, detail


def describe_end(process):
    said = " ".join(process.stderr.split())[:400]
    if process.returncode >= 0:
        return said or f"exit status {process.returncode}"
    return f"{signal.Signals(-process.returncode).name} {said}".strip()


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, errors="replace", **options)


def require(kind, *command):
    process = run(*command)
    if process.returncode != 0:
        raise Failure(kind, describe_end(process))


def _run_launches(command, kernels, explain, environment=None):
    """Gives each kernel's buffers or Failure. The program is started again after the kernel that ends it."""
    outcomes = []
    while rest := kernels[len(outcomes) :]:
        process = run(*command, input="".join(kernel.launch.line() for kernel in rest), env=environment)
        lines = process.stdout.splitlines()
        results = [tuple(line.split()[1:]) for line in lines if line.startswith("result ")]
        if len(results) == len(rest) and process.returncode != 0:
            results.pop()
        outcomes += results
        if len(results) < len(rest):
            outcomes.append(explain(process, lines[-1] if lines else None))
    return outcomes


def _explain_runner(process, last_line):
    detail = describe_end(process)
    if last_line is None:
        raise Failure("ocloc crashes" if "ocloc ended without a result" in detail else "build fails", detail)
    if last_line != "compiled":
        return Failure("launch fails", detail)
    if process.returncode == -signal.SIGALRM:
        return Failure("hang", "the launch did not end in time")
    return Failure("crash", detail)


@dataclass(frozen=True)
class Tools:
    clang: str
    translator: str
    cxx: str
    runner: str
    oracle: str
    # A value for NADIR_BACKENDS, or None to leave that as it is.
    device: str | None
    launch_seconds: int

    def _environment(self):
        # A cache would fill with kernels that never come again.
        return os.environ | {"NADIR_CACHE_SIZE": "off"} | ({"NADIR_BACKENDS": self.device} if self.device else {})

    def describe_device(self):
        """Its kind, and its sub-group sizes."""
        process = run(self.runner, "--describe", env=self._environment())
        if process.returncode != 0:
            raise Failure("no device", describe_end(process))
        kind, *sizes = process.stdout.split()
        return kind, tuple(map(int, sizes))

    def make_module(self, kernels, folder):
        """The kernels have one level of optimization. The bitcode stays beside the module."""
        source, bitcode, module = (folder / f"kernels.{suffix}" for suffix in ("cl", "bc", "spv"))
        source.write_text("".join(kernel.text() for kernel in kernels))
        require("clang fails", self.clang, *CLANG_OPTIONS, kernels[0].level, "-c", source, "-o", bitcode)
        require("translator fails", self.translator, EXTENSIONS, bitcode, "-o", module)
        return module

    def run_on_device(self, module, kernels, mode):
        settings, flags = MODES[mode]
        command = [self.runner, module, flags, str(self.launch_seconds)]
        return _run_launches(command, kernels, _explain_runner, self._environment() | settings)

    def make_reference(self, kernels, folder, is_strict=False):
        """A strict library traps at undefined behaviour, and takes longer to make."""
        source, library = folder / "reference.cpp", folder / "reference.so"
        source.write_text('#include "opencl_c.h"\n' + "".join(map(as_cpp, kernels)))
        options = ["-std=c++17", "-w", "-fno-exceptions", "-fno-asynchronous-unwind-tables", "-shared", "-fPIC"]
        if is_strict:
            options += ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]
        require("invalid kernel", self.cxx, *options, "-nostdlib", f"-I{ORACLE_SOURCES}", source, "-o", library)
        return library

    def run_in_oracle(self, kernels, *libraries):
        command = [self.oracle, *libraries]
        return _run_launches(command, kernels, lambda process, _: Failure("invalid kernel", describe_end(process)))
