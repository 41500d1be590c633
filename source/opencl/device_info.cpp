// clGetDeviceInfo.

#include "base/list_of.h"
#include "base/numbers.h"
#include "opencl/features.h"
#include "opencl/platform.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

cl_device_fp_config fpConfigOf(ze_device_fp_flags_t flags) {
    static_assert(ZE_DEVICE_FP_FLAG_DENORM == CL_FP_DENORM && ZE_DEVICE_FP_FLAG_FMA == CL_FP_FMA);
    const cl_device_fp_config alike = flags & (2 * CL_FP_FMA - 1);
    return alike | ((flags & ZE_DEVICE_FP_FLAG_SOFT_FLOAT) != 0 ? CL_FP_SOFT_FLOAT : 0);
}

/// Of the last level.
ze_device_cache_properties_t cacheOf(const Device &device) {
    const auto caches =
        listOf(ze.DeviceGetCacheProperties, device.native(), {ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES});
    return caches.empty() ? ze_device_cache_properties_t{}
                          : std::ranges::max(caches, {}, &ze_device_cache_properties_t::cacheSize);
}

cl_uint cacheLineOf(const Device &device) {
    ze_device_cache_line_size_ext_t line{ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT};
    ze_device_cache_properties_t cache{ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES, &line};
    uint32_t count = 1;
    check(ze.DeviceGetCacheProperties(device.native(), &count, &cache));
    return static_cast<cl_uint>(line.cacheLineSize);
}

cl_ulong memoryBytesOf(const Device &device) {
    cl_ulong bytes = 0;
    for (const auto &memory :
         listOf(ze.DeviceGetMemoryProperties, device.native(), {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}))
        bytes += memory.totalSize;
    return bytes;
}

size_t partsOf(const Device &device) {
    return listOf(ze.DeviceGetSubDevices, device.native()).size();
}

/// As each vendor's own OpenCL counts them: threads of the CPU, EUs of Intel's GPUs and multiprocessors of
/// NVIDIA's.
cl_uint computeUnitsOf(const DeviceFacts &facts) {
    if (facts.isHost())
        return facts.eus.numTotalEUs * facts.device.numThreadsPerEU;
    return facts.device.vendorId == DeviceFacts::intelVendorId
               ? facts.eus.numTotalEUs
               : facts.device.numSlices * facts.device.numSubslicesPerSlice;
}

/// Programs take "NVIDIA Corporation" to mean that they may write PTX in their sources.
const char *vendorOf(const DeviceFacts &facts) {
    if (facts.isHost())
        return "Nadir";
    return facts.device.vendorId == DeviceFacts::intelVendorId ? "Intel(R) Corporation" : "NVIDIA";
}

std::vector<cl_name_version> spirvVersionsOf(const DeviceFacts &facts) {
    std::vector<cl_name_version> versions;
    for (uint32_t minor = 0; minor <= ZE_MINOR_VERSION(facts.module.spirvVersionSupported); ++minor)
        versions.push_back(nameVersion("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
    return versions;
}

std::string spirvTextOf(const DeviceFacts &facts) {
    std::string names;
    for (const cl_name_version &spirv : spirvVersionsOf(facts))
        names += text("{}SPIR-V_1.{}", names.empty() ? "" : " ", CL_VERSION_MINOR(spirv.version));
    return names;
}

std::vector<cl_name_version> languageVersions() {
    std::vector<cl_name_version> versions;
    for (const cl_version version : {CL_MAKE_VERSION(1, 0, 0), CL_MAKE_VERSION(1, 1, 0),
                                     CL_MAKE_VERSION(1, 2, 0), CL_MAKE_VERSION(3, 0, 0)})
        versions.push_back(nameVersion("OpenCL C", version));
    return versions;
}

// The functions below each answer a family of queries, and return false for any other.

bool giveIdentity(const Device &device, cl_device_info name, const Query &query) {
    const DeviceFacts &facts = device.facts();
    switch (name) {
    case CL_DEVICE_TYPE:
        query.give<cl_device_type>(device.type());
        break;
    case CL_DEVICE_PLATFORM:
        query.give<cl_platform_id>(device.platform().handle());
        break;
    case CL_DEVICE_NAME:
        query.giveText(facts.device.name);
        break;
    case CL_DEVICE_VENDOR:
        query.giveText(vendorOf(facts));
        break;
    case CL_DEVICE_VENDOR_ID:
        query.give<cl_uint>(facts.isHost() ? 0 : facts.device.vendorId);
        break;
    case CL_DRIVER_VERSION:
        query.giveText(NADIR_VERSION_STRING);
        break;
    case CL_DEVICE_PROFILE:
        query.giveText("FULL_PROFILE");
        break;
    case CL_DEVICE_VERSION:
        query.giveText(versionText);
        break;
    case CL_DEVICE_NUMERIC_VERSION:
        query.give<cl_version>(openClVersion);
        break;
    // Nadir has not been submitted to Khronos.
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
        query.giveText("v0000-01-01-00");
        break;
    case CL_DEVICE_EXTENSIONS:
        query.giveText(namesOf(extensionsOf(facts)));
        break;
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
        query.giveAll(extensionsOf(facts));
        break;
    case CL_DEVICE_UUID_KHR:
        query.giveAll(facts.device.uuid.id);
        break;
    case CL_DRIVER_UUID_KHR: {
        ze_driver_properties_t driver{ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
        check(ze.DriverGetProperties(device.platform().driver(), &driver));
        query.giveAll(driver.uuid.id);
        break;
    }
    case CL_DEVICE_LUID_KHR:
        query.giveAll(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
        break;
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        if (facts.pci)
            query.give<cl_device_pci_bus_info_khr>(
                {facts.pci->domain, facts.pci->bus, facts.pci->device, facts.pci->function});
        return facts.pci.has_value();
    default:
        return false;
    }
    return true;
}

bool givePartition(const Device &device, cl_device_info name, const Query &query) {
    using Properties = std::vector<cl_device_partition_property>;
    switch (name) {
    case CL_DEVICE_PARENT_DEVICE:
        query.give<cl_device_id>(handleOf(device.parent()));
        break;
    case CL_DEVICE_REFERENCE_COUNT:
        query.give<cl_uint>(device.parent() ? device.references() : 1);
        break;
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
        query.give<cl_uint>(static_cast<cl_uint>(partsOf(device)));
        break;
    case CL_DEVICE_PARTITION_PROPERTIES:
        query.give<cl_device_partition_property>(partsOf(device) != 0 ? CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN
                                                                      : 0);
        break;
    case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        query.give<cl_device_affinity_domain>(partsOf(device) != 0 ? affinityDomains : 0);
        break;
    case CL_DEVICE_PARTITION_TYPE:
        query.giveAll(device.parent() ? Properties{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
                                                   CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0}
                                      : Properties{0});
        break;
    default:
        return false;
    }
    return true;
}

bool giveCompute(const DeviceFacts &facts, cl_device_info name, const Query &query) {
    const ze_device_compute_properties_t &compute = facts.compute;
    const std::vector<size_t> lanes(compute.subGroupSizes, compute.subGroupSizes + compute.numSubGroupSizes);
    switch (name) {
    case CL_DEVICE_MAX_COMPUTE_UNITS:
        query.give<cl_uint>(computeUnitsOf(facts));
        break;
    case CL_DEVICE_MAX_CLOCK_FREQUENCY:
        query.give<cl_uint>(facts.device.coreClockRate);
        break;
    case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS:
        query.give<cl_uint>(3);
        break;
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        query.giveAll(
            std::array<size_t, 3>{compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ});
        break;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        query.give<size_t>(compute.maxTotalGroupSize);
        break;
    case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
        query.give<size_t>(std::ranges::max(lanes));
        break;
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
        query.give<cl_uint>(static_cast<cl_uint>(compute.maxTotalGroupSize / std::ranges::min(lanes)));
        break;
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
        query.giveAll(lanes);
        break;
    case CL_DEVICE_EXECUTION_CAPABILITIES:
        query.give<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
        break;
    case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
        query.give<cl_command_queue_properties>(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE |
                                                CL_QUEUE_PROFILING_ENABLE);
        break;
    case CL_DEVICE_PROFILING_TIMER_RESOLUTION:
        query.give<size_t>(partsFor(std::nano::den, std::max<uint64_t>(facts.device.timerResolution, 1)));
        break;
    default:
        return false;
    }
    return true;
}

bool giveLanguage(const DeviceFacts &facts, cl_device_info name, const Query &query) {
    constexpr cl_device_atomic_capabilities atomics =
        CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_ORDER_SEQ_CST |
        CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE |
        CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    const ze_device_module_properties_t &module = facts.module;
    switch (name) {
    case CL_DEVICE_OPENCL_C_VERSION:
        query.giveText("OpenCL C 1.2 Nadir");
        break;
    case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
        query.give<cl_version>(CL_MAKE_VERSION(1, 2, 0));
        break;
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
        query.giveAll(languageVersions());
        break;
    case CL_DEVICE_OPENCL_C_FEATURES:
        query.giveAll(languageFeaturesOf(facts));
        break;
    case CL_DEVICE_IL_VERSION:
        query.giveText(spirvTextOf(facts));
        break;
    case CL_DEVICE_ILS_WITH_VERSION:
        query.giveAll(spirvVersionsOf(facts));
        break;
    case CL_DEVICE_BUILT_IN_KERNELS:
        query.giveText("");
        break;
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
        query.announce(0);
        break;
    case CL_DEVICE_MAX_PARAMETER_SIZE:
        query.give<size_t>(module.maxArgumentsSize);
        break;
    case CL_DEVICE_PRINTF_BUFFER_SIZE:
        query.give<size_t>(module.printfBufferSize);
        break;
    case CL_DEVICE_HALF_FP_CONFIG:
        query.give<cl_device_fp_config>(fpConfigOf(module.fp16flags));
        break;
    case CL_DEVICE_DOUBLE_FP_CONFIG:
        // OpenCL 1.x requires these modes of every device with doubles. Only conversions can ask for them.
        query.give<cl_device_fp_config>(
            fpConfigOf(module.fp64flags) |
            (module.fp64flags != 0 ? CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF : 0));
        break;
    case CL_DEVICE_SINGLE_FP_CONFIG:
        query.give<cl_device_fp_config>(fpConfigOf(module.fp32flags) |
                                        ((module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT) != 0
                                             ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                                             : 0));
        break;
    case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
        query.give<cl_device_atomic_capabilities>(atomics);
        break;
    case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
        query.give<cl_device_atomic_capabilities>(atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
        break;
    // Both interfaces give these flags the same bits.
    case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
        query.give<cl_bitfield>(facts.floatAtomics.fp16Flags);
        break;
    case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
        query.give<cl_bitfield>(facts.floatAtomics.fp32Flags);
        break;
    case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
        query.give<cl_bitfield>(facts.floatAtomics.fp64Flags);
        break;
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
        query.give<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR);
        break;
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR: {
        const cl_bool isQuick = (module.flags & ZE_DEVICE_MODULE_FLAG_DP4A) != 0;
        query.give<cl_device_integer_dot_product_acceleration_properties_khr>(
            {isQuick, isQuick, isQuick, isQuick, isQuick, isQuick});
        break;
    }
    default:
        return false;
    }
    return true;
}

bool giveVectorWidth(const Device &device, cl_device_info name, const Query &query) {
    using Widths = ze_device_vector_width_properties_ext_t;
#define WIDTHS(TYPE, type)                                                                                   \
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_##TYPE, &Widths::preferred_vector_width_##type}, {                     \
        CL_DEVICE_NATIVE_VECTOR_WIDTH_##TYPE, &Widths::native_vector_width_##type                            \
    }
    constexpr std::pair<cl_device_info, uint32_t Widths::*> members[] = {
        WIDTHS(CHAR, char), WIDTHS(SHORT, short), WIDTHS(INT, int),      WIDTHS(LONG, long),
        WIDTHS(HALF, half), WIDTHS(FLOAT, float), WIDTHS(DOUBLE, double)};
#undef WIDTHS
    for (const auto &[known, member] : members) {
        if (known != name)
            continue;
        const auto widths = listOf(ze.DeviceGetVectorWidthPropertiesExt, device.native(),
                                   {ZE_STRUCTURE_TYPE_DEVICE_VECTOR_WIDTH_PROPERTIES_EXT});
        query.give<cl_uint>(widths.empty() ? 1 : widths.front().*member);
        return true;
    }
    return false;
}

bool giveMemory(const Device &device, cl_device_info name, const Query &query) {
    const DeviceFacts &facts = device.facts();
    switch (name) {
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        query.give<cl_ulong>(memoryBytesOf(device));
        break;
    // Constant buffers and variables lie in global memory.
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
    case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
        query.give<cl_ulong>(facts.device.maxMemAllocSize);
        break;
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
        query.give<size_t>(size_t{16} << 20);
        break;
    case CL_DEVICE_MAX_CONSTANT_ARGS:
        // More are not refused, but LLVM takes minutes over thousands of pointers that are all in use.
        query.give<cl_uint>(std::min<cl_uint>(512, facts.module.maxArgumentsSize / sizeof(void *)));
        break;
    case CL_DEVICE_ADDRESS_BITS:
        query.give<cl_uint>(64);
        break;
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
        query.give<cl_uint>(static_cast<cl_uint>(8 * facts.bufferAlignment()));
        break;
    case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE:
        query.give<cl_uint>(sizeof(cl_long16));
        break;
    case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE:
        query.give<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE);
        break;
    case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
        query.give<cl_ulong>(cacheOf(device).cacheSize);
        break;
    case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
        query.give<cl_uint>(cacheLineOf(device));
        break;
    case CL_DEVICE_LOCAL_MEM_TYPE:
        query.give<cl_device_local_mem_type>(facts.isHost() ? CL_GLOBAL : CL_LOCAL);
        break;
    case CL_DEVICE_LOCAL_MEM_SIZE:
        query.give<cl_ulong>(facts.compute.maxSharedLocalMemory);
        break;
    case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
        query.give<cl_bool>((facts.device.flags & ZE_DEVICE_PROPERTY_FLAG_ECC) != 0);
        break;
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        query.give<cl_bool>(facts.isIntegrated());
        break;
    case CL_DEVICE_SVM_CAPABILITIES:
        query.give<cl_device_svm_capabilities>(facts.svmCapabilities());
        break;
    // Both interfaces give these flags the same bits.
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
        query.give<cl_bitfield>(facts.access.hostAllocCapabilities);
        break;
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
        query.give<cl_bitfield>(facts.access.deviceAllocCapabilities);
        break;
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        query.give<cl_bitfield>(facts.access.sharedSingleDeviceAllocCapabilities);
        break;
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        query.give<cl_bitfield>(facts.access.sharedCrossDeviceAllocCapabilities);
        break;
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
        query.give<cl_bitfield>(facts.access.sharedSystemAllocCapabilities);
        break;
    default:
        return false;
    }
    return true;
}

bool giveImageLimit(const DeviceFacts &facts, cl_device_info name, const Query &query) {
    const ze_device_image_properties_t &images = facts.images;
    switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT:
        query.give<cl_bool>(facts.hasImages());
        break;
    case CL_DEVICE_MAX_READ_IMAGE_ARGS:
        query.give<cl_uint>(images.maxReadImageArgs);
        break;
    case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
    case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
        query.give<cl_uint>(images.maxWriteImageArgs);
        break;
    case CL_DEVICE_MAX_SAMPLERS:
        query.give<cl_uint>(images.maxSamplers);
        break;
    case CL_DEVICE_IMAGE2D_MAX_WIDTH:
    case CL_DEVICE_IMAGE2D_MAX_HEIGHT:
        query.give<size_t>(images.maxImageDims2D);
        break;
    case CL_DEVICE_IMAGE3D_MAX_WIDTH:
    case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
    case CL_DEVICE_IMAGE3D_MAX_DEPTH:
        query.give<size_t>(images.maxImageDims3D);
        break;
    case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE:
        query.give<size_t>(images.maxImageBufferSize);
        break;
    case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE:
        query.give<size_t>(images.maxImageArraySlices);
        break;
    default:
        return false;
    }
    return true;
}

/// What every device has, and what none has.
bool giveConstant(cl_device_info name, const Query &query) {
    switch (name) {
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE:
    case CL_DEVICE_LINKER_AVAILABLE:
    case CL_DEVICE_ENDIAN_LITTLE:
    case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
    case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
    case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
        query.give<cl_bool>(CL_TRUE);
        break;
    case CL_DEVICE_LUID_VALID_KHR:
    case CL_DEVICE_NODE_MASK_KHR:
    case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
    case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
    case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
    case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
    case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
    case CL_DEVICE_PIPE_SUPPORT:
    case CL_DEVICE_MAX_PIPE_ARGS:
    case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
    case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
    case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
    case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
        query.give<cl_uint>(0);
        break;
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        query.give<cl_bitfield>(0);
        break;
    default:
        return false;
    }
    return true;
}

void clGetDeviceInfo(Device &device, cl_device_info name, Query query) {
    const DeviceFacts &facts = device.facts();
    if (!giveIdentity(device, name, query) && !givePartition(device, name, query) &&
        !giveCompute(facts, name, query) && !giveLanguage(facts, name, query) &&
        !giveVectorWidth(device, name, query) && !giveMemory(device, name, query) &&
        !giveImageLimit(facts, name, query) && !giveConstant(name, query))
        refuseQuery(name);
}

} // namespace

void bindDeviceInfo(EntryPoints &entries) {
    BIND(clGetDeviceInfo);
}

} // namespace nadir::opencl
