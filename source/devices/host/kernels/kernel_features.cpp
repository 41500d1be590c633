#include "devices/host/kernels/kernel_features.h"

#include "base/hash.h"
#include "common/kernels/kernel_text.h"
#include "compiler/host_image.h"
#include "compiler/spirv.h"

#include <algorithm>

namespace nadir::host {
namespace {

ze_device_compute_properties_t describeCompute() {
    constexpr uint32_t items = compiler::hostMaxGroupSize;
    ze_device_compute_properties_t compute{.maxTotalGroupSize = items,
                                           .maxGroupSizeX = items,
                                           .maxGroupSizeY = items,
                                           .maxGroupSizeZ = items,
                                           .maxGroupCountX = UINT32_MAX,
                                           .maxGroupCountY = UINT32_MAX,
                                           .maxGroupCountZ = UINT32_MAX,
                                           .maxSharedLocalMemory = compiler::hostMaxLocalBytes,
                                           .numSubGroupSizes = compiler::hostSubGroupSizes.size()};
    std::ranges::copy(compiler::hostSubGroupSizes, compute.subGroupSizes);
    return compute;
}

ze_device_module_properties_t describeModules(const compiler::HostIsa &isa) {
    const ze_device_fp_flags_t arithmetic = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN |
                                            ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
                                            (isa.fusedMultiplyAdd ? ZE_DEVICE_FP_FLAG_FMA : 0);
    ze_device_module_properties_t modules{.spirvVersionSupported =
                                              ZE_MAKE_VERSION(1, compiler::newestSpirvMinorVersion),
                                          .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
                                                   ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS,
                                          .fp16flags = arithmetic,
                                          .fp32flags = arithmetic | ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
                                          .fp64flags = arithmetic,
                                          .maxArgumentsSize = compiler::hostMaxArgumentBytes,
                                          .printfBufferSize = backend::maxPrintBytes};
    // Every release reads the native binaries of those before it, on any CPU.
    std::ranges::copy(digestOf("Nadir's native binaries"), modules.nativeKernelSupported.id);
    return modules;
}

backend::ImageLimits describeImages(uint64_t memoryBytes) {
    // Up to this size, a float tells 256 positions apart within each texel.
    constexpr uint32_t side = 1 << 16;
    constexpr uint32_t layers = 2048;
    // Nothing limits these but the room for arguments.
    constexpr uint32_t arguments = 128;
    constexpr uint64_t widestTexel = 16;
    return {.basic = {.maxImageDims1D = side,
                      .maxImageDims2D = side,
                      .maxImageDims3D = layers,
                      .maxImageBufferSize = std::min<uint64_t>(memoryBytes / widestTexel, INT32_MAX),
                      .maxImageArraySlices = layers,
                      .maxSamplers = arguments,
                      .maxReadImageArgs = arguments,
                      .maxWriteImageArgs = arguments},
            .maxPitch = INT32_MAX};
}

} // namespace

void describeKernels(const Cpu &cpu, backend::Description &description) {
    constexpr ze_device_fp_atomic_ext_flags_t floatAtomics =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    description.compute = describeCompute();
    description.module = describeModules(cpu.isa);
    description.images = describeImages(cpu.memoryBytes);
    description.floatAtomics = {
        .fp16Flags = floatAtomics, .fp32Flags = floatAtomics, .fp64Flags = floatAtomics};
    description.cooperativeGroups = cpu.threads;
    description.queueGroups.front().flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
}

} // namespace nadir::host
