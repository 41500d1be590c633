#include "tools/metrics/report_buffer.h"

#include <algorithm>
#include <numeric>

namespace nadir::metrics {

ReportBuffer::ReportBuffer(const backend::GroupDefinition &group, size_t capacity)
    : reportBytes_(group.reportBytes),
      opening_(group.rows == backend::GroupDefinition::Rows::Intervals ? 1 : 0),
      capacity_(capacity) {}

void ReportBuffer::add(Bytes reports) {
    if (taken_ > reports_.size() / 2)
        reports_.erase(reports_.begin(), reports_.begin() + static_cast<ptrdiff_t>(std::exchange(taken_, 0)));
    Stretch &last = stretches_.back();
    const size_t offered = reports.size() / reportBytes_;
    const size_t kept = std::min(offered, capacity_ - rows_ + (last.reports == 0 ? opening_ : 0));
    reports_.insert(reports_.end(), reports.data(), reports.data() + kept * reportBytes_);
    rows_ -= rowsOf(last);
    last.reports += kept;
    rows_ += rowsOf(last);
    if (kept < offered)
        noteLoss();
}

void ReportBuffer::noteLoss() {
    lost_ = true;
    if (rowsOf(stretches_.back()) == 0) {
        reports_.resize(reports_.size() - stretches_.back().reports * reportBytes_);
        stretches_.pop_back();
    }
    stretches_.push_back({.afterLoss = true});
}

ReportBuffer::Amount ReportBuffer::take(Amount limit, std::vector<Run> &runs) {
    Amount total;
    while (rows_ != 0 && total.rows < limit.rows && total.bytes + runBytes(1) <= limit.bytes) {
        Stretch &first = stretches_.front();
        const size_t rows = std::min({rowsOf(first), limit.rows - total.rows,
                                      (limit.bytes - total.bytes - runBytes(0)) / reportBytes_});
        runs.push_back({Bytes(reports_).subspan(taken_, (opening_ + rows) * reportBytes_),
                        std::exchange(first.afterLoss, false)});
        total = {total.rows + rows, total.bytes + runBytes(rows)};
        rows_ -= rows;
        first.reports -= rows;
        taken_ += rows * reportBytes_;
        if (rowsOf(first) == 0 && stretches_.size() > 1) {
            taken_ += first.reports * reportBytes_;
            stretches_.pop_front();
        }
    }
    return total;
}

Sets takeFairly(std::span<ReportBuffer> buffers, ReportBuffer::Amount limit) {
    // What an emptier set leaves of its share goes to the fuller ones.
    std::vector<size_t> order(buffers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t set) { return buffers[set].rows(); });
    limit.bytes -= rawHeaderBytes;
    Sets sets(buffers.size());
    size_t waiting = buffers.size();
    for (const size_t set : order) {
        const auto taken = buffers[set].take({limit.rows / waiting, limit.bytes / waiting}, sets[set]);
        limit = {limit.rows - taken.rows, limit.bytes - taken.bytes};
        --waiting;
    }
    return sets;
}

} // namespace nadir::metrics
