#pragma once

#include "common/metrics/field_reader.h"
#include "devices/intel/metrics/oa_unit.h"

#include <condition_variable>

namespace nadir::intel {

/// The counters at one moment, in the order of their layout, as if each had 64 bits.
struct OaSnapshot {
    std::vector<uint64_t> totals;
    /// Two can be subtracted only if they agree in it.
    uint64_t era = 0;
};

/// Follows the counters of one metric set through their wraps, for as long as it is open. Any thread may call
/// anything.
class OaTotals : private backend::ReportSink {
public:
    /// Gets what a batch has triggered, with the value that it wrote.
    using Listener = std::function<void(uint32_t, const OaSnapshot &)>;

    OaTotals(const OaUnit &unit, const OaRegisters &registers, Listener listener);

    /// The body of a thread. It returns after close().
    void run() noexcept;
    /// The unit is free when it returns.
    void close() noexcept;

    /// Reads reports until `isDone()`, which no Listener overlaps. Returns false if that takes too long.
    bool readUntil(const std::function<bool()> &isDone);
    /// The first report that comes after now, or one soon after that.
    OaSnapshot awaitNext();

private:
    void add(std::span<const std::byte> reports) override;
    /// Counters are totals, so a gap matters only by its length.
    void noteLoss() override {}
    /// The caller holds the mutex.
    void read() noexcept;

    const OaUnit &unit_;
    const Listener listener_;
    const uint64_t longestTicks_;
    const backend::FieldReader reason_, context_;
    std::vector<backend::FieldReader> counters_;

    std::mutex mutex_;
    std::condition_variable closing_;
    /// Null once it is closed.
    std::unique_ptr<ReportFile> file_;
    std::exception_ptr failure_;
    /// Its totals are empty before the first report.
    OaSnapshot latest_;
};

} // namespace nadir::intel
