#pragma once

#include "os_interface/clock.h"

#include <atomic>
#include <functional>
#include <span>

namespace nadir::os {

/// Starts a detached thread that may run on `cpus`, or with none where its creator may. It takes none of the
/// application's signals, and has the default floating-point mode whatever the caller's is. `body` must not
/// throw.
void startThread(const char *name, std::span<const unsigned> cpus, std::function<void()> body);

/// The system's number for a thread. Another may get it once that has ended.
using ThreadId = int;
ThreadId currentThread();

/// How much more the calling thread's stack can take. It is 0 where that is unknown, as on a fiber's stack.
size_t stackRoom() noexcept;

/// Sleeps while `word` holds `expected`, until woken or until the deadline. It may return early.
/// A `shared` word is in memory that is mapped more than once.
void sleepOn(const std::atomic<uint32_t> &word, uint32_t expected, Deadline deadline, bool shared);
void wakeAll(const std::atomic<uint32_t> &word, bool shared);

} // namespace nadir::os
