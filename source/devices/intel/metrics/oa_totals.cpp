#include "devices/intel/metrics/oa_totals.h"

#include "base/error.h"
#include "os_interface/clock.h"

#include <thread>

namespace nadir::intel {
namespace {

constexpr std::chrono::milliseconds totalsPause{50};
/// Where reports cannot be triggered, a query's command waits for two or three periodic ones.
constexpr std::chrono::microseconds untriggeredPeriod{25};
constexpr std::chrono::seconds longestReportDelay{1};

uint64_t newEra() {
    static std::atomic<uint64_t> eras{0};
    return ++eras;
}

} // namespace

OaTotals::OaTotals(const OaUnit &unit, const OaRegisters &registers, Listener listener)
    : unit_(unit),
      listener_(std::move(listener)),
      longestTicks_(unit.layout.longestInterval / std::chrono::milliseconds(1) * unit.facts.ticksPerSecond /
                    std::milli::den),
      reason_(unit.layout.reason, unit.layout.reportBytes),
      context_(unit.layout.context, unit.layout.reportBytes),
      file_(unit.open(registers,
                      unit.exponentFor(unit.facts.takesTriggers ? totalsPause : untriggeredPeriod))) {
    for (const backend::ReportField &counter : unit.layout.counters)
        counters_.emplace_back(counter, unit.layout.reportBytes);
}

void OaTotals::run() noexcept {
    std::unique_lock lock(mutex_);
    while (!closing_.wait_for(lock, totalsPause, [&] { return !file_; }))
        read();
}

void OaTotals::close() noexcept {
    const std::lock_guard lock(mutex_);
    read();
    file_.reset();
    closing_.notify_one();
}

void OaTotals::read() noexcept {
    try {
        if (file_ && !failure_)
            file_->read(*this);
    } catch (...) {
        failure_ = std::current_exception();
    }
}

void OaTotals::add(std::span<const std::byte> reports) {
    std::vector<uint64_t> &totals = latest_.totals;
    for (; !reports.empty(); reports = reports.subspan(unit_.layout.reportBytes)) {
        const std::byte *report = reports.data();
        if (totals.empty() || counters_[0].growth(totals[0], counters_[0].in(report)) > longestTicks_)
            latest_.era = newEra();
        totals.resize(counters_.size());
        // A total's low bits are those of the last report.
        for (size_t i = 0; i < counters_.size(); ++i)
            totals[i] += counters_[i].growth(totals[i], counters_[i].in(report));
        if (reason_.in(report) == 0)
            listener_(static_cast<uint32_t>(context_.in(report)), latest_);
    }
}

bool OaTotals::readUntil(const std::function<bool()> &isDone) {
    for (const os::Deadline deadline = os::Clock::now() + longestReportDelay;; std::this_thread::yield()) {
        const bool late = os::Clock::now() > deadline;
        const std::lock_guard lock(mutex_);
        read();
        if (isDone())
            return true;
        if (failure_)
            std::rethrow_exception(failure_);
        if (late || !file_)
            return false;
    }
}

OaSnapshot OaTotals::awaitNext() {
    const uint64_t now = unit_.readClocks().metricTicks;
    OaSnapshot next;
    if (!readUntil([&] {
            if (!latest_.totals.empty() && !OaUnit::isBefore(latest_.totals[0], now))
                next = latest_;
            return !next.totals.empty();
        }))
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "the GPU's OA unit has stopped reporting");
    return next;
}

} // namespace nadir::intel
