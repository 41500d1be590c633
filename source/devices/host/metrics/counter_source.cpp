#include "common/metrics/polled/group.h"
#include "devices/host/metrics/counters.h"
#include "devices/host/metrics/meters.h"
#include "devices/host/metrics/sources.h"

namespace nadir::host {
namespace {

/// The sums over a device's threads, past and present.
class ThreadTally final : public backend::Tally {
public:
    ThreadTally(const Rosters &rosters, const std::vector<os::HardwareEvent> &events)
        : counters_(
              rosters,
              [events](os::ThreadId thread) { return std::make_unique<os::ThreadCounters>(thread, events); },
              [this](os::ThreadCounters &counters) { counters.drain(totals_); }) {}

    void read(std::vector<std::byte> &reports, uint32_t marker, bool) override {
        append(reports, counters_.read([&] {
            return CounterReport{static_cast<uint64_t>(os::rawMonotonicTime().count()), marker, totals_};
        }));
    }

private:
    os::ThreadCounts totals_;
    Meters<os::ThreadCounters> counters_;
};

/// It needs no memory barrier of its own: a queue starts a command when the last one has been counted.
class CounterSource final : public HostMetricSource {
public:
    explicit CounterSource(Rosters rosters) : rosters_(std::move(rosters)) {}

    void enable() override {
        const std::vector<os::HardwareEvent> events = os::findHardwareEvents();
        const auto start = [this, events] {
            os::requireThreadMeters();
            return std::make_shared<ThreadTally>(rosters_, events);
        };
        // A report costs a system call for each thread, and an interrupt for each that is running.
        constexpr std::chrono::microseconds shortestPeriod{100};
        timed_ = std::make_unique<backend::PolledGroup>(
            defineCounters(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED, events), shortestPeriod, start);
        queried_ = std::make_unique<backend::PolledGroup>(
            defineCounters(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED, events), shortestPeriod, start);
    }

    std::vector<backend::MetricGroup *> groups() override { return {timed_.get(), queried_.get()}; }

private:
    const Rosters rosters_;
    std::unique_ptr<backend::PolledGroup> timed_;
    std::unique_ptr<backend::PolledGroup> queried_;
};

} // namespace

std::unique_ptr<backend::MetricSource> makeCounterSource(Rosters rosters) {
    return std::make_unique<CounterSource>(std::move(rosters));
}

} // namespace nadir::host
