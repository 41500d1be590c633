#include "devices/intel/metrics/oa_facts.h"

#include "base/text.h"

#include <bit>

namespace nadir::intel {
namespace {

using backend::ReportField;

ReportField oaReason() {
    return {"REASON", 0, 19, 6, ReportField::Use::End};
}

/// 64 words of 32 bits. Xe-HPG has two more counters, where it needs no upper bits of others.
OaLayout narrowLayout(OaFormat format) {
    const bool xeHpg = format == OaFormat::A24u40;
    const auto word = [](const char *bank, uint32_t index, uint32_t position) {
        return ReportField{bank, index, 32 * position, 32};
    };
    // A counter of 40 bits that all of 512 EUs advance at 2.5 GHz wraps in 0.86 s.
    OaLayout layout{format,
                    xeHpg ? "A24u40_A14u32_B8_C8" : "A32u40_A4u32_B8_C8",
                    256,
                    oaReason(),
                    {"CONTEXT", 0, 64, 32, ReportField::Use::End},
                    {word("GPU_TIME", 0, 1), word("GPU_CLOCK", 0, 3)},
                    std::chrono::milliseconds(500)};
    for (uint32_t i = 0; i < 36; ++i) {
        ReportField &field = layout.counters.emplace_back(word("A", i, 4 + i));
        if (i < 32 && !(xeHpg && (i < 4 || (i >= 24 && i < 28)))) {
            field.highOffset = 32 * 40 + 8 * i;
            field.highWidth = 8;
        }
    }
    if (xeHpg)
        layout.counters.insert(layout.counters.end(), {word("A", 36, 40), word("A", 37, 46)});
    for (uint32_t i = 0; i < 8; ++i)
        layout.counters.insert(layout.counters.end(), {word("B", i, 48 + i), word("C", i, 56 + i)});
    return layout;
}

OaLayout wideLayout() {
    OaLayout layout{OaFormat::Pec64,
                    "PEC64u64",
                    576,
                    oaReason(),
                    {"CONTEXT", 0, 128, 32, ReportField::Use::End},
                    {{"GPU_TIME", 0, 64}, {"GPU_CLOCK", 0, 192}},
                    std::chrono::hours(24)};
    for (uint32_t i = 0; i < 64; ++i)
        layout.counters.push_back({"PEC", i, 256 + 64 * i});
    return layout;
}

} // namespace

const OaLayout &oaLayoutOf(uint32_t version) {
    static const auto *layouts =
        new std::array{narrowLayout(OaFormat::A32u40), narrowLayout(OaFormat::A24u40), wideLayout()};
    return version >= ipVersion(20, 0) ? (*layouts)[2] : (*layouts)[version >= ipVersion(12, 55) ? 1 : 0];
}

std::string_view oaChipsetOf(const Hardware &hardware) {
    const uint32_t eus = hardware.tiles[0].eus;
    const bool arrowLake = std::ranges::count(std::array{0x7D41U, 0x7D67U, 0xB640U}, hardware.deviceId) != 0;
    constexpr uint32_t revisions = ipVersion(0, 1) - 1;
    switch (hardware.product.ipVersion & ~revisions) {
    case ipVersion(12, 0):
        return eus <= 32 ? "tglgt1" : "tglgt2";
    case ipVersion(12, 1):
        return "rkl";
    case ipVersion(12, 2):
    case ipVersion(12, 3):
    case ipVersion(12, 4):
        return "adl";
    case ipVersion(12, 10):
        return "dg1";
    case ipVersion(12, 55):
        return "acmgt3";
    case ipVersion(12, 56):
        return "acmgt1";
    case ipVersion(12, 57):
        return "acmgt2";
    case ipVersion(12, 70):
    case ipVersion(12, 71):
        return eus > 64 ? "mtlgt3" : arrowLake ? "arlgt1" : "mtlgt2";
    case ipVersion(12, 74):
        return eus > 64 ? "arlgt2" : "arlgt1";
    case ipVersion(20, 1):
    case ipVersion(20, 2):
        return "bmg";
    case ipVersion(20, 4):
        return "lnl";
    case ipVersion(30, 0):
    case ipVersion(30, 1):
        return "ptl";
    default:
        return "";
    }
}

OaConstants oaConstantsOf(const Hardware &hardware, uint32_t tileNumber, uint64_t ticksPerSecond) {
    constexpr uint32_t mostSlices = 8;
    constexpr uint32_t mostCoresPerSlice = 8;
    const Tile &tile = hardware.tiles[tileNumber];
    const Generation &generation = *hardware.product.generation;
    uint64_t slices = 0;
    // A byte for each slice.
    uint64_t cores = 0;
    for (const uint32_t core : tile.subSlices) {
        if (const uint32_t slice = core / generation.subSlicesPerSlice; slice < mostSlices) {
            slices |= uint64_t{1} << slice;
            cores |= uint64_t{1} << (slice * mostCoresPerSlice + core % generation.subSlicesPerSlice) % 64;
        }
    }
    OaConstants constants;
    const auto define = [&](std::initializer_list<std::string> names, uint64_t value) {
        for (const std::string &name : names)
            constants[name] = value;
    };
    define({"EuCoresTotalCount", "VectorEngineTotalCount"}, tile.eus);
    define({"EuThreadsCount", "VectorEngineThreadsCount"}, generation.threadsPerEu);
    define({"EuSubslicesTotalCount", "EuDualSubslicesTotalCount", "XeCoreTotalCount"}, tile.subSlices.size());
    define({"EuDualSubslicesSlice0123Count"},
           uint64_t{tile.maxEusPerSubSlice} * std::popcount(cores & UINT32_MAX));
    define({"EuSlicesTotalCount", "SliceTotalCount", "SqidiTotalCount"}, std::popcount(slices));
    define({"SliceMask"}, slices);
    define({"SubsliceMask", "DualSubsliceMask", "XeCoreMask"}, cores);
    define({"ComputeEngineTotalCount"}, hardware.enginesOf(EngineClass::Compute, tileNumber).size());
    define({"CopyEngineTotalCount"}, hardware.enginesOf(EngineClass::Copy, tileNumber).size());
    define({"GpuTimestampFrequency"}, ticksPerSecond);
    define({"GpuMaxFrequency"}, uint64_t{tile.maxClockMhz} * std::mega::num);
    define({"SkuRevisionId"}, hardware.revision);
    // Queries read the same global counters as streams do.
    define({"QueryMode"}, 0);
    if (tile.cacheBanks != 0) {
        define({"L3BankTotalCount", "L3BankMaxCount"}, tile.cacheBanks);
        define({"L3NodeTotalCount"}, tile.cacheBanks / 4);
    }
    if (tile.pixelPipes != 0)
        define({"ColorPipeTotalCount", "DepthPipeTotalCount"}, tile.pixelPipes);
    if (tile.geometryPipes != 0)
        define({"GeometryPipeTotalCount"}, tile.geometryPipes);
    for (uint32_t core = 0; core < mostSlices * mostCoresPerSlice; ++core) {
        const uint32_t slice = core / mostCoresPerSlice;
        define({text("GtSlice{}", slice)}, slices >> slice & 1);
        define({text("GtSlice{}XeCore{}", slice, core % mostCoresPerSlice)}, cores >> core & 1);
        define({text("GtXeCore{}", core)}, std::ranges::count(tile.subSlices, core));
    }
    return constants;
}

} // namespace nadir::intel
