// Runs a command under a seccomp filter, and answers the system calls that the filter sends here.
#pragma once

#include "system/caller.h"

#include <functional>
#include <stdexcept>

namespace nadir::emulator {

/// Both run on one thread and must not block: see Reply::Kind::retry.
struct Kernel {
    /// May throw Errno.
    std::function<Reply(Caller &)> serve;
    /// Called after each system call, and in between until it is idle.
    std::function<Progress()> work;
};

/// The command could not be executed. `status` is what a shell would exit with.
struct LaunchError : std::runtime_error {
    LaunchError(const std::string &what, int exitStatus) : runtime_error(what), status(exitStatus) {}
    int status;
};

/// Intercepts `calls`, the ioctls of DRM, dma-buf and perf, shared mappings of files, PR_SET_PTRACER and the
/// creation of netlink sockets, in the command and all its descendants. Passes signals on to it, and returns
/// its wait status.
int supervise(char *const *command, const std::vector<int> &calls, const Kernel &kernel);

} // namespace nadir::emulator
