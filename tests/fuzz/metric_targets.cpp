#include "base/log.h"
#include "devices/intel/metrics/oa_sets.h"
#include "fuzz/targets.h"
#include "tools/metrics/decoder.h"
#include "tools/metrics/export_data.h"

#include <fstream>

namespace nadir::fuzz {
namespace {

using backend::GroupDefinition;
using backend::ReportField;

constexpr std::array calculations{ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES,
                                  ZET_METRIC_GROUP_CALCULATION_TYPE_MAX_METRIC_VALUES};

/// Export data has raw data behind the definitions.
void readMetricData(std::string_view input) {
    const auto type = calculations.at(choose(input, calculations.size()));
    const metrics::Export contents = metrics::readExport(std::as_bytes(std::span(input)));
    const GroupDefinition &group = contents.definitions.front();
    const metrics::Decoder decoder(group, type);
    for (std::vector<metrics::Run> &runs : metrics::readRawData(contents.raw, group)) {
        for (const uint64_t skipped : {0, 1}) {
            decoder.skip(runs, skipped);
            std::vector<zet_typed_value_t> values(std::min<uint64_t>(decoder.countValues(runs), 1 << 16));
            decoder.decode(runs, values);
        }
    }
}

GroupDefinition groupWith(std::string_view equation) {
    return {
        .name = "Group",
        .identity = "fuzz",
        .reportBytes = 24,
        .fields = {{"A", 0, 0, 32, ReportField::Use::Count, 128, 8}, {"B", 1, 64, 64, ReportField::Use::End}},
        .constants = {{"Units", 8}},
        .metrics = {
            {.name = "First", .equation = std::string(equation)},
            {.name = "Second", .resultType = ZET_VALUE_TYPE_FLOAT32, .equation = "$First 3 FDIV"},
            {.name = "Third", .resultType = ZET_VALUE_TYPE_FLOAT64, .equation = "A 0 READ 0.5 FMUL"}}};
}

std::vector<std::string> soundMetricData() {
    const GroupDefinition group = groupWith("A 0 READ B 1 READ UADD");
    const std::vector<std::byte> reports(size_t{3} * group.reportBytes, std::byte{7});
    std::vector<std::byte> raw(1024);
    raw.resize(metrics::writeRawData(raw, group, {{{reports}, {reports, true}}, {{reports}}}));
    std::vector<std::byte> data = metrics::writeExportHead({{group}, raw});
    data.insert(data.end(), raw.begin(), raw.end());
    return {chosen(0, fixture("blackbox/fixtures/samples-1.export")),
            chosen(1, {reinterpret_cast<const char *>(data.data()), data.size()})};
}

void evaluate(const GroupDefinition &group) {
    for (const auto type : calculations) {
        const backend::Equations equations(group, type);
        auto columns = equations.createColumns();
        const std::array<uint64_t, 4> extremes{0, 1, uint64_t{1} << 63, UINT64_MAX};
        for (const auto &input : equations.inputs())
            std::ranges::copy(extremes, columns[input.column].begin());
        std::vector<zet_typed_value_t> values(extremes.size() * equations.metricCount());
        equations.evaluate(columns, extremes.size(), values.data());
    }
}

/// Alone, or in a file of metric sets.
void readEquations(std::string_view input) {
    if (choose(input, 2) == 0) {
        evaluate(groupWith(input));
        return;
    }
    static const os::WorkFolder folder;
    const std::filesystem::path file = folder.path() / "oa-bmg.xml";
    std::ofstream(file, std::ios::binary) << input;
    setLogLevel(LogLevel::Off);
    intel::Hardware hardware{.product = intel::findProduct(0xE20B)};
    hardware.tiles[0] = {.subSlices = {0, 1}, .eus = 16, .maxEusPerSubSlice = 8};
    for (const intel::OaSet &set : intel::readOaSets(file, intel::oaLayoutOf(hardware.product.ipVersion),
                                                     intel::oaConstantsOf(hardware, 0, 19'200'000)))
        evaluate(set.definition);
}

} // namespace

std::vector<Target> metricTargets() {
    return {
        {"metrics", readMetricData, soundMetricData},
        {"equations", readEquations, [] {
             return std::vector{
                 chosen(0, "A 0 READ 0x1f UMUL $Units UDIV B 1 READ USUB 2 << 1 >> 3 AND 4 OR true &&"),
                 chosen(0,
                        "$Third 0.5 FADD 2 FSUB 100 FMUL 7 FDIV 1 FMIN 0 FMAX 9 UMIN 1 UMAX 3 UGTE false =="),
                 chosen(1, fixture("intel/fixtures/metrics/oa-bmg.xml"))};
         }}};
}

} // namespace nadir::fuzz
