#pragma once

#include "common/sync/notifier.h"

namespace nadir::backend {

/// A command's position in its queue, counted from 1.
using Serial = uint64_t;

/// The serial of a queue's last finished command. One thread at a time raises it, and any may wait for it.
class Timeline {
public:
    Serial reached() const { return reached_; }
    void advanceTo(Serial serial) noexcept;

    /// From now on every wait, present or future, throws DEVICE_LOST. `cause`, if any, is its sentence, and
    /// lasts as long as the process.
    void markLost(const char *cause = nullptr) noexcept;

    /// Returns false if the deadline comes first.
    bool wait(Serial serial, os::Deadline deadline, bool hasSpun = false);

private:
    std::atomic<Serial> reached_{0};
    /// The least serial that anybody waits for: a long list wakes its waiter once, not at every command.
    std::atomic<Serial> wakeAt_{UINT64_MAX};
    /// The sentence of the loss, or null.
    std::atomic<const char *> lost_{nullptr};
    Notifier changed_;
};

} // namespace nadir::backend
