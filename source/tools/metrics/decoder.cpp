#include "tools/metrics/decoder.h"

#include "base/error.h"
#include "base/numbers.h"

#include <algorithm>
#include <set>

namespace nadir::metrics {
namespace {

using backend::Equations;
using Use = backend::ReportField::Use;

/// Each has a sum for every key.
constexpr size_t maxSummedFields = 64;

} // namespace

/// The caller's array, filled a batch of rows at a time. It may end within a row.
class Decoder::Output {
public:
    Output(const Equations &equations, std::span<zet_typed_value_t> values)
        : equations_(equations), columns_(equations.createColumns()), rest_(values) {}

    size_t rowsWanted() const { return partsFor(rest_.size(), equations_.metricCount()); }
    /// How many of `available` rows the next batch has.
    size_t batch(size_t available) const { return std::min({available, rowsWanted(), Equations::batchRows}); }
    Equations::Column &column(uint32_t number) { return columns_[number]; }

    void evaluate(size_t rows) {
        const size_t count = rows * equations_.metricCount();
        if (count <= rest_.size()) {
            equations_.evaluate(columns_, rows, rest_.data());
            rest_ = rest_.subspan(count);
        } else {
            std::vector<zet_typed_value_t> whole(count);
            equations_.evaluate(columns_, rows, whole.data());
            std::copy_n(whole.begin(), rest_.size(), rest_.begin());
            rest_ = {};
        }
    }

private:
    const Equations &equations_;
    std::vector<Equations::Column> columns_;
    std::span<zet_typed_value_t> rest_;
};

Decoder::Decoder(const backend::GroupDefinition &group, zet_metric_group_calculation_type_t type)
    : equations_(group, type), reportBytes_(group.reportBytes) {
    for (const auto &[field, column] : equations_.inputs())
        fields_.push_back({{field, reportBytes_}, field.use, column});
    if (const auto key = std::ranges::find(group.fields, Use::Key, &backend::ReportField::use);
        key != group.fields.end())
        key_.emplace(*key, reportBytes_);
    if (key_ && fields_.size() > maxSummedFields)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "metric group {} sums more than {} fields", quote(group.name),
             maxSummedFields);
}

uint64_t Decoder::countValues(std::span<const Run> runs) const {
    if (key_)
        return sortedKeys(runs).size() * equations_.metricCount();
    uint64_t rows = 0;
    for (const Run &run : runs)
        rows += std::max<size_t>(run.reports.size() / reportBytes_, 1) - 1;
    return rows * equations_.metricCount();
}

void Decoder::decode(std::span<const Run> runs, std::span<zet_typed_value_t> values) const {
    Output output(equations_, values);
    if (key_)
        decodeSums(runs, output);
    else
        decodeIntervals(runs, output);
}

void Decoder::skip(std::vector<Run> &runs, uint64_t count) const {
    const size_t opening = key_ ? 0 : 1;
    for (Run &run : runs) {
        const size_t skipped =
            std::min(count, std::max(run.reports.size() / reportBytes_, opening) - opening);
        run.reports = run.reports.subspan(skipped * reportBytes_);
        count -= skipped;
    }
}

std::vector<uint64_t> Decoder::sortedKeys(std::span<const Run> runs) const {
    std::set<uint64_t> keys;
    for (const Run &run : runs)
        for (size_t at = 0; key_ && at < run.reports.size(); at += reportBytes_)
            keys.insert(key_->in(&run.reports[at]));
    return {keys.begin(), keys.end()};
}

void Decoder::decodeIntervals(std::span<const Run> runs, Output &output) const {
    for (const Run &run : runs) {
        const std::byte *first = run.reports.data();
        size_t left = std::max<size_t>(run.reports.size() / reportBytes_, 1) - 1;
        while (const size_t rows = output.batch(left)) {
            // A copy of the field, which no store to the column can change.
            for (const Field field : fields_) {
                Equations::Column &column = output.column(field.column);
                uint64_t start = field.in(first);
                for (size_t row = 0; row < rows; ++row) {
                    const uint64_t end = field.in(first + (row + 1) * reportBytes_);
                    const uint64_t level = field.use == Use::Start ? start : end;
                    column[row] = field.use == Use::Count ? field.growth(start, end) : level;
                    start = end;
                }
            }
            output.evaluate(rows);
            first += rows * reportBytes_;
            left -= rows;
        }
    }
}

void Decoder::decodeSums(std::span<const Run> runs, Output &output) const {
    std::vector<uint64_t> keys = sortedKeys(runs);
    keys.resize(std::min(keys.size(), output.rowsWanted()));
    std::vector<uint64_t> sums(keys.size() * fields_.size());
    for (const Run &run : runs) {
        for (size_t at = 0; key_ && at < run.reports.size(); at += reportBytes_) {
            const std::byte *report = &run.reports[at];
            const size_t row = std::ranges::lower_bound(keys, key_->in(report)) - keys.begin();
            for (size_t i = 0; row < keys.size() && i < fields_.size(); ++i) {
                uint64_t &sum = sums[row * fields_.size() + i];
                sum = fields_[i].in(report) + (fields_[i].use == Use::Count ? sum : 0);
            }
        }
    }
    size_t first = 0;
    while (const size_t rows = output.batch(keys.size() - first)) {
        for (size_t i = 0; i < fields_.size(); ++i)
            for (size_t row = 0; row < rows; ++row)
                output.column(fields_[i].column)[row] = sums[(first + row) * fields_.size() + i];
        output.evaluate(rows);
        first += rows;
    }
}

void calculateSets(const Sets &sets, const std::function<const Decoder &(size_t)> &decoderFor,
                   uint32_t &setCount, uint32_t &valueCount, uint32_t *valueCounts,
                   zet_typed_value_t *values) {
    const bool filling = setCount != 0 && valueCount != 0 && values != nullptr;
    const size_t wantedSets = setCount != 0 ? std::min<size_t>(setCount, sets.size()) : sets.size();
    uint64_t total = 0;
    for (size_t set = 0; set < wantedSets; ++set) {
        const Decoder &decoder = decoderFor(set);
        uint64_t count = decoder.countValues(sets[set]);
        if (filling) {
            count = std::min(count, valueCount - total);
            decoder.decode(sets[set], {values + total, count});
        }
        total += count;
        if (total > UINT32_MAX)
            fail(ZE_RESULT_ERROR_INVALID_SIZE, "the data holds more than {} values; calculate it in parts",
                 UINT32_MAX);
        if (setCount != 0 && valueCounts != nullptr)
            valueCounts[set] = static_cast<uint32_t>(count);
    }
    setCount = static_cast<uint32_t>(wantedSets);
    valueCount = static_cast<uint32_t>(total);
}

} // namespace nadir::metrics
