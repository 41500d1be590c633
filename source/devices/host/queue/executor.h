#pragma once

#include "backend/queue.h"
#include "devices/host/queue/thread_pool.h"

namespace nadir::host {

/// Runs an operation on this thread, with the pool's help, as backend::Queue::runOnHost() describes.
/// `scratch` has room for a launch's scratchBytes().
backend::Timestamps execute(const backend::Operation &operation, bool timed, ThreadPool &pool,
                            std::byte *scratch, const ThreadPool::Rank &rank);

} // namespace nadir::host
