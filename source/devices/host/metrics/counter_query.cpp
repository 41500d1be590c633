#include "base/error.h"
#include "devices/host/metrics/counters.h"
#include "devices/host/metrics/probe.h"

namespace nadir::host {
namespace {

/// What a query shares with its commands.
class QueryReports {
public:
    explicit QueryReports(const ActiveTally &active) : active_(active) {}

    void begin() noexcept {
        const std::lock_guard lock(mutex_);
        state_ = {.begun = true};
        try {
            const std::shared_ptr<Tally> tally = active_.get();
            state_.tally = tally;
            state_.reports[0] = tally->read();
        } catch (...) {
            state_.failure = std::current_exception();
        }
    }

    void end() noexcept {
        const std::lock_guard lock(mutex_);
        state_.ended = true;
        if (state_.failure)
            return;
        try {
            if (!state_.begun)
                fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the query's end ran, but its begin had not");
            const std::shared_ptr<Tally> tally = active_.get();
            if (tally != state_.tally.lock())
                fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
                     "HostCounters did not stay active from the query's begin to its end");
            state_.reports[1] = tally->read();
        } catch (...) {
            state_.failure = std::current_exception();
        }
    }

    void reset() {
        const std::lock_guard lock(mutex_);
        state_ = {};
    }

    bool read(backend::ReportSink &sink) {
        const std::lock_guard lock(mutex_);
        if (!state_.ended)
            return false;
        if (state_.failure)
            std::rethrow_exception(state_.failure);
        sink.add(std::as_bytes(std::span(state_.reports)));
        return true;
    }

private:
    struct State {
        bool begun = false;
        bool ended = false;
        /// Each activation counts from zero.
        std::weak_ptr<Tally> tally;
        std::array<CounterReport, 2> reports;
        std::exception_ptr failure;
    };

    const ActiveTally &active_;
    std::mutex mutex_;
    State state_{};
};

class CounterQuery final : public backend::MetricQuery {
public:
    explicit CounterQuery(const ActiveTally &active) : reports_(std::make_shared<QueryReports>(active)) {}

    backend::Operation begin() override {
        return Probe::of([reports = reports_] { reports->begin(); });
    }
    backend::Operation end() override {
        return Probe::of([reports = reports_] { reports->end(); });
    }
    void reset() override { reports_->reset(); }
    bool read(backend::ReportSink &sink) override { return reports_->read(sink); }

private:
    const std::shared_ptr<QueryReports> reports_;
};

} // namespace

std::unique_ptr<backend::MetricQuery> createCounterQuery(const ActiveTally &active) {
    return std::make_unique<CounterQuery>(active);
}

} // namespace nadir::host
