// Starting the user's program, and keeping a driver's troubles in a process of their own.
#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace nadir::cli {

struct CannotStart : std::runtime_error {
    CannotStart(const std::string &program, int error);
    /// As a shell has it: 127 for a program that is not found, 126 for any other.
    int status;
};

/// The program takes this process's place, so its status and signals need no passing on.
[[noreturn]] void becomeProgram(const std::vector<std::string> &program);

/// Runs the program to its end, and passes on the signals that are sent to this process meanwhile. Returns a
/// status of waitpid().
int superviseProgram(const std::vector<std::string> &program);
/// Returns the exit code of such a status, or ends this process by its signal.
int endLike(int status);

struct Isolated {
    /// What the function has written to std::cout and std::cerr.
    std::string output;
    std::string diagnostics;
    /// Such as "crashed (Segmentation fault)". Empty if the function has returned or thrown.
    std::string mishap;
    bool timedOut = false;
    /// The child's exit status: 1 after an exception.
    int status = 0;
};
/// Calls `body` in a forked child. The text of an exception ends the diagnostics. At the limit, the child and
/// its own children are killed. It returns even if they cannot end, as happens in a kernel driver that hangs.
Isolated isolate(const std::function<void()> &body, std::chrono::seconds limit);

/// Empty if the process has ended.
std::string nameOfProcess(uint32_t id);

} // namespace nadir::cli
