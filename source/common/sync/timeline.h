#pragma once

#include "common/sync/notifier.h"

namespace nadir::backend {

/// A count of finished commands that one thread raises and any thread may wait for.
class Timeline {
public:
    void advanceTo(uint64_t count) noexcept;

    /// From now on every wait, present or future, throws DEVICE_LOST. `cause`, if any, is its sentence, and
    /// lasts as long as the process.
    void markLost(const char *cause = nullptr) noexcept;

    /// Returns false if the deadline comes first.
    bool wait(uint64_t count, os::Deadline deadline);

private:
    std::atomic<uint64_t> reached_{0};
    /// The least count that anybody waits for: a long list wakes its waiter once, not at every command.
    std::atomic<uint64_t> wakeAt_{UINT64_MAX};
    /// The sentence of the loss, or null.
    std::atomic<const char *> lost_{nullptr};
    Notifier changed_;
};

} // namespace nadir::backend
