#include "base/hash.h"
#include "devices/intel/kernels/facts.h"
#include "devices/intel/kernels/kernel.h"
#include "devices/intel/kernels/program.h"
#include "devices/intel/kernels/texture.h"

namespace nadir::intel {
namespace kernels {
namespace {

ze_device_module_properties_t describeModules(const Facts &facts) {
    constexpr ze_device_fp_flags_t arithmetic =
        ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_ROUND_TO_NEAREST |
        ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO | ZE_DEVICE_FP_FLAG_ROUND_TO_INF | ZE_DEVICE_FP_FLAG_FMA;
    const bool hasDouble = facts.core().hasDouble;
    const ze_device_fp_flags_t exact = hasDouble ? ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT : 0;
    ze_device_module_properties_t modules{
        .spirvVersionSupported = ZE_MAKE_VERSION(1, 5),
        .flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_FP64 |
                 ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS | ZE_DEVICE_MODULE_FLAG_DP4A,
        .fp16flags = arithmetic,
        .fp32flags = arithmetic | exact,
        .fp64flags = arithmetic | (hasDouble ? exact : ze_device_fp_flags_t{ZE_DEVICE_FP_FLAG_SOFT_FLOAT}),
        .maxArgumentsSize = mostArgumentBytes,
        .printfBufferSize = printBufferBytes};
    std::ranges::copy(digestOf("zebin for " + dotted(facts.ipVersion)), modules.nativeKernelSupported.id);
    return modules;
}

ze_float_atomic_ext_properties_t describeAtomics() {
    constexpr ze_device_fp_atomic_ext_flags_t withoutAdd =
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_MIN_MAX |
        ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_LOAD_STORE | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_MIN_MAX;
    constexpr ze_device_fp_atomic_ext_flags_t all =
        withoutAdd | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_GLOBAL_ADD | ZE_DEVICE_FP_ATOMIC_EXT_FLAG_LOCAL_ADD;
    return {.fp16Flags = withoutAdd, .fp32Flags = all, .fp64Flags = all};
}

/// A cooperative launch runs on one engine of one tile, and a group may fill a sub-slice.
uint32_t countCooperativeGroups(const Hardware &hardware, const Facts &facts) {
    size_t subSlices = SIZE_MAX;
    for (const Tile &tile : hardware.tiles)
        subSlices = std::min(subSlices, tile.subSlices.size());
    uint32_t parts = std::max(countComputeEngines(hardware, 0), 1U);
    if (facts.core().isSharedUnevenly && parts > 1)
        parts *= 2;
    return std::max(static_cast<uint32_t>(subSlices) / parts, 1U);
}

} // namespace
} // namespace kernels

void describeKernels(const Hardware &hardware, backend::Description &description) {
    const kernels::Facts &facts = kernels::factsOf(hardware);
    description.module = kernels::describeModules(facts);
    description.images = kernels::imageLimitsOf(facts.generation);
    description.floatAtomics = kernels::describeAtomics();
    description.cooperativeGroups = kernels::countCooperativeGroups(hardware, facts);
    description.vectorWidths = {{.vector_width_size = facts.generation.simdWidth,
                                 .preferred_vector_width_char = 16,
                                 .preferred_vector_width_short = 8,
                                 .preferred_vector_width_int = 4,
                                 .preferred_vector_width_long = 1,
                                 .preferred_vector_width_float = 1,
                                 .preferred_vector_width_double = 1,
                                 .preferred_vector_width_half = 8,
                                 .native_vector_width_char = 16,
                                 .native_vector_width_short = 8,
                                 .native_vector_width_int = 4,
                                 .native_vector_width_long = 1,
                                 .native_vector_width_float = 1,
                                 .native_vector_width_double = 1,
                                 .native_vector_width_half = 8}};
}

} // namespace nadir::intel
