// The parts of the group HostCounters.
#pragma once

#include "backend/metric_source.h"
#include "devices/host/metrics/meters.h"
#include "os_interface/thread_meters.h"

namespace nadir::host {

/// Users keep these in files. It is the same on every machine, with zeros for what one cannot count.
struct CounterReport {
    /// os::rawMonotonicTime().
    uint64_t nanoseconds = 0;
    uint64_t marker = 0;
    os::ThreadCounts counts;
};

backend::GroupDefinition defineCounters(zet_metric_group_sampling_type_flag_t sampling,
                                        std::span<const os::HardwareEvent> events);

/// The sums over a device's threads, past and present, since its creation. Any thread may read it.
class Tally {
public:
    Tally(const Rosters &rosters, const std::vector<os::HardwareEvent> &events)
        : counters_(
              rosters,
              [events](os::ThreadId thread) { return std::make_unique<os::ThreadCounters>(thread, events); },
              [this](os::ThreadCounters &counters) { counters.drain(totals_); }) {}

    CounterReport read() {
        return counters_.read(
            [&] { return CounterReport{static_cast<uint64_t>(os::rawMonotonicTime().count()), 0, totals_}; });
    }

private:
    os::ThreadCounts totals_;
    Meters<os::ThreadCounters> counters_;
};

/// A group's tally, while the group is active.
class ActiveTally {
public:
    void set(std::shared_ptr<Tally> tally) noexcept {
        const std::lock_guard lock(mutex_);
        tally_.swap(tally);
    }

    /// Throws if there is none.
    std::shared_ptr<Tally> get() const;

private:
    mutable std::mutex mutex_;
    std::shared_ptr<Tally> tally_;
};

std::unique_ptr<backend::MetricStream> openCounterStream(std::shared_ptr<Tally> tally,
                                                         std::chrono::nanoseconds period);

/// `active` must outlive the query's commands.
std::unique_ptr<backend::MetricQuery> createCounterQuery(const ActiveTally &active);

} // namespace nadir::host
