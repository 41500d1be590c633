#include "common/metrics/equations.h"
#include "devices/intel/metrics/oa_sets.h"
#include "support/temporary_folder.h"
#include "unit/expect_error.h"

#include <cmath>
#include <numeric>
#include <random>

namespace nadir::intel {
namespace {

constexpr uint32_t arcB580 = 0xE20B;

/// A GPU of that kind from which nothing is fused off.
std::vector<OaSet> setsFor(uint32_t deviceId, const std::filesystem::path &file) {
    Hardware hardware{.deviceId = deviceId, .product = findProduct(deviceId)};
    Tile &tile = hardware.tiles[0];
    tile = {.subSlices = std::vector<uint32_t>(32), .eus = 256, .maxEusPerSubSlice = 8, .cacheBanks = 16};
    std::iota(tile.subSlices.begin(), tile.subSlices.end(), 0);
    return readOaSets(file, oaLayoutOf(hardware.product.ipVersion), oaConstantsOf(hardware, 0, 19'200'000));
}

/// Of a row in which every counter has grown by a seeded amount.
std::vector<zet_typed_value_t> valuesOf(const backend::GroupDefinition &group,
                                        zet_metric_group_calculation_type_t type) {
    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
    const backend::Equations equations(group, type);
    auto columns = equations.createColumns();
    for (const auto &input : equations.inputs())
        columns[input.column][0] = 1 + random() % 1'000'000;
    std::vector<zet_typed_value_t> values(equations.metricCount());
    equations.evaluate(columns, 1, values.data());
    return values;
}

TEST(OaSets, OfMesaEvaluateEveryEquation) {
    const std::tuple<const char *, uint32_t, size_t, size_t> files[] = {{"oa-bmg.xml", arcB580, 9, 406},
                                                                        {"oa-acmgt1.xml", 0x56A5, 345, 2727},
                                                                        {"oa-tglgt2.xml", 0x9A49, 26, 574}};
    for (const auto &[name, deviceId, setCount, counterCount] : files) {
        const auto file = std::filesystem::path(METRIC_SETS) / name;
        if (!exists(file))
            GTEST_SKIP() << file << " is not there";
        std::vector<OaSet> sets = setsFor(deviceId, file);
        EXPECT_EQ(sets.size(), setCount) << name;
        size_t counters = 0;
        for (auto &[group, registers] : sets) {
            std::ranges::move(std::exchange(group.hiddenMetrics, {}), std::back_inserter(group.metrics));
            counters += group.metrics.size();
            for (const auto type : {ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES,
                                    ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES})
                for (const zet_typed_value_t &value : valuesOf(group, type))
                    EXPECT_TRUE(value.type != ZET_VALUE_TYPE_FLOAT32 || std::isfinite(value.value.fp32))
                        << group.name;
        }
        EXPECT_EQ(counters, counterCount) << name;
    }
}

constexpr std::string_view soundSet = R"(
<set name="Mine" symbol_name="Mine" hw_config_guid="1">
  <counter symbol_name="Threads" semantic_type="event" data_type="uint64" equation="PEC 11 READ"/>
  <counter symbol_name="Absent" semantic_type="event" data_type="uint64" equation="1" availability="$GtXeCore40"/>
  <register_config type="OA"><register address="0xD900" value="0x1"/></register_config>
  <register_config type="NOA" availability="$GtSlice0"><register address="0x9888" value="0x2"/></register_config>
  <register_config type="NOA" availability="$GtXeCore40"><register address="0x9888" value="0x3"/></register_config>
</set>)";

std::vector<OaSet> setsIn(std::string_view sets) {
    return setsFor(arcB580, TemporaryFolder().write("oa.xml", text("<metrics>{}</metrics>", sets)));
}

std::string soundSetWith(std::string_view before, std::string_view after) {
    return std::string(soundSet).replace(soundSet.find(before), before.size(), after);
}

TEST(OaSets, HaveOnlyWhatTheGpuHas) {
    const std::vector<OaSet> sets = setsIn(soundSet);
    ASSERT_EQ(sets.size(), 1);
    ASSERT_EQ(sets[0].definition.metrics.size(), 1);
    EXPECT_EQ(sets[0].definition.metrics[0].name, "Threads");
    EXPECT_EQ(sets[0].registers.counters.at(0).address, 0xD900);
    ASSERT_EQ(sets[0].registers.multiplexers.size(), 1);
    EXPECT_EQ(sets[0].registers.multiplexers[0].value, 2);
}

TEST(OaSets, ThatAreBrokenAreRefusedWithTheCause) {
    const std::tuple<const char *, const char *, const char *> faults[] = {
        {"</set>", "</sat>", "line 8 is not well-formed XML"},
        {"PEC 11 READ", "PEC 64 READ", "no field"},
        {"PEC 11 READ", "PEC 11 READ UADD", "UADD lacks an operand"},
        {"PEC 11 READ", "$Threads", "depends on itself"},
        {"PEC 11 READ", "$Nothing", "Nothing"},
        {"PEC 11 READ", " ", "has no equation"},
        {"uint64", "uint128", "unknown data_type"},
        {"0xD900", "0x1D9000000", "no hexadecimal number of 32 bits"},
        {"$GtSlice0", "$GtSlice0 1", "leaves 2 values"},
        {"<set ", "<set availability='false' ", "has no <set> for this GPU"},
    };
    for (const auto &[before, after, cause] : faults)
        EXPECT_ERROR(setsIn(soundSetWith(before, after)), INVALID_ARGUMENT, cause);
}

TEST(OaSets, OutliveABrokenOne) {
    const std::string broken =
        soundSetWith(R"(symbol_name="Mine" hw_config_guid="1")", "symbol_name='Other'");
    EXPECT_EQ(setsIn(broken + std::string(soundSet) + std::string(soundSet)).size(), 1);
}

} // namespace
} // namespace nadir::intel
