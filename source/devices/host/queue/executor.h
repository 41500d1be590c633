#pragma once

#include "backend/command.h"
#include "common/kernels/kernel_text.h"
#include "devices/host/queue/thread_pool.h"

namespace nadir::host {

/// What execute() needs of scratch memory for this command.
size_t scratchBytes(const backend::Command &command);

/// Runs one command to its end, with the pool's help where it is large, and signals its event.
backend::KernelFault execute(const backend::Command &command, ThreadPool &pool, std::byte *scratch) noexcept;

} // namespace nadir::host
