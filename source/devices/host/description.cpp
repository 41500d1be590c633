#include "devices/host/description.h"

#include "base/hash.h"
#include "base/text.h"
#include "devices/host/system.h"

#include <nadir/nadir.h>

#include <map>

namespace nadir::host {
namespace {

/// An EU is a core, and is its own sub-slice, as cores share no local memory. A slice is the cores that share
/// the last-level cache.
void describeTopology(std::span<const os::Place> places, backend::Description &description) {
    ze_device_properties_t &device = description.device;
    std::map<unsigned, uint32_t> threadsByCore;
    std::map<unsigned, uint32_t> coresByCache;
    for (const os::Place &place : places) {
        const uint32_t threads = ++threadsByCore[place.core];
        device.numThreadsPerEU = std::max(device.numThreadsPerEU, threads);
        if (threads == 1)
            device.numSubslicesPerSlice = std::max(device.numSubslicesPerSlice, ++coresByCache[place.cache]);
    }
    device.numEUsPerSubslice = 1;
    device.numSlices = static_cast<uint32_t>(coresByCache.size());
    description.euCount = static_cast<uint32_t>(threadsByCore.size());
}

ze_device_properties_t describeDevice(const Cpu &cpu, const Partition &partition) {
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
        .physicalEUSimdWidth = cpu.isa.vectorBytes / 4,
        .timerResolution = std::nano::den,
        .timestampValidBits = 64,
        .kernelTimestampValidBits = 64,
    };
    // Hashed, as the machine's id is meant to stay private.
    std::ranges::copy(
        digestOf(text("Nadir host {} {}{}", processor.machineId, processor.model, partition.position)),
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
            .preferred_vector_width_half = 1,
            .native_vector_width_char = bytes,
            .native_vector_width_short = bytes / 2,
            .native_vector_width_int = bytes / 4,
            .native_vector_width_long = bytes / 8,
            .native_vector_width_float = bytes / 4,
            .native_vector_width_double = bytes / 8,
            .native_vector_width_half = bytes / 2};
}

} // namespace

backend::Description describe(const Cpu &cpu, const Partition &partition) {
    constexpr ze_memory_access_cap_flags_t access =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC |
        ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT | ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC;
    // As on Intel's GPUs. DPC++ refuses to fill with a type that is longer than the compute group's limit.
    constexpr size_t longestType = 128;
    constexpr ze_command_queue_group_property_flags_t copies = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;

    backend::Description description{
        .device = describeDevice(cpu, partition),
        .access = {.hostAllocCapabilities = access,
                   .deviceAllocCapabilities = access,
                   .sharedSingleDeviceAllocCapabilities = access,
                   .sharedCrossDeviceAllocCapabilities = access,
                   .sharedSystemAllocCapabilities = access},
        // Any number of queues may share an index; each has a thread of its own.
        .queueGroups = {{.flags = copies | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE,
                         .maxMemoryFillPatternSize = SIZE_MAX,
                         .numQueues = cpu.threads},
                        {.flags = copies, .maxMemoryFillPatternSize = longestType, .numQueues = cpu.threads}},
        // Only root may read the memory's type, width and speed, and a virtual machine hides them.
        .memories = {{.basic = {.totalSize = cpu.memoryBytes, .name = "System memory"},
                      .extended = {.type = ZE_DEVICE_MEMORY_EXT_TYPE_DDR}}},
        .readOnlyPages = ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED,
        .vectorWidths = {describeVectors(cpu.isa.vectorBytes)},
    };
    // As many CPUs as the quota keeps busy.
    describeTopology(std::span(partition.places).first(cpu.threads), description);
    for (const uint64_t bytes : cpu.processor.cacheBytes)
        description.caches.push_back({.cacheSize = bytes});
    describeSystem(cpu, description);
    return description;
}

} // namespace nadir::host
