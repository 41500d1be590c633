"""Calls every entry point with each kind of mistake in each argument. A crash ends it, with the call's name.

usage: sweep_test.py DRIVER HEADERS SPIRV
"""

import ctypes
import faulthandler
import os
import re
import sys
from collections import Counter
from pathlib import Path

from c_types import bare
from calls import OWNED, Call, Driver, Scene, kind_of

UNSUPPORTED_FEATURE, INVALID_ARGUMENT, INVALID_NULL_HANDLE = 0x78000003, 0x78000004, 0x78000005
HUGE = {"uint32_t": (1 << 31, (1 << 32) - 1), "size_t": (1 << 47, 1 << 63, (1 << 64) - 1)}
BAD_ENUMERATORS = (0x7FFF0000, 0xFFFFFFFF)
IS_EMULATED = Path("/run/nadir-emulate/control").exists()

# A null pointer has a meaning here, though the headers do not call it optional.
MAY_BE_NULL = {"pNext", "pUserData", "pArguments", "zePhysicalMemCreate hDevice", "zeKernelGetName pName"}
MAY_BE_NULL |= {"zeKernelGetBinaryExp pKernelBinary"}


def is_error(result):
    return result >= 0x70000001 or result == 1


def returns(_):
    return True


class Link(ctypes.Structure):
    _fields_ = (("stype", ctypes.c_uint32), ("pNext", ctypes.c_void_p), ("rest", ctypes.c_char * 256))


class Sweep:
    def __init__(self, driver):
        self.driver, self.types = driver, driver.types
        self.faults, self.counts = [], Counter()

    def attempt(self, name, mistake, change, is_right):
        """`change` puts the mistake into a sound call."""
        with Scene(self.driver) as scene:
            call = Call(scene, name)
            change(call)
            result = call.run()
        self.counts[mistake.split()[0]] += 1
        if not is_right(result):
            self.faults.append(f"{name} with {mistake} returns {result:#x}")
        return result, call

    def replace(self, name, mistake, parameter, value, is_right, field=None):
        """`value` may be a function of the scene."""

        def change(call):
            made = value(call.scene) if callable(value) else value
            if field is None:
                call.values[parameter.name] = made
            elif field == 0:
                call.values[parameter.name][0] = made
            else:
                setattr(call.values[parameter.name][0], field, made)

        self.attempt(name, f"{mistake} {parameter.name}{f'->{field}' if field else ''}", change, is_right)

    def sweep_handle(self, name, parameter, kind, refuses, field=None):
        owned = kind_of(kind) if kind_of(kind) in OWNED and self.has(kind) else "ze_context_handle_t"

        def destroyed(scene):
            handle = scene.create(owned)
            scene.destroy(owned, handle)
            return handle

        other = "ze_fence_handle_t" if "fence" not in kind else "ze_event_handle_t"
        self.replace(name, "wrong-kind", parameter, lambda scene: scene.handle(other), refuses, field)
        self.replace(name, "destroyed", parameter, destroyed, refuses, field)
        # In an update, a null element takes a wait away.
        if "CommandWaitEvents" not in name if field == 0 else not self.is_optional(name, parameter):
            self.replace(name, "null", parameter, None, refuses, field)

    def has(self, kind):
        with Scene(self.driver) as scene:
            return scene.handle(kind) is not None

    @staticmethod
    def is_optional(name, parameter):
        return parameter.optional or not MAY_BE_NULL.isdisjoint({parameter.name, f"{name} {parameter.name}"})

    def sweep_chain(self, name, parameter, sound, field):
        unknown, cyclic = Link(0x7FFF0000), Link(0x7FFF0000)
        cyclic.pNext = ctypes.addressof(cyclic)
        # A chain is read only where the function knows an extension: programs leave others unset.
        refusals = () if field else (UNSUPPORTED_FEATURE,)
        # There the chain is the whole request.
        if name == "zeCommandListUpdateMutableCommandsExp":
            refusals = (INVALID_ARGUMENT,)
        self.replace(name, "unknown", parameter, ctypes.addressof(unknown), lambda r: r in (sound, *refusals), field)
        allowed = (sound, INVALID_ARGUMENT, *refusals)
        self.replace(name, "cyclic", parameter, ctypes.addressof(cyclic), lambda r: r in allowed, field)

    def sweep_structure(self, name, parameter, structure, sound):
        for type_, field, length, note in self.types.fields(structure):
            is_input = parameter.note.startswith("[in]") and "[in" in note and not length and field != "stype"
            if field == "pNext":
                self.sweep_chain(name, parameter, sound, field)
            elif is_input and type_ in self.types.enums:
                for value in BAD_ENUMERATORS:
                    # Any bits may ask for drivers, those of future kinds too.
                    self.replace(name, "bad", parameter, value, returns if name == "zeInitDrivers" else is_error, field)
            elif is_input and type_ in HUGE:
                self.replace(name, "huge", parameter, HUGE[type_][-1], returns, field)
            elif is_input and type_.endswith("*"):
                self.replace(name, "null", parameter, None, returns, field)

    def sweep_parameter(self, function, parameter, sound):
        name, type_ = function.name, bare(parameter.type)
        pointee = type_.removesuffix("*")
        # Where the call is otherwise sound, the code must name this very mistake.
        refuses = (lambda r: r == INVALID_NULL_HANDLE) if sound == 0 and function.returns == "ze_result_t" else is_error
        if self.types.is_handle(type_):
            self.sweep_handle(name, parameter, type_, refuses)
        elif parameter.name == "pNext":
            self.sweep_chain(name, parameter, sound, None)
        elif type_ in self.types.enums:
            for value in BAD_ENUMERATORS:
                self.replace(name, "bad", parameter, value, is_error)
        elif type_ in HUGE and parameter.name != "timeout":
            is_length = any(p.length == parameter.name for p in function.parameters)
            for value in HUGE[type_]:
                self.replace(name, "huge", parameter, value, is_error if is_length else returns)
        elif type_.endswith("*") or "callback" in type_:
            self.replace(name, "null", parameter, None, returns if self.is_optional(name, parameter) else is_error)
            if self.types.is_handle(pointee) and parameter.note.startswith("[in]"):
                self.sweep_handle(name, parameter, pointee, refuses, 0)
            elif pointee in self.types.bodies:
                self.sweep_structure(name, parameter, pointee, sound)
            elif pointee in HUGE and parameter.note.startswith("[in,out]") and "Count" in parameter.name:
                self.replace(name, "huge", parameter, HUGE[pointee][-1], returns, 0)

    def check_enumerator(self, function, array):
        def count(asked, with_array=True):
            def change(call):
                call.values["pCount"][0] = asked
                ctypes.memset(call.values[array.name], 0, ctypes.sizeof(call.values[array.name]))
                if not with_array:
                    call.values[array.name] = None

            _, call = self.attempt(function.name, f"count {asked}", change, lambda r: r == 0)
            given, slots = call.values["pCount"][0], call.values[array.name]
            return given, slots is None or not bytes(slots)[min(asked, given) * ctypes.sizeof(slots._type_) :].strip(
                b"\0"
            )

        total = count(0, with_array=False)[0]
        for asked in {0, 1, total, total + 1, (1 << 32) - 1}:
            if (found := count(asked)) != (min(asked, total) or total, True):
                self.faults.append(
                    f"{function.name} has {total}; asked for {asked}, the count and whether it kept to it are {found}"
                )

    def sweep_function(self, function):
        # Only an emulated GPU may be set, and none may be reset.
        if re.match(r"zes.*(Reset|Flash)" if IS_EMULATED else r"zes.*(Set|Reset|Clear|Flash)", function.name):
            self.sweep_handle(function.name, function.parameters[0], function.parameters[0].type, is_error)
            return
        sound, _ = self.attempt(function.name, "no mistake", lambda _: None, returns)
        self.counts["succeeding"] += sound == 0
        for parameter in function.parameters:
            self.sweep_parameter(function, parameter, sound)
            if sound == 0 and parameter.length == "*pCount" and parameter.optional:
                self.counts["enumerators"] += 1
                self.check_enumerator(function, parameter)


def main():
    faulthandler.enable()
    os.environ |= {"NADIR_LOG": "off", "ZET_ENABLE_METRICS": "1"}
    sweep = Sweep(Driver(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    for function in sweep.driver.functions.values():
        print(function.name, file=sys.stderr, flush=True)
        sweep.sweep_function(function)
    print(len(sweep.driver.functions), "functions:", dict(sweep.counts))
    assert sweep.counts["succeeding"] > 130 and sweep.counts["enumerators"] > 25, (
        "too few calls are sound to begin with"
    )
    sys.exit("\n".join(dict.fromkeys(sweep.faults)) or None)


main()
