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
    if (!generation->computes)
        return text("Nadir runs work on Xe-HPG and what came after it, and this GPU is of {}",
                    generation->name);
    if (hardware.kernelDriverObstacle != nullptr)
        return hardware.kernelDriverObstacle;
    if (hardware.tiles.size() > Hardware::mostTiles)
        return text("the GPU has more than {} tiles", Hardware::mostTiles);
    for (uint32_t tile = 0; tile < hardware.tiles.size(); ++tile)
        if (hardware.enginesOf(EngineClass::Compute, tile).empty())
            return "the kernel driver offers no compute engine";
    return {};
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
    description.readOnlyPages = hardware.hasReadOnlyPages ? ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED
                                                          : ZE_DEVICE_READONLY_MEMORY_CAPABILITY_NONE;
    description.device.maxHardwareContexts = UINT32_MAX; // All of a process's share the engines' contexts.
    description.hasMatrixUnits = kernels::factsOf(hardware).hasMatrixUnits;
    description.has2dBlockMessages = hardware.generation().core.has2dBlockMessages;
    describeKernels(hardware, description);
    if (description.cooperativeGroups != 0)
        description.queueGroups.front().flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
}

} // namespace nadir::intel
