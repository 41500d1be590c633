// From reports to values.
#pragma once

#include "common/metrics/equations.h"
#include "common/metrics/field_reader.h"
#include "tools/metrics/raw_data.h"

#include <functional>
#include <optional>

namespace nadir::metrics {

/// Any thread may use it. Its memory grows with the keys of a group of sums, and with nothing else.
class Decoder {
public:
    /// Throws INVALID_ARGUMENT with the cause if the definition is not sound.
    Decoder(const backend::GroupDefinition &group, zet_metric_group_calculation_type_t type);

    uint64_t countValues(std::span<const Run> runs) const;
    /// Fills `values` with the first of them.
    void decode(std::span<const Run> runs, std::span<zet_typed_value_t> values) const;

    /// Removes the reports behind the first `count` intervals or samples.
    void skip(std::vector<Run> &runs, uint64_t count) const;

private:
    struct Field : backend::FieldReader {
        backend::ReportField::Use use;
        uint32_t column;
    };
    class Output;

    std::vector<uint64_t> sortedKeys(std::span<const Run> runs) const;
    void decodeIntervals(std::span<const Run> runs, Output &output) const;
    void decodeSums(std::span<const Run> runs, Output &output) const;

    backend::Equations equations_;
    uint32_t reportBytes_;
    std::vector<Field> fields_;
    /// Empty for intervals.
    std::optional<backend::FieldReader> key_;
};

/// Decodes each set with the decoder that `decoderFor` gives for its number, by the conventions of
/// zetMetricGroupCalculateMultipleMetricValuesExp.
void calculateSets(const Sets &sets, const std::function<const Decoder &(size_t)> &decoderFor,
                   uint32_t &setCount, uint32_t &valueCount, uint32_t *valueCounts,
                   zet_typed_value_t *values);

} // namespace nadir::metrics
