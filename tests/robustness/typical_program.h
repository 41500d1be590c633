// A program that uses a little of everything. It calls the driver's own tables: a loader remembers a failed
// zeInit, and has allocations of its own.
#pragma once

#include <functional>
#include <string>

struct TypicalProgram {
    /// Makes a call, which is named. It throws to end the program, which then cleans up.
    using Caller = std::function<void(const char *name, const std::function<uint32_t()> &call)>;

    /// Throws if a result is wrong.
    void run(const Caller &caller) const;

    /// From dlopen.
    void *driver;
    std::string spirv;
};
