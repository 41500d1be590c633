#pragma once

#include "backend/metric_source.h"
#include "tools/metrics/raw_data.h"

#include <deque>
#include <utility>

namespace nadir::metrics {

/// The reports of one set that have not been read. It counts in rows: intervals, or samples.
class ReportBuffer final : public backend::ReportSink {
public:
    /// When it holds `capacity` rows, new ones are lost.
    ReportBuffer(const backend::GroupDefinition &group, size_t capacity);

    void add(Bytes reports) override;
    void noteLoss() override;

    size_t rows() const { return rows_; }
    /// Whether anything has been lost since the last call.
    bool takeLoss() { return std::exchange(lost_, false); }

    struct Amount {
        size_t rows = 0;
        /// Of raw data, with the runs' entries.
        size_t bytes = 0;
    };
    /// What raw data needs for a run of `rows`.
    size_t runBytes(size_t rows) const { return runEntryBytes + (opening_ + rows) * reportBytes_; }
    /// Moves the oldest rows to `runs`, as many as `limit` allows. They are valid until the next add().
    Amount take(Amount limit, std::vector<Run> &runs);

private:
    struct Stretch {
        size_t reports = 0;
        bool afterLoss = false;
    };

    size_t rowsOf(const Stretch &stretch) const { return std::max(stretch.reports, opening_) - opening_; }

    size_t reportBytes_;
    /// 1 where a run starts with a report that only opens an interval. That is the last of the run before.
    size_t opening_;
    size_t capacity_;
    std::vector<std::byte> reports_;
    /// How many bytes at its start have been taken.
    size_t taken_ = 0;
    /// Never empty. Only the last may be without rows.
    std::deque<Stretch> stretches_{1};
    size_t rows_ = 0;
    bool lost_ = false;
};

/// Takes rows for one result of writeRawData(), which `limit` includes the header of. No set can crowd out
/// another.
Sets takeFairly(std::span<ReportBuffer> buffers, ReportBuffer::Amount limit);

} // namespace nadir::metrics
