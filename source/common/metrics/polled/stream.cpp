#include "common/metrics/polled/group.h"
#include "os_interface/clock.h"
#include "os_interface/thread.h"

#include <condition_variable>

namespace nadir::backend {
namespace {

constexpr int64_t mostHeldReports = 1 << 16;

/// What a stream shares with its thread and its markers, which may outlive it.
class CounterLog {
public:
    CounterLog(std::shared_ptr<Tally> tally, size_t reportBytes)
        : tally_(std::move(tally)), mostBytes_(mostHeldReports * reportBytes) {
        tally_->read(reports_, 0, false);
    }

    /// Returns once it is closed.
    void reportEvery(std::chrono::nanoseconds period) noexcept {
        std::unique_lock lock(mutex_);
        for (os::Deadline next = os::Clock::now() + period;
             !closing_.wait_until(lock, next, [&] { return !tally_; });) {
            report(0, false);
            // Moments that have been missed make one interval longer, and lose no count.
            next += ((os::Clock::now() - next) / period + 1) * period;
        }
    }

    void mark(uint32_t value) noexcept {
        const std::lock_guard lock(mutex_);
        report(value, true);
    }

    void handOver(ReportSink &sink) {
        std::unique_lock lock(mutex_);
        if (failure_ && reports_.empty())
            std::rethrow_exception(failure_);
        const std::vector<std::byte> reports = std::exchange(reports_, {});
        const bool overflowed = std::exchange(overflowed_, false);
        lock.unlock();
        if (!reports.empty())
            sink.add(reports);
        if (overflowed)
            sink.noteLoss();
    }

    void close() noexcept {
        const std::lock_guard lock(mutex_);
        tally_.reset();
        reports_ = std::vector<std::byte>();
        closing_.notify_one();
    }

private:
    void report(uint32_t marker, bool forCommand) noexcept {
        if (!tally_ || failure_)
            return;
        if (reports_.size() == mostBytes_) {
            overflowed_ = true;
            return;
        }
        try {
            tally_->read(reports_, marker, forCommand);
        } catch (...) {
            failure_ = std::current_exception();
        }
    }

    std::mutex mutex_;
    std::condition_variable closing_;
    /// Null once it is closed.
    std::shared_ptr<Tally> tally_;
    const size_t mostBytes_;
    std::vector<std::byte> reports_;
    bool overflowed_ = false;
    std::exception_ptr failure_;
};

class CounterStream final : public MetricStream {
public:
    CounterStream(std::shared_ptr<CounterLog> log, std::chrono::nanoseconds period)
        : period_(period), log_(std::move(log)) {
        os::startThread("nadir-counters", {}, [log = log_, period = period_] { log->reportEvery(period); });
    }
    CounterStream(const CounterStream &) = delete;
    CounterStream &operator=(const CounterStream &) = delete;
    ~CounterStream() override { log_->close(); }

    std::chrono::nanoseconds period() const override { return period_; }
    /// It leaves most of the room to markers, which may come at any rate.
    std::chrono::nanoseconds patience() const override {
        return std::min<std::chrono::nanoseconds>(period_ * mostHeldReports / 16, std::chrono::seconds(1));
    }
    void collect(ReportSink &sink) override { log_->handOver(sink); }

    Operation marker(uint32_t value) override {
        return FunctionProbe::of([log = log_, value] { log->mark(value); });
    }

private:
    const std::chrono::nanoseconds period_;
    const std::shared_ptr<CounterLog> log_;
};

} // namespace

std::unique_ptr<MetricStream> PolledGroup::openStream(std::chrono::nanoseconds period) {
    return std::make_unique<CounterStream>(std::make_shared<CounterLog>(tally(), definition_.reportBytes),
                                           std::max(period, shortestPeriod_));
}

} // namespace nadir::backend
