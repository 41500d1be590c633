"""Compares a device's results with the oracle's, and decides whose fault a difference is."""

import tempfile
from pathlib import Path

from producers import blame_producer
from tools import Failure

BUFFERS = ("out", "in", "totals", "parts")
MARGIN_BYTES = 256
# These are no faults of the driver's, and do not fail a run.
PRODUCER_FAULTS = ("clang fails", "clang miscompiles", "translator fails", "translator miscompiles", "ocloc crashes")


def describe_difference(launch, found, expected):
    for name, found_text, expected_text in zip(BUFFERS, found, expected, strict=True):
        if found_text == expected_text:
            continue
        pair = bytes.fromhex(found_text), bytes.fromhex(expected_text)
        wrong = [at for at in range(0, len(pair[0]), 4) if pair[0][at : at + 4] != pair[1][at : at + 4]]
        is_, should_be = (int.from_bytes(image[wrong[0] : wrong[0] + 4], "little") for image in pair)
        word = (wrong[0] - (0 if launch.starts_at_guard else MARGIN_BYTES)) // 4
        return f"word {word} of {name} is {is_:#x}, not {should_be:#x}; {len(wrong)} of its words differ"
    raise ValueError("the results are equal")


def _in_halves(kernels, attempt):
    """Gives `attempt`'s outcome for each kernel. If it fails for a whole module, the halves are tried."""
    try:
        return attempt(kernels) if kernels else []
    except Failure as failure:
        if len(kernels) == 1:
            return [failure]
    half = len(kernels) // 2
    return _in_halves(kernels[:half], attempt) + _in_halves(kernels[half:], attempt)


def _compare(kernel, found, expected):
    if isinstance(expected, Failure):
        return expected
    if isinstance(found, Failure):
        return found
    return None if found == expected else Failure("wrong result", describe_difference(kernel.launch, found, expected))


def _settle_blame(tools, kernel, failure, found, expected, folder):
    if failure is None or failure.kind in (*PRODUCER_FAULTS, "invalid kernel"):
        return failure
    reference = tools.make_reference([kernel], folder, is_strict=True)
    (again,) = tools.run_in_oracle([kernel], reference)
    if again != expected:
        return again if isinstance(again, Failure) else Failure("invalid kernel", "its results vary")
    return blame_producer(tools, kernel, reference, found, folder) or failure


def judge(tools, kernels, mode, is_strict=False, settles_blame=True):
    """Gives None for each kernel that runs right, and a Failure for each other."""
    with tempfile.TemporaryDirectory(prefix="random-kernels-") as name:
        folder = Path(name)

        def in_oracle(some):
            return tools.run_in_oracle(some, tools.make_reference(some, folder, is_strict))

        def on_device(some):
            return tools.run_on_device(tools.make_module(some, folder), some, mode)

        expected = dict(zip(kernels, _in_halves(kernels, in_oracle), strict=True))
        found = {}
        for level in ("-O0", "-O2"):
            some = [each for each in kernels if each.level == level and not isinstance(expected[each], Failure)]
            found |= zip(some, _in_halves(some, on_device), strict=True)
        failures = [_compare(kernel, found.get(kernel), expected[kernel]) for kernel in kernels]
        if not settles_blame:
            return failures
        return [
            _settle_blame(tools, kernel, failure, found.get(kernel), expected[kernel], folder)
            for kernel, failure in zip(kernels, failures, strict=True)
        ]
