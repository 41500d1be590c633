#include "devices/intel/abilities.h"

#include "base/error.h"
#include "devices/intel/kernels/facts.h"
#include "devices/intel/kernels/program.h"

namespace nadir::intel {
namespace {

/// Empty if it can.
std::string whyItCannotCompute(const Hardware &hardware) {
    const Generation *generation = hardware.product.generation;
    if (generation == nullptr)
        return text("Nadir does not know the GPU with PCI id {:#06x}{}", hardware.deviceId,
                    hardware.product.ipVersion != 0
                        ? " and IP version " + kernels::dotted(hardware.product.ipVersion)
                        : "");
    if (hardware.kernelDriverObstacle != nullptr)
        return hardware.kernelDriverObstacle;
    if (hardware.tiles.size() > Hardware::mostTiles)
        return text("the GPU has more than {} tiles", Hardware::mostTiles);
    const bool onRender = generation->commands.hasMediaPipeline;
    for (uint32_t tile = 0; tile < hardware.tiles.size(); ++tile)
        if (hardware.enginesOf(onRender ? EngineClass::Render : EngineClass::Compute, tile).empty())
            return text("the kernel driver offers no {} engine", onRender ? "render" : "compute");
    // A group must fit in one sub-slice, and Xe-LP's may have EUs fused off.
    if (const uint32_t eus = hardware.tiles[0].maxEusPerSubSlice;
        onRender && eus * generation->threadsPerEu < generation->core.threads)
        return text("its sub-slices have {} EUs, too few for a group of {} threads", eus,
                    generation->core.threads);
    return {};
}

/// Xe-LP's firmware has no table that would say it. The banks follow from the sub-slices.
uint64_t cacheBytesOfXeLp(const Hardware &hardware) {
    constexpr uint64_t kib = 1024;
    const size_t subSlices = hardware.tiles[0].subSlices.size();
    const uint64_t banks = subSlices >= 6 ? 8 : subSlices > 2 ? 6 : 4;
    return banks * (hardware.isDiscrete() ? 2048 : 480) * kib;
}

} // namespace

void requireCompute(const Hardware &hardware) {
    if (const std::string reason = whyItCannotCompute(hardware); !reason.empty())
        fail(hardware.product.generation != nullptr ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE
                                                    : ZE_RESULT_ERROR_UNSUPPORTED_VERSION,
             "the GPU is only monitored: {}", reason);
}

void describeWork(const Hardware &hardware, backend::Description &description) {
    if (!whyItCannotCompute(hardware).empty())
        return;
    const MemoryFacts &facts = hardware.generation().memory;
    constexpr ze_memory_access_cap_flags_t plain = ZE_MEMORY_ACCESS_CAP_FLAG_RW;
    constexpr ze_memory_access_cap_flags_t atomic = plain | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    const ze_memory_access_cap_flags_t host = facts.atomicsAcrossTheBus ? atomic : plain;
    description.access = {.hostAllocCapabilities = host,
                          .deviceAllocCapabilities = atomic,
                          .sharedSingleDeviceAllocCapabilities = atomic,
                          .sharedCrossDeviceAllocCapabilities = plain};
    constexpr ze_external_memory_type_flags_t descriptors =
        ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD | ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF;
    description.externalMemory = {.memoryAllocationImportTypes = descriptors,
                                  .memoryAllocationExportTypes = descriptors};
    if (hardware.generation().core.hasSampler)
        description.externalMemory.imageImportTypes = description.externalMemory.imageExportTypes =
            descriptors;
    description.readOnlyPages = hardware.hasReadOnlyPages ? ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED
                                                          : ZE_DEVICE_READONLY_MEMORY_CAPABILITY_NONE;
    description.device.maxHardwareContexts = UINT32_MAX; // All of a process's share the engines' contexts.
    description.hasMatrixUnits = kernels::factsOf(hardware).hasMatrixUnits;
    description.has2dBlockMessages = hardware.generation().core.has2dBlockMessages;
    if (hardware.generation().commands.hasMediaPipeline && description.caches.empty())
        description.caches.push_back({.cacheSize = cacheBytesOfXeLp(hardware)});
    describeKernels(hardware, description);
    if (description.cooperativeGroups != 0)
        description.queueGroups.front().flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
}

} // namespace nadir::intel
