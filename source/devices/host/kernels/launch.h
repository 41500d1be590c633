#pragma once

#include "backend/launch.h"
#include "common/kernels/kernel_text.h"
#include "devices/host/queue/thread_pool.h"

namespace nadir::host {

/// What each thread that works on the launch needs of scratch memory.
size_t scratchBytes(const backend::Launch &launch);

/// Runs every work-group, with the pool's help. `scratch` is the calling thread's.
backend::KernelFault runLaunch(const backend::Launch &launch, ThreadPool &pool, std::byte *scratch,
                               const ThreadPool::Rank &rank) noexcept;

} // namespace nadir::host
