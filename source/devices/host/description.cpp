#include "devices/host/description.h"

#include "base/hash.h"
#include "base/text.h"
#include "devices/host/kernel_features.h"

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
    constexpr ze_memory_access_cap_flags_t access =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC |
        ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    constexpr size_t longestPattern = 128;
    constexpr ze_command_queue_group_property_flags_t copy = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;

    backend::Description description{
        .device = describeDevice(cpu),
        .access = {.hostAllocCapabilities = access,
                   .deviceAllocCapabilities = access,
                   .sharedSingleDeviceAllocCapabilities = access,
                   .sharedCrossDeviceAllocCapabilities = access,
                   .sharedSystemAllocCapabilities = access},
        // Any number of queues may share an index; each has a thread of its own.
        .queueGroups = {{.flags = copy | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS,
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
    describeKernels(cpu, description);
    return description;
}

} // namespace nadir::host
