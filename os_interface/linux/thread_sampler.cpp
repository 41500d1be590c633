#include "base/error.h"
#include "base/lazy.h"
#include "os_interface/linux/perf_event.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/memory.h"
#include "os_interface/thread_meters.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

namespace nadir::os {
namespace {

using namespace std::chrono_literals;

constexpr size_t sampleBytes = sizeof(perf_event_header) + sizeof(uint64_t);
/// With less room than this, the kernel may have failed to write a sample and the record before it.
constexpr size_t ringSlackBytes = 64;

/// Rings are locked memory, of which a user has little.
size_t ringBytes(std::chrono::nanoseconds period) {
    return std::clamp(std::bit_ceil(static_cast<size_t>(1s / period) * sampleBytes), pageSize(),
                      16 * pageSize());
}

Descriptor openClock(ThreadId thread, std::chrono::nanoseconds period) {
    perf_event_attr event = userEvent(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
    event.sample_period = static_cast<uint64_t>(period.count());
    event.sample_type = PERF_SAMPLE_IP;
    return openThreadEvent(event, thread);
}

} // namespace

/// The mapping keeps the event alive, so it needs no descriptor.
class ThreadSampler::Ring {
public:
    Ring(const Descriptor &event, size_t bytes)
        : bytes_(bytes),
          mapping_(mmap(nullptr, pageSize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0)) {
        if (mapping_ == MAP_FAILED && errno == EPERM)
            fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
                 "sampling needs {} bytes of locked memory for each of the device's threads: raise ulimit -l "
                 "or kernel.perf_event_mlock_kb",
                 pageSize() + bytes);
        if (mapping_ == MAP_FAILED)
            failSystem(errno, "map", "the samples of a perf event");
    }
    Ring(const Ring &) = delete;
    Ring &operator=(const Ring &) = delete;
    ~Ring() {
        if (isMapped())
            munmap(mapping_, pageSize() + bytes_);
    }

    bool drain(std::vector<uint64_t> &addresses) {
        if (!isMapped())
            return true;
        auto &control = *static_cast<perf_event_mmap_page *>(mapping_);
        const std::atomic_ref head(control.data_head);
        const uint64_t start = control.data_tail;
        const uint64_t end = head;
        bool throttled = false;
        for (uint64_t at = start; at < end;) {
            const auto header = std::bit_cast<perf_event_header>(wordAt(at));
            if (header.type == PERF_RECORD_SAMPLE)
                addresses.push_back(wordAt(at + sizeof header));
            throttled = throttled || header.type == PERF_RECORD_THROTTLE;
            at += header.size;
        }
        std::atomic_ref(control.data_tail) = end;
        // PERF_RECORD_LOST comes only with the next sample, and there may be none.
        return !throttled && head - start <= bytes_ - ringSlackBytes;
    }

private:
    /// A forked child does not inherit the mapping.
    bool isMapped() const { return depth_ == forkDepth; }

    /// Records are whole words, and may wrap around.
    uint64_t wordAt(uint64_t position) const {
        return static_cast<const uint64_t *>(mapping_)[(pageSize() + position % bytes_) / sizeof(uint64_t)];
    }

    const unsigned depth_ = forkDepth;
    const size_t bytes_;
    void *const mapping_;
};

std::chrono::nanoseconds ThreadSampler::shortestPeriod() {
    // The kernel throttles an event that reaches its highest rate within one tick.
    const int rate = parseNumber<int>(probeText("/proc/sys/kernel/perf_event_max_sample_rate")).value_or(0);
    return std::max<std::chrono::nanoseconds>(50us, rate > 0 ? std::chrono::nanoseconds(2s) / rate : 0ns);
}

std::chrono::nanoseconds ThreadSampler::capacity(std::chrono::nanoseconds period) {
    return period * static_cast<int64_t>((ringBytes(period) - ringSlackBytes) / sampleBytes);
}

ThreadSampler::ThreadSampler(ThreadId thread, std::chrono::nanoseconds period)
    : ring_(std::make_unique<Ring>(openClock(thread, period), ringBytes(period))) {}

ThreadSampler::~ThreadSampler() = default;

bool ThreadSampler::drain(std::vector<uint64_t> &addresses) {
    return ring_->drain(addresses);
}

} // namespace nadir::os
