// Counters that the host reads with a call. A thread reads them for a stream, and FunctionProbes for markers
// and queries.
#pragma once

#include "backend/metric_source.h"

namespace nadir::backend {

/// Counts from its creation on. Any thread may read it.
class Tally {
public:
    virtual ~Tally() = default;

    /// Adds a report. One that is `forCommand` must have counted all of the work before it.
    virtual void read(std::vector<std::byte> &reports, uint32_t marker, bool forCommand) = 0;

protected:
    template <class Report>
    static void append(std::vector<std::byte> &reports, const Report &report) {
        const auto bytes = std::as_bytes(std::span(&report, 1));
        reports.insert(reports.end(), bytes.begin(), bytes.end());
    }
};

class PolledGroup final : public MetricGroup {
public:
    /// Each activation calls `start`.
    PolledGroup(GroupDefinition definition, std::chrono::nanoseconds shortestPeriod,
                std::function<std::shared_ptr<Tally>()> start)
        : definition_(std::move(definition)), shortestPeriod_(shortestPeriod), start_(std::move(start)) {}

    const GroupDefinition &definition() const override { return definition_; }
    std::shared_ptr<void> activate() override;
    std::unique_ptr<MetricStream> openStream(std::chrono::nanoseconds period) override;
    std::unique_ptr<MetricQuery> createQuery() override;

    /// Throws unless it is active.
    std::shared_ptr<Tally> tally() const;

private:
    void setTally(std::shared_ptr<Tally> tally) noexcept;

    const GroupDefinition definition_;
    const std::chrono::nanoseconds shortestPeriod_;
    const std::function<std::shared_ptr<Tally>()> start_;
    mutable std::mutex mutex_;
    std::shared_ptr<Tally> tally_;
};

} // namespace nadir::backend
