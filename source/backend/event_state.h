#pragma once

#include "backend/notifier.h"

#include <level_zero/ze_api.h>

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace nadir::backend {

/// The part of an event that lives in its pool's memory, where a device can reach it.
struct alignas(64) EventRecord {
    /// Devices store 64 bits.
    enum class Status : uint64_t { Waiting, Signalled, Lost }; // NOLINT(performance-enum-size)

    std::atomic<Status> status{Status::Waiting};
    /// On the device's clock; written before the status.
    std::atomic<uint64_t> startTicks{0};
    std::atomic<uint64_t> endTicks{0};
};

/// An event, shared by its handle and by the commands that name it. Any thread may call anything.
class EventState {
public:
    /// `record` keeps its pool's memory alive. A `timed` event asks the device for its command's times.
    EventState(std::shared_ptr<EventRecord> record, bool timed) : record_(std::move(record)), timed_(timed) {}

    bool timed() const { return timed_; }

    /// Whoever sets an event, or sees a device set it, calls this: it releases the work that waits.
    void signal(uint64_t startTicks = 0, uint64_t endTicks = 0) noexcept;
    /// The command that was to signal it will never run. Waits throw DEVICE_LOST.
    void markLost() noexcept;
    void reset() noexcept;

    /// Returns false if the deadline comes first.
    bool wait(os::Deadline deadline);
    bool isSignalled() const { return record_->status == EventRecord::Status::Signalled; }

    /// Empty until it is signalled.
    std::optional<ze_kernel_timestamp_result_t> times() const;

    /// Gets true for a signal and false for a loss. It runs on the signalling thread, and must not throw.
    using Listener = std::function<void(bool signalled)>;

    /// Calls `listener` at the next signal. Returns false instead if the event is signalled already.
    bool listen(Listener listener);

private:
    void finish(EventRecord::Status status) noexcept;

    std::shared_ptr<EventRecord> record_;
    bool timed_;
    Notifier changed_;
    std::mutex mutex_;
    std::vector<Listener> listeners_;
};

using EventRef = std::shared_ptr<EventState>;

} // namespace nadir::backend
