#include "devices/intel/kernels/facts.h"

#include "base/error.h"

#include <algorithm>

namespace nadir::intel::kernels {
namespace {

constexpr unsigned ofXeLp =
    PreemptBetweenGroups | FlushL3ForHost | NoConstantInvalidation | SplitWideMoves | NoArraysOfOneLayer;
constexpr unsigned ofAlchemist =
    FlushBeforeState | UnfuseOddMatrixLaunches | PreemptBetweenGroups | FlushL3ForHost;
constexpr unsigned ofXeLpg = FlushBeforeState | PreemptBetweenGroups | FlushL3ForHost;
constexpr unsigned ofMax = PreemptBetweenGroups | ReleaseFence | AcquireFence;
constexpr unsigned ofXe2 = InvalidateStateAfterSurfaces | PayloadOwnsItsLines;
constexpr unsigned ofBattlemage = ofXe2 | SparseScratchSlots | AcquireFence | StallBeforeTimestamp |
                                  SingleSliceDispatch | SpreadSmallLaunches;
constexpr unsigned ofXe3 = ofXe2 | FlushL3ForHost;

// clang-format off
constexpr auto gpus = std::to_array<Facts>({
    //                     compiled as           also runs             product generation sub-slices local matrix
    {"Tiger Lake",         ipVersion(12, 0, 0),  0,                    29,   xeLp,  6,  128, false, ofXeLp},
    {"Rocket Lake",        ipVersion(12, 1, 0),  0,                    30,   xeLp,  2,  128, false, ofXeLp},
    {"Alder Lake S",       ipVersion(12, 2, 0),  0,                    31,   xeLp,  2,  128, false, ofXeLp},
    {"Alder Lake P",       ipVersion(12, 3, 0),  0,                    32,   xeLp,  6,  128, false, ofXeLp},
    {"Alder Lake N",       ipVersion(12, 4, 0),  0,                    33,   xeLp,  2,  128, false, ofXeLp | StallBeforeStore},
    {"DG1",                ipVersion(12, 10, 0), 0,                    1210, xeLpDiscrete, 6, 128, false, ofXeLp},
    {"Alchemist G10",      ipVersion(12, 55, 8), 0,                    1270, xeHpg, 32, 128, true,  ofAlchemist},
    {"Alchemist G11",      ipVersion(12, 56, 5), ipVersion(12, 55, 8), 1270, xeHpg, 8,  96,  true,  ofAlchemist | BaseAddressTwice},
    {"Alchemist G12",      ipVersion(12, 57, 0), ipVersion(12, 55, 8), 1270, xeHpg, 16, 128, true,  ofAlchemist},
    {"Data Center Max",    ipVersion(12, 60, 7), 0,                    1271, xeHpc, 64, 128, true,  ofMax},
    {"Data Center Max VG", ipVersion(12, 61, 7), ipVersion(12, 60, 7), 1271, xeHpc, 64, 128, false, ofMax},
    {"Meteor Lake U",      ipVersion(12, 70, 4), 0,                    1272, xeLpg, 4,  96,  false, ofXeLpg},
    {"Meteor Lake H",      ipVersion(12, 71, 4), ipVersion(12, 70, 4), 1272, xeLpg, 8,  96,  false, ofXeLpg},
    {"Arrow Lake H",       ipVersion(12, 74, 4), 0,                    1273, xeLpg, 8,  128, true,  ofXeLpg | UnfuseOddMatrixLaunches},
    {"Battlemage G21",     ipVersion(20, 1, 0),  0,                    1274, xe2,   20, 160, true,  ofBattlemage},
    {"Battlemage G31",     ipVersion(20, 2, 0),  ipVersion(20, 1, 0),  1274, xe2,   32, 160, true,  ofBattlemage},
    {"Lunar Lake",         ipVersion(20, 4, 4),  ipVersion(20, 1, 0),  1275, xe2,   8,  128, true,  ofXe2 | FlushL3ForHost},
    {"Panther Lake H",     ipVersion(30, 0, 4),  0,                    1300, xe3,   12, 192, true,  ofXe3},
    {"Panther Lake U",     ipVersion(30, 1, 0),  ipVersion(30, 0, 4),  1300, xe3,   4,  192, true,  ofXe3},
    {"Wildcat Lake",       ipVersion(30, 3, 1),  ipVersion(30, 0, 4),  1300, xe3,   2,  192, true,  ofXe3},
});
// clang-format on

} // namespace

const Facts *findFacts(uint32_t version) {
    const auto *found =
        std::ranges::find_if(gpus, [&](const Facts &gpu) { return gpu.ipVersion >> 14 == version >> 14; });
    return found != gpus.end() ? found : nullptr;
}

const Facts &factsOf(const Hardware &hardware) {
    const Facts *facts = findFacts(hardware.product.ipVersion);
    if (facts == nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir runs no kernels on {}",
             nameOf(hardware.product.ipVersion));
    return *facts;
}

std::string dotted(uint32_t version) {
    return text("{}.{}.{}", version >> 22, version >> 14 & 0xff, version & 0x3f);
}

std::string nameOf(uint32_t version) {
    const Facts *facts = findFacts(version);
    return text("{} ({})", facts != nullptr ? facts->name : "an Intel GPU", dotted(version));
}

uint32_t countComputeEngines(const Hardware &hardware, uint32_t tile) {
    return static_cast<uint32_t>(std::ranges::count_if(hardware.engines, [&](const Engine &engine) {
        return engine.kind == EngineClass::Compute && engine.tile == tile;
    }));
}

} // namespace nadir::intel::kernels
