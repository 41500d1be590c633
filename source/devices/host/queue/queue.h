#pragma once

#include "backend/queue.h"
#include "devices/host/queue/thread_pool.h"

namespace nadir::host {

/// A queue with a thread of its own, started by its first command. The operating system shares the CPUs
/// between those threads, so no queue can starve another, however long its kernels run.
std::unique_ptr<backend::Queue> makeQueue(ThreadPool &pool, backend::Priority priority, bool waitersHelp);

} // namespace nadir::host
