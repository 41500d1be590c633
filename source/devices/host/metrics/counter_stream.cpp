#include "devices/host/metrics/counters.h"
#include "devices/host/metrics/probe.h"

#include <condition_variable>

namespace nadir::host {
namespace {

/// A report costs a system call for each thread, and an interrupt for each that is running.
constexpr std::chrono::nanoseconds shortestCounterPeriod = std::chrono::microseconds(100);
constexpr int64_t mostHeldReports = 1 << 16;

/// What a stream shares with its thread and its markers, which may outlive it.
class CounterLog {
public:
    explicit CounterLog(std::shared_ptr<Tally> tally) : tally_(std::move(tally)), reports_{tally_->read()} {}

    /// Returns once it is closed.
    void reportEvery(std::chrono::nanoseconds period) noexcept {
        std::unique_lock lock(mutex_);
        for (os::Deadline next = os::Clock::now() + period;
             !closing_.wait_until(lock, next, [&] { return !tally_; });) {
            report(0);
            // Moments that have been missed make one interval longer, and lose no count.
            next += ((os::Clock::now() - next) / period + 1) * period;
        }
    }

    void mark(uint32_t value) noexcept {
        const std::lock_guard lock(mutex_);
        report(value);
    }

    void handOver(backend::ReportSink &sink) {
        std::unique_lock lock(mutex_);
        if (failure_ && reports_.empty())
            std::rethrow_exception(failure_);
        const std::vector<CounterReport> reports = std::exchange(reports_, {});
        const bool overflowed = std::exchange(overflowed_, false);
        lock.unlock();
        if (!reports.empty())
            sink.add(std::as_bytes(std::span(reports)));
        if (overflowed)
            sink.noteLoss();
    }

    void close() noexcept {
        const std::lock_guard lock(mutex_);
        tally_.reset();
        reports_ = std::vector<CounterReport>();
        closing_.notify_one();
    }

private:
    void report(uint32_t marker) noexcept {
        if (!tally_ || failure_)
            return;
        if (std::ssize(reports_) == mostHeldReports) {
            overflowed_ = true;
            return;
        }
        try {
            reports_.emplace_back(tally_->read()).marker = marker;
        } catch (...) {
            failure_ = std::current_exception();
        }
    }

    std::mutex mutex_;
    std::condition_variable closing_;
    /// Null once it is closed.
    std::shared_ptr<Tally> tally_;
    std::vector<CounterReport> reports_;
    bool overflowed_ = false;
    std::exception_ptr failure_;
};

class CounterStream final : public backend::MetricStream {
public:
    CounterStream(std::shared_ptr<Tally> tally, std::chrono::nanoseconds period)
        : period_(std::max(period, shortestCounterPeriod)),
          log_(std::make_shared<CounterLog>(std::move(tally))) {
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
    void collect(backend::ReportSink &sink) override { log_->handOver(sink); }

    backend::Operation marker(uint32_t value) override {
        return Probe::of([log = log_, value] { log->mark(value); });
    }

private:
    const std::chrono::nanoseconds period_;
    const std::shared_ptr<CounterLog> log_;
};

} // namespace

std::unique_ptr<backend::MetricStream> openCounterStream(std::shared_ptr<Tally> tally,
                                                         std::chrono::nanoseconds period) {
    return std::make_unique<CounterStream>(std::move(tally), period);
}

} // namespace nadir::host
