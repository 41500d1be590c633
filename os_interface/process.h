// This process, and the helper programs that it starts.
#pragma once

#include "os_interface/clock.h"

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::os {

/// Empty where the variable is unset, and in a set-uid program.
std::string environmentVariable(const char *name);

/// The folder of the library or program that holds this code, with links resolved.
std::filesystem::path ownDirectory();

/// A function of one of the system's libraries, which stays loaded. Null if either is missing.
void *findInLibrary(const char *library, const std::string &function);

struct ChildResult {
    enum class End : uint8_t { Finished, TimedOut, SaidTooMuch };

    /// `Finished` means that the child closed its output. Its exit status is not to be had when the
    /// application ignores SIGCHLD or reaps every child itself, so judge it by what it wrote.
    End end = End::Finished;
    std::string output;
    /// The start of its standard error.
    std::string diagnostics;
};

/// Runs `command` (a path, then arguments; no shell) with `input` on its standard input, an empty environment
/// and none of our descriptors. Kills it at the deadline, or when its output passes `outputLimit` bytes.
/// Raises no signal here. Throws an Error if it cannot be started.
/// `memoryLimit` is for a program that does not limit itself. It then also leaves no core file, and does not
/// outlast the deadline by much if this process ends first. It works in `folder`, or else where we do.
ChildResult runChild(const std::vector<std::string> &command, std::string_view input, Deadline deadline,
                     size_t outputLimit, std::optional<uint64_t> memoryLimit = {},
                     const std::filesystem::path &folder = {});

/// Calls `body`, so that the application cannot wait for the children that it starts and gets no signal of
/// them. Only for a thread of the driver: no signal interrupts it meanwhile.
void withChildrenHidden(const std::function<void()> &body);

} // namespace nadir::os
