#include "devices/host/description.h"

#include "base/hash.h"
#include "base/text.h"
#include "compiler/host_image.h"
#include "compiler/spirv.h"

#include <nadir/nadir.h>

namespace nadir::host {
namespace {

ze_device_properties_t describeDevice(const Cpu &cpu) {
    const os::Processor &processor = cpu.processor;
    ze_device_properties_t device{
        // DPC++ hides every device that is not a GPU of vendor 0x8086. The name and device id tell the truth.
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x8086,
        .deviceId = NADIR_HOST_DEVICE_ID,
        .flags = ZE_DEVICE_PROPERTY_FLAG_INTEGRATED | ZE_DEVICE_PROPERTY_FLAG_ONDEMANDPAGING,
        .coreClockRate = processor.maxClockMhz,
        .maxMemAllocSize = cpu.memoryBytes,
        .maxHardwareContexts = UINT32_MAX, // A context takes nothing but memory.
        .numThreadsPerEU = 1,
        .physicalEUSimdWidth = cpu.isa.vectorBytes / 4,
        // A work-group runs on one sub-slice of a GPU, and on one thread here.
        .numEUsPerSubslice = 1,
        .numSubslicesPerSlice = cpu.threads,
        .numSlices = 1,
        .timerResolution = std::nano::den,
        .timestampValidBits = 64,
        .kernelTimestampValidBits = 64,
    };
    // Hashed, as the machine's id is meant to stay private.
    std::ranges::copy(digestOf(text("Nadir host {} {}", processor.machineId, processor.model)),
                      device.uuid.id);
    copyText(device.name,
             text("Nadir host CPU ({})", processor.model.empty() ? "unknown model" : processor.model));
    return device;
}

ze_device_compute_properties_t describeCompute(const compiler::HostIsa &isa) {
    constexpr uint32_t items = compiler::hostMaxGroupSize;
    return {.maxTotalGroupSize = items,
            .maxGroupSizeX = items,
            .maxGroupSizeY = items,
            .maxGroupSizeZ = items,
            .maxGroupCountX = UINT32_MAX,
            .maxGroupCountY = UINT32_MAX,
            .maxGroupCountZ = UINT32_MAX,
            .maxSharedLocalMemory = compiler::hostMaxLocalBytes,
            .numSubGroupSizes = 2,
            .subGroupSizes = {isa.narrowLanes, isa.wideLanes}};
}

ze_device_module_properties_t describeModules(const compiler::HostIsa &isa) {
    const ze_device_fp_flags_t arithmetic = ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
                                            (isa.fusedMultiplyAdd ? ZE_DEVICE_FP_FLAG_FMA : 0);
    return {.spirvVersionSupported = ZE_MAKE_VERSION(1, compiler::newestSpirvMinorVersion),
            .flags = ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
            // Arithmetic keeps single-precision denormals, but some of libclc's functions flush them.
            .fp32flags = arithmetic | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
            .fp64flags = arithmetic | ZE_DEVICE_FP_FLAG_DENORM,
            .maxArgumentsSize = compiler::hostMaxArgumentBytes};
}

ze_device_vector_width_properties_ext_t describeVectors(uint32_t bytes) {
    // Work-items fill the lanes, so a kernel gains nothing from vector types of its own.
    return {.vector_width_size = bytes * 8,
            .preferred_vector_width_char = 1,
            .preferred_vector_width_short = 1,
            .preferred_vector_width_int = 1,
            .preferred_vector_width_long = 1,
            .preferred_vector_width_float = 1,
            .preferred_vector_width_double = 1,
            .native_vector_width_char = bytes,
            .native_vector_width_short = bytes / 2,
            .native_vector_width_int = bytes / 4,
            .native_vector_width_long = bytes / 8,
            .native_vector_width_float = bytes / 4,
            .native_vector_width_double = bytes / 8};
}

} // namespace

backend::Description describe(const Cpu &cpu) {
    constexpr ze_device_fp_atomic_ext_flags_t floatAtomics =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    constexpr ze_memory_access_cap_flags_t access =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC |
        ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    constexpr size_t longestPattern = 128;
    constexpr ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;

    backend::Description description{
        .device = describeDevice(cpu),
        .compute = describeCompute(cpu.isa),
        .module = describeModules(cpu.isa),
        .floatAtomics = {.fp32Flags = floatAtomics, .fp64Flags = floatAtomics},
        .access = {.hostAllocCapabilities = access,
                   .deviceAllocCapabilities = access,
                   .sharedSingleDeviceAllocCapabilities = access,
                   .sharedCrossDeviceAllocCapabilities = access,
                   .sharedSystemAllocCapabilities = access},
        // Any number of queues may share an index; each has a thread of its own.
        .queueGroups = {{.flags = copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE,
                         .maxMemoryFillPatternSize = longestPattern,
                         .numQueues = cpu.threads},
                        {.flags = copy,
                         .maxMemoryFillPatternSize = longestPattern,
                         .numQueues = cpu.threads}},
        .memories = {{.totalSize = cpu.memoryBytes, .name = "System memory"}},
        .vectorWidths = {describeVectors(cpu.isa.vectorBytes)},
        .euCount = cpu.threads,
    };
    for (const uint64_t bytes : cpu.processor.cacheBytes)
        description.caches.push_back({.cacheSize = bytes});
    return description;
}

} // namespace nadir::host
