"""Makes a sound call of any entry point from its declaration, straight through the driver's tables."""

import contextlib
import ctypes
import os
import re

import spec
from c_types import Types, bare

ROOM = 1 << 21
DO_NOTHING = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)

# How the application gets each kind of handle that it owns, and gives it back.
OWNED = {
    f"ze_{kind}_handle_t": (f"ze{name}Create", f"ze{name}Destroy")
    for kind in (
        "context",
        "command_queue",
        "command_list",
        "fence",
        "event_pool",
        "event",
        "module",
        "kernel",
        "physical_mem",
        "image",
        "sampler",
    )
    for name in [kind.title().replace("_", "")]
} | {
    "ze_graph_handle_t": ("zeGraphCreateExt", "zeGraphDestroyExt"),
    "ze_executable_graph_handle_t": ("zeGraphInstantiateExt", "zeExecutableGraphDestroyExt"),
    "ze_module_build_log_handle_t": ("zeModuleCreate", "zeModuleBuildLogDestroy"),
    "zet_metric_streamer_handle_t": ("zetMetricStreamerOpen", "zetMetricStreamerClose"),
    "zet_metric_query_pool_handle_t": ("zetMetricQueryPoolCreate", "zetMetricQueryPoolDestroy"),
    "zet_metric_query_handle_t": ("zetMetricQueryCreate", "zetMetricQueryDestroy"),
}

# Any other number is 0.
NUMBERS = {
    r"count|num[A-Z]\w+|\w+Count|\w+(Size|Count)[XYZ]|width|height|depth|pattern_size|notifyEveryNReports": 1,
    r"imageWidth|imageHeight|elementSizeInBytes": 1,
    r"size": ROOM,
    r"samplingPeriod": 1_000_000,
}


def kind_of(handle):
    return re.sub(r"^zet_(driver|device|context|command_list|module|kernel)_h", r"ze_\1_h", handle)


class Driver:
    def __init__(self, library, headers, module):
        self.types = Types(headers)
        self.module = module.read_bytes()
        self.functions, self.entries, self.found = {}, {}, {}
        for table in (table for api in spec.APIS for table in spec.read_tables(headers, api)):
            addresses = (ctypes.c_void_p * len(table.functions))()
            assert getattr(ctypes.CDLL(library), table.getter)(1 << 16 | 99, addresses) == 0
            for function, address in zip(table.functions, addresses, strict=True):
                types = [self.types.of(bare(p.type)) for p in function.parameters]
                self.functions[function.name] = function
                self.entries[function.name] = ctypes.CFUNCTYPE(self.types.of(function.returns), *types)(address)
        self._find_handles()

    def _find_handles(self):
        """The first that each enumerator gives, from the drivers down to sensors and metrics."""
        for _ in range(4):
            for function in self.functions.values():
                last = function.parameters[-1] if function.parameters else None
                if last is None or last.length != "*pCount" or kind_of(bare(last.type)[:-1]) in self.found:
                    continue
                if self.types.is_handle(kind := kind_of(bare(last.type)[:-1])):
                    with Scene(self) as scene:
                        call = Call(scene, function.name)
                        if call.run() == 0 and call.values["pCount"][0] != 0:
                            self.found[kind] = call.values[last.name][0]


class Scene(contextlib.ExitStack):
    """New objects for the calls of one function."""

    def __init__(self, driver):
        super().__init__()
        self.driver, self.made = driver, {}

    def handle(self, kind):
        """None where the device has none."""
        kind = kind_of(kind)
        if kind in OWNED and kind not in self.made:
            self.made[kind] = self.create(kind)
        return self.made.get(kind, self.driver.found.get(kind))

    def create(self, kind, function=None):
        if kind == "zet_metric_streamer_handle_t":
            Call(self, "zetContextActivateMetricGroups").run()
        call = Call(self, function or OWNED[kind][0])
        if call.run() != 0:
            return None
        handle = next(call.values[p.name][0] for p in call.function.parameters if bare(p.type) == f"{kind}*")
        if kind == "ze_module_build_log_handle_t":
            self.callback(self.destroy, "ze_module_handle_t", call.values["phModule"][0])
        self.callback(self.destroy, kind, handle)
        return handle

    def destroy(self, kind, handle):
        Call(self, OWNED[kind][1]).run(handle)

    def mutable_list(self):
        """It has a launch of the scene's kernel, whose id is made["id"], and which allows every update."""
        extension = self.driver.types.of("ze_mutable_command_list_exp_desc_t")()
        extension.stype = self.driver.types.numbers["ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_DESC"]
        create = Call(self, "zeCommandListCreate")
        create.values["desc"][0].pNext = ctypes.addressof(extension)
        if create.run() != 0:
            return None
        handle = create.values["phCommandList"][0]
        self.callback(self.destroy, "ze_command_list_handle_t", handle)
        desc, made = self.driver.types.of("ze_mutable_command_id_exp_desc_t")(flags=0x7F), ctypes.c_uint64()
        self.driver.entries["zeCommandListGetNextCommandIdExp"](handle, ctypes.byref(desc), ctypes.byref(made))
        launch = Call(self, "zeCommandListAppendLaunchKernel")
        launch.values["hCommandList"] = handle
        launch.run()
        self.made["id"] = made.value
        return handle

    def memory(self):
        if "memory" not in self.made:
            call = Call(self, "zeMemAllocHost")
            assert call.run() == 0
            self.made["memory"] = call.values["pptr"][0]
        return self.made["memory"]


class Call:
    """`values` are its arguments, by name."""

    def __init__(self, scene, name):
        self.scene, self.types, self.function = scene, scene.driver.types, scene.driver.functions[name]
        self.values = {p.name: self._argument(p) for p in self.function.parameters}

    def run(self, last=None):
        values = list(self.values.values())
        result = self.scene.driver.entries[self.function.name](*(values if last is None else [*values[:-1], last]))
        # These few return what they find, or else all ones or null.
        return result if self.function.returns == "ze_result_t" else int(result in (None, 0xFFFFFFFF))

    def _handle(self, kind, is_element=False):
        name, scene = self.function.name, self.scene
        if kind_of(kind) == "ze_command_list_handle_t" and is_element:
            closed = scene.create(kind)
            Call(scene, "zeCommandListClose").run(closed)
            return closed
        if kind == "ze_command_list_handle_t" and re.search("ListImmediate|HostSynchronize|Graph", name):
            immediate = scene.create(kind, "zeCommandListCreateImmediate")
            if re.search("EndGraphCapture|GetGraph", name):
                scene.driver.entries["zeCommandListBeginGraphCaptureExt"](immediate, None)
            return immediate
        if kind == "ze_command_list_handle_t" and re.search("Mutable|NextCommandId", name):
            return scene.mutable_list()
        if name.startswith("zetMetricQueryPool") and kind == "zet_metric_group_handle_t":
            groups = Call(scene, "zetMetricGroupGet")
            return groups.values["phMetricGroups"][1] if groups.run() == 0 else None
        return scene.handle(kind)

    def _argument(self, parameter):
        type_, name = bare(parameter.type), parameter.name
        if self.types.is_handle(type_):
            return None if parameter.optional and "Event" in name else self._handle(type_)
        if type_ == "void*":
            return None if name == "pNext" or parameter.optional else self.scene.memory()
        if not type_.endswith("*"):
            return self._plain(type_, name)
        pointee = type_[:-1]
        if pointee == "char" and "out" not in parameter.note[:9]:
            return os.devnull.encode() if name == "filePath" else b"nothing"
        array = (self.types.of(pointee) * 1024)()
        if pointee in self.types.bodies:
            array[0] = self._plain(pointee, name)
        elif self.types.is_handle(pointee) and parameter.note.startswith("[in]"):
            array[0] = self._handle(pointee, is_element=True)
        elif name == "pCount":
            array[0] = 2
        elif name == "pCommandId":
            array[0] = self.scene.made.get("id", 0)
        return array

    def _plain(self, type_, name):
        if type_ in self.types.bodies:
            return self._structure(type_)
        if "callback" in type_:
            return DO_NOTHING
        if name == "commandId":
            return self.scene.made.get("id", 0)
        is_number = type_ in ("uint32_t", "uint64_t", "size_t")
        return next((value for names, value in NUMBERS.items() if is_number and re.fullmatch(names, name)), 0)

    def _structure(self, name):
        value = self.types.of(name)()
        api, rest = name.removesuffix("_t").upper().split("_", 1)
        module = self.scene.driver.module
        special = {
            "stype": self.types.numbers.get(f"{api}_STRUCTURE_TYPE_{rest}", 0),
            "pKernelName": ctypes.cast(b"nothing", ctypes.c_void_p),
            "pInputModule": ctypes.cast(module, ctypes.c_void_p),
            "inputSize": len(module),
        }
        for type_, field, length, _ in self.types.fields(name):
            if field in special or not length and (type_ in ("uint32_t", "size_t") or field == "width"):
                setattr(value, field, special.get(field) or self._plain(type_, field))
        if name in ("ze_event_pool_desc_t", "ze_init_driver_type_desc_t"):
            value.flags = 7 if "pool" in name else 1
        return value
