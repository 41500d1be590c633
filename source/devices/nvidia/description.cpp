#include "devices/nvidia/description.h"

#include "base/hash.h"
#include "compiler/ptx_module.h"
#include "compiler/spirv.h"
#include "devices/nvidia/kernels/program.h"
#include "devices/nvidia/sysman/monitor.h"

namespace nadir::nvidia {
namespace {

using enum Cuda::Fact;

/// `dimension` counts on from the fact for x.
uint32_t numberOf(int device, Cuda::Fact fact, int dimension = 0) {
    return static_cast<uint32_t>(factOf(device, static_cast<Cuda::Fact>(static_cast<int>(fact) + dimension)));
}

/// A multiprocessor is a sub-slice, and each of its four schedulers an EU, whose threads are warps.
ze_device_properties_t describeDevice(int device, size_t bytes) {
    constexpr uint32_t schedulers = 4;
    ze_device_properties_t properties{
        .type = ZE_DEVICE_TYPE_GPU,
        .vendorId = 0x10de,
        .flags = (factOf(device, IsIntegrated) != 0 ? uint32_t{ZE_DEVICE_PROPERTY_FLAG_INTEGRATED} : 0) |
                 (factOf(device, HasEcc) != 0 ? uint32_t{ZE_DEVICE_PROPERTY_FLAG_ECC} : 0),
        .coreClockRate = numberOf(device, ClockKhz) / 1000,
        .maxMemAllocSize = bytes,
        .maxHardwareContexts = UINT32_MAX,
        .numThreadsPerEU = numberOf(device, ThreadsInMultiprocessor) / compiler::ptxWarpSize / schedulers,
        .physicalEUSimdWidth = compiler::ptxWarpSize,
        .numEUsPerSubslice = schedulers,
        .numSubslicesPerSlice = numberOf(device, Multiprocessors),
        .numSlices = 1,
        .timerResolution = std::nano::den,
        .timestampValidBits = 64,
        .kernelTimestampValidBits = 64};
    cuda().name(properties.name, sizeof properties.name, device);
    cuda().uuid(properties.uuid.id, device);
    return properties;
}

ze_device_compute_properties_t describeCompute(int device) {
    return {.maxTotalGroupSize = numberOf(device, MostThreads),
            .maxGroupSizeX = numberOf(device, MostThreadsX),
            .maxGroupSizeY = numberOf(device, MostThreadsX, 1),
            .maxGroupSizeZ = numberOf(device, MostThreadsX, 2),
            .maxGroupCountX = numberOf(device, MostGroupsX),
            .maxGroupCountY = numberOf(device, MostGroupsX, 1),
            .maxGroupCountZ = numberOf(device, MostGroupsX, 2),
            .maxSharedLocalMemory = mostLocalBytes(device),
            .numSubGroupSizes = 1,
            .subGroupSizes = {compiler::ptxWarpSize}};
}

ze_device_module_properties_t describeModules() {
    constexpr ze_device_fp_flags_t arithmetic =
        ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST | ZE_DEVICE_FP_FLAG_FMA;
    ze_device_module_properties_t modules{
        .spirvVersionSupported = ZE_MAKE_VERSION(1, compiler::newestSpirvMinorVersion),
        .flags =
            ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
        .fp16flags = arithmetic | ZE_DEVICE_FP_FLAG_DENORM,
        .fp32flags = arithmetic | ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
        .fp64flags = arithmetic | ZE_DEVICE_FP_FLAG_DENORM,
        .maxArgumentsSize = compiler::ptxMaxArgumentBytes,
        .printfBufferSize = sizeof(uint64_t) * compiler::ptxOutputWords};
    // They hold their SPIR-V, so the host's load here too.
    std::ranges::copy(digestOf("Nadir's native binaries"), modules.nativeKernelSupported.id);
    return modules;
}

} // namespace

backend::Description describe(int device) {
    size_t bytes = 0;
    cuda().totalBytes(&bytes, device);
    constexpr ze_memory_access_cap_flags_t access =
        ZE_MEMORY_ACCESS_CAP_FLAG_RW | ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC;
    constexpr ze_device_fp_atomic_ext_flags_t floatAtomics =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    // Each queue has a stream of its own, and CUDA chooses the engines.
    backend::Description description{
        .device = describeDevice(device, bytes),
        .compute = describeCompute(device),
        .module = describeModules(),
        .floatAtomics = {.fp16Flags = floatAtomics, .fp32Flags = floatAtomics, .fp64Flags = floatAtomics},
        .access = {.hostAllocCapabilities = access,
                   .deviceAllocCapabilities = access,
                   .sharedSingleDeviceAllocCapabilities = access},
        .queueGroups = {{.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                                  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE |
                                  ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_METRICS,
                         .maxMemoryFillPatternSize = SIZE_MAX,
                         .numQueues = 1},
                        {.flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY,
                         .maxMemoryFillPatternSize = 128,
                         .numQueues = 1}},
        .memories = {{.basic = {.maxClockRate = numberOf(device, MemoryClockKhz) / 1000,
                                .maxBusWidth = numberOf(device, BusWidth),
                                .totalSize = bytes,
                                .name = "Device memory"}}},
        .externalMemory = {.memoryAllocationImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD,
                           .memoryAllocationExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD},
        .readOnlyPages = ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED,
        .caches = {{.cacheSize = numberOf(device, CacheBytes)}},
        .pci = ze_pci_ext_properties_t{.address = {numberOf(device, PciDomain), numberOf(device, PciBus),
                                                   numberOf(device, PciDevice), 0},
                                       .maxSpeed = {-1, -1, -1}}};
    description.euCount = description.device.numEUsPerSubslice * description.device.numSubslicesPerSlice;
    // A multiprocessor has room for one group of any kernel.
    if (factOf(device, Cooperates) != 0) {
        description.cooperativeGroups = numberOf(device, Multiprocessors);
        description.queueGroups.front().flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    }
    description.device.deviceId = findDeviceId(description.device.uuid);
    return description;
}

} // namespace nadir::nvidia
