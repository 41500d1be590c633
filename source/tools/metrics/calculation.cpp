#include "base/error.h"
#include "entry_points.h"
#include "tools/metrics/export_data.h"
#include "tools/metrics/group.h"

#include <algorithm>

namespace nadir::metrics {
namespace {

Bytes bytesAt(const uint8_t *data, size_t size) {
    return std::as_bytes(std::span(data, size));
}

/// Data from a device with other parts decodes as that of the first part.
size_t partFor(size_t set, const Sets &sets, size_t parts) {
    return sets.size() == parts ? set : 0;
}

} // namespace

void zetMetricGroupCalculateMultipleMetricValuesExp(Group &group, zet_metric_group_calculation_type_t type,
                                                    size_t rawBytes, const uint8_t *raw, uint32_t &setCount,
                                                    uint32_t &valueCount, uint32_t *valueCounts,
                                                    zet_typed_value_t *values) {
    const Sets sets = readRawData(bytesAt(raw, rawBytes), group.definition());
    const auto decoderFor = [&](size_t set) -> const Decoder & {
        return group.decoder(partFor(set, sets, group.parts().size()), type);
    };
    calculateSets(sets, decoderFor, setCount, valueCount, valueCounts, values);
}

void zetMetricGroupCalculateMetricValues(Group &group, zet_metric_group_calculation_type_t type,
                                         size_t rawBytes, const uint8_t *raw, uint32_t &valueCount,
                                         zet_typed_value_t *values) {
    Sets sets = readRawData(bytesAt(raw, rawBytes), group.definition());
    if (group.definition().rows == backend::GroupDefinition::Rows::Sums) {
        for (const auto &runs : std::span(sets).subspan(1))
            sets.front().insert(sets.front().end(), runs.begin(), runs.end());
        sets.resize(1);
    }
    const auto decoderFor = [&](size_t set) -> const Decoder & {
        return group.decoder(partFor(set, sets, group.parts().size()), type);
    };
    uint32_t setCount = maxSets;
    calculateSets(sets, decoderFor, setCount, valueCount, nullptr, values);
}

void zetMetricGroupGetExportDataExp(Group &group, const uint8_t *raw, size_t rawBytes, size_t &exportBytes,
                                    uint8_t *exported) {
    Export contents{.raw = bytesAt(raw, rawBytes)};
    // Profilers export a buffer of zeros to get the definition alone.
    if (!isPadding(contents.raw))
        readRawData(contents.raw, group.definition());
    for (const Group::Part &part : group.parts())
        contents.definitions.push_back(part.group->definition());
    const std::vector<std::byte> head = writeExportHead(contents);
    const size_t needed = head.size() + rawBytes;
    if (exportBytes != 0 && exported != nullptr) {
        if (exportBytes < needed)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "*pExportDataSize is {}, but the data needs {}", exportBytes,
                 needed);
        std::ranges::copy(contents.raw, std::ranges::copy(head, reinterpret_cast<std::byte *>(exported)).out);
    }
    exportBytes = needed;
}

void zetMetricGroupCalculateMetricExportDataExp(core::Driver &, zet_metric_group_calculation_type_t type,
                                                size_t exportBytes, const uint8_t *exported,
                                                zet_metric_calculate_exp_desc_t &desc, uint32_t &setCount,
                                                uint32_t &valueCount, uint32_t *valueCounts,
                                                zet_typed_value_t *values) {
    const Export contents = readExport(bytesAt(exported, exportBytes));
    const backend::GroupDefinition &first = contents.definitions.front();
    std::vector<Decoder> decoders;
    for (const backend::GroupDefinition &definition : contents.definitions) {
        decoders.emplace_back(definition, type);
        if (definition.reportBytes != first.reportBytes)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "the export data is damaged: its sets' reports differ in size");
    }
    Sets sets = readRawData(contents.raw, first);
    const auto decoderFor = [&](size_t set) -> const Decoder & {
        return decoders[partFor(set, sets, decoders.size())];
    };
    for (size_t set = 0; set < sets.size(); ++set)
        decoderFor(set).skip(sets[set], desc.rawReportSkipCount);
    calculateSets(sets, decoderFor, setCount, valueCount, valueCounts, values);
}

} // namespace nadir::metrics
