// What a running kernel calls the driver for.
#pragma once

#include "common/kernels/kernel_text.h"
#include "common/sync/notifier.h"
#include "compiler/host_image.h"

namespace nadir::host {

/// A launch while it runs. Kernels know it as a HostLaunch, and hand it back in each call.
struct RunningLaunch : compiler::HostLaunch {
    /// The groups that wait for each other at a barrier of the whole launch; 0 unless it is cooperative.
    uint32_t cooperatingGroups = 0;
    std::atomic<uint64_t> arrivals{0};
    backend::Notifier allArrived;

    /// Standard output is to be flushed before the launch counts as finished.
    std::atomic<bool> printed{false};
    std::atomic<bool> complained{false};
    std::atomic<backend::KernelFault> fault{backend::KernelFault::None};
};

/// Returns 0, or -1 if nothing was printed.
int print(compiler::HostLaunch *launch, const char *format, const backend::PrintValue *values,
          uint64_t count) noexcept;

[[noreturn]] void failAssertion(compiler::HostLaunch *launch,
                                const backend::FailedAssertion *assertion) noexcept;

/// `fault` is a backend::KernelFault. No further group starts.
void reportFault(compiler::HostLaunch *launch, uint32_t fault) noexcept;
uint32_t faultSoFar(compiler::HostLaunch *launch) noexcept;

/// Called once by each group. It does not wait in a launch that has failed.
void awaitAllGroups(compiler::HostLaunch *launch) noexcept;

} // namespace nadir::host
