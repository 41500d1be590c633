#include "devices/intel/generation.h"

namespace nadir::intel {
namespace {

constexpr uint32_t kib = 1024;

template <class... Quirks>
constexpr uint32_t setOf(Quirks... quirks) {
    return ((1U << static_cast<uint32_t>(quirks)) | ...);
}

} // namespace

// Each record names every field, so that no generation takes a neighbour's value unnoticed.

constinit const Generation xeLp{
    .name = "Xe-LP", .threadsPerEu = 7, .simdWidth = 8, .subSlicesPerSlice = 6, .maxGroupSize = 512, .localMemoryBytes = 64 * kib,
};

constinit const Generation xeHpg{
    .name = "Xe-HPG", .threadsPerEu = 8, .simdWidth = 8, .subSlicesPerSlice = 4, .maxGroupSize = 1024, .localMemoryBytes = 64 * kib,
    .computes = true,
    .commands = {.walkerWords = 39, .preferredSlmWord = 6, .firstPreferredSlmCode = 8, .linearBlitMocsBit = 0, .hasPipelineSelect = true,
                 .hasSystolicMode = true, .hasFusedEus = true, .hasForceNonCoherent = true, .hasThreadSchedulingMode = false,
                 .hasUavCoherencyMode = false, .dispatchAll = CommandLayout::DispatchAll::None},
    .memory = {.discretePat = 0, .integratedPat = 0, .atomicsInSystemMemory = true, .atomicsAcrossTheBus = false, .mostBlitRows = 1024, .polls = false,
               .quirks = setOf(Quirk::FillBeforeBlitterStore, Quirk::FlushBeforeBlitterStore, Quirk::FlushBlitterCcs)},
    .core = {.family = 0xC07, .steppingsShareCode = false, .registerBytes = 32, .threads = 128, .threadSlots = 128, .barriers = 1, .cachedMocs = 3, .l1Policy = 2,
             .hasDouble = false, .hasSampler = true, .has2dBlockMessages = false, .hasFinerLocalSizes = false, .fitsLocalMemoryToLaunch = false,
             .takesGroupsInBatches = false, .isSharedUnevenly = false},
};

constinit const Generation xeLpg{
    .name = "Xe-LPG", .threadsPerEu = 8, .simdWidth = 8, .subSlicesPerSlice = 4, .maxGroupSize = 1024, .localMemoryBytes = 64 * kib,
};

constinit const Generation xeHpc{
    .name = "Xe-HPC", .threadsPerEu = 8, .simdWidth = 16, .subSlicesPerSlice = 16, .maxGroupSize = 1024, .localMemoryBytes = 128 * kib,
    .clockStepMhz = 50, .ecc = true, .computes = true,
    .commands = {.walkerWords = 39, .preferredSlmWord = 6, .firstPreferredSlmCode = 8, .linearBlitMocsBit = 1, .hasPipelineSelect = true,
                 .hasSystolicMode = false, .hasFusedEus = false, .hasForceNonCoherent = true, .hasThreadSchedulingMode = true,
                 .hasUavCoherencyMode = false, .dispatchAll = CommandLayout::DispatchAll::InCfeState},
    .memory = {.discretePat = 3, .integratedPat = 3, .atomicsInSystemMemory = false, .atomicsAcrossTheBus = false, .mostBlitRows = 512, .polls = true,
               .quirks = setOf(Quirk::FillBeforeBlitterStore, Quirk::FenceBeforeBlitterStore, Quirk::FenceAfterDoorbell)},
    .core = {.family = 0xC08, .steppingsShareCode = false, .registerBytes = 64, .threads = 64, .threadSlots = 128, .barriers = 32, .cachedMocs = 2, .l1Policy = 0,
             .hasDouble = true, .hasSampler = false, .has2dBlockMessages = true, .hasFinerLocalSizes = true, .fitsLocalMemoryToLaunch = false,
             .takesGroupsInBatches = true, .isSharedUnevenly = true},
};

constinit const Generation xe2{
    .name = "Xe2", .threadsPerEu = 8, .simdWidth = 16, .subSlicesPerSlice = 4, .maxGroupSize = 1024, .localMemoryBytes = 128 * kib,
    .computes = true,
    .commands = {.walkerWords = 40, .preferredSlmWord = 7, .firstPreferredSlmCode = 0, .linearBlitMocsBit = 3, .hasPipelineSelect = false,
                 .hasSystolicMode = false, .hasFusedEus = false, .hasForceNonCoherent = false, .hasThreadSchedulingMode = true,
                 .hasUavCoherencyMode = true, .dispatchAll = CommandLayout::DispatchAll::InWalker},
    .memory = {.discretePat = 1, .integratedPat = 2, .atomicsInSystemMemory = true, .atomicsAcrossTheBus = true, .mostBlitRows = 1024, .polls = true,
               .quirks = setOf(Quirk::FenceAfterDoorbell, Quirk::StopPreParserAtDoorbell)},
    .core = {.family = 0xC09, .steppingsShareCode = true, .registerBytes = 64, .threads = 64, .threadSlots = 64, .barriers = 32, .cachedMocs = 0, .l1Policy = 0,
             .hasDouble = true, .hasSampler = true, .has2dBlockMessages = true, .hasFinerLocalSizes = true, .fitsLocalMemoryToLaunch = true,
             .takesGroupsInBatches = true, .isSharedUnevenly = false},
};

constinit const Generation xe3{
    .name = "Xe3", .threadsPerEu = 10, .simdWidth = 16, .subSlicesPerSlice = 6, .maxGroupSize = 1024, .localMemoryBytes = 128 * kib,
};

} // namespace nadir::intel
