"""Writes the C++ that stands between one C entry point and its implementation."""

import re

from spec import Check, Function, Parameter

# The class behind each kind of handle, and its header.
CLASSES = {
    "ze_driver_handle_t": ("core::Driver", "core/driver.h"),
    "ze_device_handle_t": ("core::Device", "core/device.h"),
    "ze_context_handle_t": ("core::Context", "core/context.h"),
    "ze_command_queue_handle_t": ("core::CommandQueue", "core/command_queue.h"),
    "ze_fence_handle_t": ("core::Fence", "core/command_queue.h"),
    "ze_command_list_handle_t": ("core::CommandList", "core/command_list.h"),
    "ze_event_pool_handle_t": ("core::EventPool", "core/event_pool.h"),
    "ze_event_handle_t": ("core::Event", "core/event.h"),
    "ze_physical_mem_handle_t": ("core::PhysicalMemory", "core/physical_memory.h"),
    "ze_image_handle_t": ("core::Image", "core/image.h"),
    "ze_sampler_handle_t": ("core::Sampler", "core/image.h"),
    "ze_module_handle_t": ("core::Module", "core/module.h"),
    "ze_module_build_log_handle_t": ("core::BuildLog", "core/module.h"),
    "ze_kernel_handle_t": ("core::Kernel", "core/kernel.h"),
    "ze_fabric_vertex_handle_t": ("core::FabricVertex", "core/fabric.h"),
    "ze_fabric_edge_handle_t": ("core::FabricEdge", "core/fabric.h"),
    "ze_external_semaphore_ext_handle_t": ("core::ExternalSemaphore", "core/external_semaphore.h"),
    "ze_graph_handle_t": ("core::Graph", "core/graph.h"),
    "ze_executable_graph_handle_t": ("core::ExecutableGraph", "core/graph.h"),
    "zes_driver_handle_t": ("sysman::Driver", "sysman/driver.h"),
    "zes_device_handle_t": ("sysman::Device", "sysman/device.h"),
    "zes_mem_handle_t": ("sysman::Memory", "sysman/resources.h"),
    "zes_engine_handle_t": ("sysman::Engine", "sysman/resources.h"),
    "zes_freq_handle_t": ("sysman::Frequency", "sysman/resources.h"),
    "zes_temp_handle_t": ("sysman::Temperature", "sysman/resources.h"),
    "zes_pwr_handle_t": ("sysman::Power", "sysman/resources.h"),
    "zes_fan_handle_t": ("sysman::Fan", "sysman/resources.h"),
    "zes_sched_handle_t": ("sysman::Scheduler", "sysman/resources.h"),
    "zes_standby_handle_t": ("sysman::Standby", "sysman/resources.h"),
    "zes_perf_handle_t": ("sysman::Performance", "sysman/resources.h"),
    "zes_ras_handle_t": ("sysman::ErrorSet", "sysman/resources.h"),
    "zes_firmware_handle_t": ("sysman::Firmware", "sysman/resources.h"),
    "zes_vf_handle_t": ("sysman::VirtualFunction", "sysman/resources.h"),
    "zet_metric_group_handle_t": ("metrics::Group", "tools/metrics/group.h"),
    "zet_metric_handle_t": ("metrics::Metric", "tools/metrics/group.h"),
    "zet_metric_streamer_handle_t": ("metrics::Streamer", "tools/metrics/streamer.h"),
    "zet_metric_query_pool_handle_t": ("metrics::QueryPool", "tools/metrics/query.h"),
    "zet_metric_query_handle_t": ("metrics::Query", "tools/metrics/query.h"),
}
CLASSES |= {f"zet_{name}_handle_t": CLASSES[f"ze_{name}_handle_t"] for name in ("device", "context", "command_list")}
CLASSES["zet_module_handle_t"] = CLASSES["ze_module_handle_t"]

# What a function that returns no result code gives back when it fails.
FAILURE_VALUES = {"uint32_t": "UINT32_MAX", "ze_context_handle_t": "nullptr", "ze_device_handle_t": "nullptr"}

# The conditions that are checked here, by shape. Others are left to the implementation.
NAME = r"(\w+(?:->\w+)?)"
CHECK_FORMS = (
    (rf"nullptr == {NAME}", r'requireNonNull(\1, CODE, "\1");'),
    (r"\(nullptr == (\w+)\) && \(0 < (\w+)\)", r'requireArray(\1, \2, CODE, "\1", "\2");'),
    (rf"(?:::)?(0x\w+|[A-Z]\w+) < {NAME}", r'requireAtMost(\2, \1, CODE, "\2");'),
    (rf"(?:0|0x0) == {NAME}", r'requireNonZero(\1, CODE, "\1");'),
    (r"0 != \((\w+) & \(\1 - 1\)\)", r'requirePowerOfTwo(\1, CODE, "\1");'),
)

# The headers state these without their exception: an extension in the chain may stand in for the field.
CONDITIONAL_CHECKS = {"nullptr == desc->pInputModule", "0 == desc->inputSize"}

WAIVED_CHECKS = {
    # Programs ask this, and other drivers answer.
    ("zeVirtualMemQueryPageSize", "0 == size"),
    # An import may leave the size to its descriptor.
    ("zeMemAllocDevice", "0 == size"),
    ("zeMemAllocHost", "0 == size"),
    # DPC++ passes none when there is nothing to wait for.
    ("zeCommandListAppendWaitOnEvents", "nullptr == phEvents"),
    # The parameter's own description allows it, for host memory.
    ("zePhysicalMemCreate", "nullptr == hDevice"),
    # Intel's own programs pass none when they have created the graph themselves.
    ("zeCommandListEndGraphCaptureExt", "nullptr == phGraph"),
    # Intel's driver has a further format, so the implementation checks this.
    ("zeModuleCreate", "::ZE_MODULE_FORMAT_NATIVE < desc->format"),
    # Callers pass none to learn the size.
    ("zeKernelGetBinaryExp", "nullptr == pKernelBinary"),
    # Intel's driver takes any alignment, and its own programs pass 12, 20 and 4,103.
    *((f"zeMemAlloc{kind}", "0 != (alignment & (alignment - 1))") for kind in ("Host", "Device", "Shared")),
}


def _statement(check: Check) -> str | None:
    if check.condition in CONDITIONAL_CHECKS:
        return None
    for pattern, statement in CHECK_FORMS:
        if match := re.fullmatch(pattern, check.condition):
            return match.expand(statement).replace("CODE", check.code)
    return None


def _is_null_checked(function: Function, parameter: Parameter) -> bool:
    condition = f"nullptr == {parameter.name}"
    is_listed = any(check.condition == condition for check in function.checks)
    return is_listed and (function.name, condition) not in WAIVED_CHECKS


def _length_checks(function: Function) -> list[str]:
    """A count that no array can have is a mistake, and following it would read past the real one."""
    lengths = {parameter.length for parameter in function.parameters}
    return [
        f'requireLength({p.name}, "{p.name}");' for p in function.parameters if p.name in lengths and "*" not in p.type
    ]


def _bind(function: Function, parameter: Parameter) -> tuple[str, str]:
    """The type that the implementation takes, and the expression that the thunk passes."""
    name = parameter.name
    # A few Sysman functions name the core's type for the driver, and are given either handle.
    handle = "zes_driver_handle_t" if (function.name[:3], name) == ("zes", "hDriver") else parameter.type
    if handle in CLASSES:
        class_name = CLASSES[handle][0]
        if parameter.optional or (function.name, f"nullptr == {name}") in WAIVED_CHECKS:
            return f"{class_name} *", f'fromOptionalHandle<{class_name}>({name}, "{name}")'
        return f"{class_name} &", f'fromHandle<{class_name}>({name}, "{name}")'
    pointee = parameter.type.removesuffix("*")
    is_object = pointee != parameter.type and pointee.removeprefix("const ") not in ("void", "char", "uint8_t")
    if is_object and not parameter.is_array and _is_null_checked(function, parameter):
        return f"{pointee} &", f"*{name}"
    return parameter.type, name


def declaration(function: Function, returns: str) -> str:
    return f"{returns} {function.name}({', '.join(_bind(function, p)[0] for p in function.parameters)});"


def thunk(function: Function, implementation: tuple[str, str] | None) -> str:
    """`implementation` is the namespace and return type of the function's definition, if it has one."""
    checks = [check for check in function.checks if (function.name, check.condition) not in WAIVED_CHECKS]
    body = [statement for check in checks if (statement := _statement(check))]
    body += _length_checks(function)
    if implementation is None:
        body.append("failUnimplemented();")
    else:
        namespace, returns = implementation
        call = f"{namespace}::{function.name}({', '.join(_bind(function, p)[1] for p in function.parameters)});"
        body += [call, "return ZE_RESULT_SUCCESS;"] if returns == "void" else [f"return {call}"]
    handler = f'recordFailure("{function.name}")'
    if function.returns != "ze_result_t":
        handler = f"({handler}, {FAILURE_VALUES[function.returns]})"
    parameters = ", ".join(f"[[maybe_unused]] {p.type} {p.name}" for p in function.parameters)
    return (
        f"{function.returns} ZE_APICALL {function.name}Thunk({parameters}) try {{\n"
        + "".join(f"    {line}\n" for line in body)
        + f"}} catch (...) {{\n    return {handler};\n}}\n"
    )
