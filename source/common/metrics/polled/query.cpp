#include "base/error.h"
#include "common/metrics/polled/group.h"

namespace nadir::backend {
namespace {

/// What a query shares with its commands.
class QueryReports {
public:
    explicit QueryReports(const PolledGroup &group) : group_(group) {}

    void begin() noexcept {
        const std::lock_guard lock(mutex_);
        state_ = {.begun = true};
        try {
            const std::shared_ptr<Tally> tally = group_.tally();
            state_.tally = tally;
            tally->read(state_.reports, 0, true);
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
            const std::shared_ptr<Tally> tally = group_.tally();
            if (tally != state_.tally.lock())
                fail(ZE_RESULT_ERROR_NOT_AVAILABLE,
                     "{} did not stay active from the query's begin to its end", group_.definition().name);
            // An end that runs again takes the place of the last.
            state_.reports.resize(group_.definition().reportBytes);
            tally->read(state_.reports, 0, true);
        } catch (...) {
            state_.failure = std::current_exception();
        }
    }

    void reset() {
        const std::lock_guard lock(mutex_);
        state_ = {};
    }

    bool read(ReportSink &sink) {
        const std::lock_guard lock(mutex_);
        if (!state_.ended)
            return false;
        if (state_.failure)
            std::rethrow_exception(state_.failure);
        sink.add(state_.reports);
        return true;
    }

private:
    struct State {
        bool begun = false;
        bool ended = false;
        /// Each activation counts from zero.
        std::weak_ptr<Tally> tally;
        std::vector<std::byte> reports;
        std::exception_ptr failure;
    };

    const PolledGroup &group_;
    std::mutex mutex_;
    State state_{};
};

class CounterQuery final : public MetricQuery {
public:
    explicit CounterQuery(const PolledGroup &group) : reports_(std::make_shared<QueryReports>(group)) {}

    Operation begin() override {
        return FunctionProbe::of([reports = reports_] { reports->begin(); });
    }
    Operation end() override {
        return FunctionProbe::of([reports = reports_] { reports->end(); });
    }
    void reset() override { reports_->reset(); }
    bool read(ReportSink &sink) override { return reports_->read(sink); }

private:
    const std::shared_ptr<QueryReports> reports_;
};

} // namespace

std::unique_ptr<MetricQuery> PolledGroup::createQuery() {
    return std::make_unique<CounterQuery>(*this);
}

} // namespace nadir::backend
