#pragma once

#include "tools/metrics/group.h"
#include "tools/metrics/report_buffer.h"

#include <condition_variable>

namespace nadir::metrics {

/// Moves the reports of a group's streams into buffers before the device's own overflow, and says when
/// enough are there. Any thread may use it.
class Collector {
public:
    /// `event` may be null. It is signalled while there are `threshold` reports.
    Collector(const Group &group, std::chrono::nanoseconds period, uint32_t threshold,
              backend::EventRef event);

    /// These two are the nearest possible to what was asked for.
    std::chrono::nanoseconds period() const { return period_; }
    uint32_t threshold() const { return threshold_; }

    /// The body of a thread. It returns after close().
    void run() noexcept;
    /// The device has stopped sampling when it returns.
    void close() noexcept;

    /// Room for `reports`, or for as many as it can hold.
    size_t bytesFor(uint32_t reports) const;

    struct Result {
        size_t bytes;
        bool lost;
    };
    /// Takes at most `reports`. A stream's failure is thrown when nothing from before it is left.
    Result read(uint32_t reports, std::span<std::byte> to);

    backend::Operation marker(size_t set, uint32_t value);

private:
    /// The caller of these holds the mutex.
    void collect() noexcept;
    size_t rows() const;

    const backend::GroupDefinition &definition_;
    const backend::EventRef event_;
    uint32_t threshold_ = 0;
    /// In rows, of all sets together.
    size_t capacity_ = 0;
    std::chrono::nanoseconds period_{};
    std::chrono::nanoseconds pause_{};

    std::mutex mutex_;
    std::condition_variable closing_;
    /// Empty once it is closed.
    std::vector<std::shared_ptr<backend::MetricStream>> streams_;
    std::vector<ReportBuffer> buffers_;
    std::exception_ptr failure_;
};

} // namespace nadir::metrics
