#include "base/error.h"
#include "devices/host/metrics/counters.h"
#include "devices/host/metrics/sources.h"

namespace nadir::host {
namespace {

class CounterGroup final : public backend::MetricGroup {
public:
    CounterGroup(zet_metric_group_sampling_type_flag_t sampling, const Rosters &rosters,
                 std::vector<os::HardwareEvent> events)
        : rosters_(rosters), events_(std::move(events)), definition_(defineCounters(sampling, events_)) {}

    const backend::GroupDefinition &definition() const override { return definition_; }

    std::shared_ptr<void> activate() override {
        os::requireThreadMeters();
        active_.set(std::make_shared<Tally>(rosters_, events_));
        return {this, [this](void *) { active_.set(nullptr); }};
    }

    std::unique_ptr<backend::MetricStream> openStream(std::chrono::nanoseconds period) override {
        return openCounterStream(active_.get(), period);
    }

    std::unique_ptr<backend::MetricQuery> createQuery() override { return createCounterQuery(active_); }

private:
    const Rosters &rosters_;
    const std::vector<os::HardwareEvent> events_;
    const backend::GroupDefinition definition_;
    ActiveTally active_;
};

/// It needs no memory barrier of its own: a queue starts a command when the last one has been counted.
class CounterSource final : public HostMetricSource {
public:
    explicit CounterSource(Rosters rosters) : rosters_(std::move(rosters)) {}

    void enable() override {
        const std::vector<os::HardwareEvent> events = os::findHardwareEvents();
        timed_ =
            std::make_unique<CounterGroup>(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED, rosters_, events);
        queried_ =
            std::make_unique<CounterGroup>(ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED, rosters_, events);
    }

    std::vector<backend::MetricGroup *> groups() override { return {timed_.get(), queried_.get()}; }

private:
    const Rosters rosters_;
    std::unique_ptr<CounterGroup> timed_;
    std::unique_ptr<CounterGroup> queried_;
};

} // namespace

std::shared_ptr<Tally> ActiveTally::get() const {
    const std::lock_guard lock(mutex_);
    if (!tally_)
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
             "HostCounters was not active when it was to be read; see zetContextActivateMetricGroups");
    return tally_;
}

std::unique_ptr<backend::MetricSource> makeCounterSource(Rosters rosters) {
    return std::make_unique<CounterSource>(std::move(rosters));
}

} // namespace nadir::host
