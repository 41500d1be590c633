#pragma once

#include "common/sync/notifier.h"

namespace nadir::backend {

/// A std::shared_mutex for sections of a few nanoseconds, beside which the C library's is slow: without
/// contention, each call is one atomic instruction. Like that one, it lets readers pass a waiting writer.
class SharedMutex {
public:
    void lock() {
        if (!tryToWrite())
            wait(&SharedMutex::tryToWrite);
    }
    void unlock() noexcept {
        holders_ -= writer;
        freed_.notifyAll();
    }

    // NOLINTBEGIN(readability-identifier-naming): std::shared_lock calls these.
    void lock_shared() {
        // A reader counts from now on, so no other writer comes between.
        if (holders_++ >= writer)
            wait(&SharedMutex::hasNoWriter);
    }
    void unlock_shared() noexcept {
        if (--holders_ == 0)
            freed_.notifyAll();
    }
    // NOLINTEND(readability-identifier-naming)

private:
    static constexpr uint32_t writer = uint32_t{1} << 31;

    bool tryToWrite() {
        uint32_t none = 0;
        return holders_.compare_exchange_strong(none, writer);
    }
    bool hasNoWriter() { return holders_ < writer; }
    [[gnu::noinline]] void wait(bool (SharedMutex::*isDone)()) {
        freed_.waitUntil([&] { return (this->*isDone)(); });
    }

    /// The number of readers, plus `writer` while there is one.
    std::atomic<uint32_t> holders_{0};
    Notifier freed_;
};

} // namespace nadir::backend
