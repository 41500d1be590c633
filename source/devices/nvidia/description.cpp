#include "devices/nvidia/description.h"

#include "base/hash.h"
#include "compiler/ptx_module.h"
#include "compiler/spirv.h"
#include "devices/nvidia/images/image.h"
#include "devices/nvidia/kernels/program.h"
#include "devices/nvidia/sysman/card.h"
#include "devices/nvidia/sysman/monitor.h"

namespace nadir::nvidia {
namespace {

using enum Cuda::DeviceAttribute;

/// `dimension` counts on from the fact for x.
uint32_t numberOf(int device, Cuda::DeviceAttribute fact, int dimension = 0) {
    return static_cast<uint32_t>(
        attributeOf(device, static_cast<Cuda::DeviceAttribute>(static_cast<int>(fact) + dimension)));
}

/// What both CUDA and NVML can tell of a GPU.
struct BasicFacts {
    bool isIntegrated, hasEcc;
    uint32_t clockMhz;
    size_t bytes;
    uint32_t multiprocessors, threadsInMultiprocessor;
};

/// A multiprocessor is a sub-slice, and each of its four schedulers an EU, whose threads are warps.
ze_device_properties_t describeDevice(const BasicFacts &facts) {
    constexpr uint32_t schedulers = 4;
    return {.type = ZE_DEVICE_TYPE_GPU,
            .vendorId = 0x10de,
            .flags = (facts.isIntegrated ? uint32_t{ZE_DEVICE_PROPERTY_FLAG_INTEGRATED} : 0) |
                     (facts.hasEcc ? uint32_t{ZE_DEVICE_PROPERTY_FLAG_ECC} : 0),
            .coreClockRate = facts.clockMhz,
            .maxMemAllocSize = facts.bytes,
            .maxHardwareContexts = UINT32_MAX,
            .numThreadsPerEU = facts.threadsInMultiprocessor / compiler::ptxWarpSize / schedulers,
            .physicalEUSimdWidth = compiler::ptxWarpSize,
            .numEUsPerSubslice = schedulers,
            .numSubslicesPerSlice = facts.multiprocessors,
            .numSlices = 1,
            .timerResolution = std::nano::den,
            .timestampValidBits = 64,
            .kernelTimestampValidBits = 64};
}

ze_device_properties_t describeDevice(int device, size_t bytes) {
    ze_device_properties_t properties =
        describeDevice({.isIntegrated = attributeOf(device, IsIntegrated) != 0,
                        .hasEcc = attributeOf(device, HasEcc) != 0,
                        .clockMhz = numberOf(device, ClockKhz) / 1000,
                        .bytes = bytes,
                        .multiprocessors = numberOf(device, Multiprocessors),
                        .threadsInMultiprocessor = numberOf(device, ThreadsInMultiprocessor)});
    cuda().deviceGetName(properties.name, sizeof properties.name, device);
    cuda().deviceGetUuid(properties.uuid.id, device);
    return properties;
}

/// NVML counts cores, not multiprocessors. The compute capability says how many one has, and how many
/// threads.
struct Multiprocessor {
    int major, minor;
    uint32_t cores, threads;
};

constexpr auto multiprocessorKinds = std::to_array<Multiprocessor>({
    {7, 0, 64, 2048},
    {7, 2, 64, 2048},
    {7, 5, 64, 1024},
    {8, 0, 64, 2048},
    {8, 6, 128, 1536},
    {8, 7, 128, 1536},
    {8, 9, 128, 1536},
    {9, 0, 128, 2048},
    {10, 0, 128, 2048},
    {10, 3, 128, 2048},
    {11, 0, 128, 1536},
    {12, 0, 128, 1536},
    {12, 1, 128, 1536},
});

/// What NVML does not tell is 0.
BasicFacts readBasicFacts(Card card) {
    constexpr int multiprocessorClock = 1;
    int ecc = 0;
    card.probe<int>(nvml().eccMode, &ecc);
    const auto memory = card.probe<Nvml::Memory>(nvml().memory);
    BasicFacts facts{.hasEcc = ecc != 0,
                     .clockMhz = card.probe(nvml().mostMhz, multiprocessorClock).value_or(0),
                     .bytes = memory ? memory->total - memory->reserved : 0};
    int major = 0;
    const int minor = card.read<int>(nvml().deviceGetCudaComputeCapability, &major);
    for (const Multiprocessor &kind : multiprocessorKinds) {
        if (kind.major == major && kind.minor == minor) {
            facts.multiprocessors = card.probe(nvml().deviceGetNumGpuCores).value_or(0) / kind.cores;
            facts.threadsInMultiprocessor = kind.threads;
        }
    }
    return facts;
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
    cuda().deviceTotalMem(&bytes, device);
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
                           .memoryAllocationExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD,
                           .imageImportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD,
                           .imageExportTypes = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD},
        .readOnlyPages = ZE_DEVICE_READONLY_MEMORY_CAPABILITY_ENFORCED,
        .caches = {{.cacheSize = numberOf(device, CacheBytes)}},
        .cacheLineBytes = 128,
        .images = describeImages(device),
        .pci = ze_pci_ext_properties_t{.address = {numberOf(device, PciDomain), numberOf(device, PciBus),
                                                   numberOf(device, PciDevice), 0},
                                       .maxSpeed = {-1, -1, -1}}};
    description.euCount = description.device.numEUsPerSubslice * description.device.numSubslicesPerSlice;
    // A multiprocessor has room for one group of any kernel.
    if (attributeOf(device, Cooperates) != 0) {
        description.cooperativeGroups = numberOf(device, Multiprocessors);
        description.queueGroups.front().flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
    }
    description.device.deviceId = findDeviceId(description.device.uuid);
    return description;
}

backend::Description summarize(const ze_device_uuid_t &uuid) {
    const Card card(uuid);
    const auto pci = card.read<Nvml::Pci>(nvml().pci);
    backend::Description summary{
        .device = describeDevice(readBasicFacts(card)),
        .module = describeModules(),
        .pci = ze_pci_ext_properties_t{.address = {pci.domain, pci.bus, pci.device, 0}}};
    summary.device.uuid = uuid;
    summary.device.deviceId = pci.deviceAndVendor >> 16;
    nvml().name(card.handle, summary.device.name, sizeof summary.device.name);
    return summary;
}

} // namespace nadir::nvidia
