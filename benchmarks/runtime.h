#pragma once

#include "workloads.h"

#include <memory>

namespace suite {

/// One kernel with its arguments in the device's memory. Failures are exceptions.
class Job {
public:
    virtual ~Job() = default;
    /// Launches it `count` times, in order, and waits.
    virtual void run(unsigned count) = 0;
    virtual void readOutput(std::span<std::byte> output) = 0;
    virtual void readOutput(Image &output) = 0;
};

/// The API that runs the suite. Each program links one definition of openRuntime().
class Runtime {
public:
    virtual ~Runtime() = default;
    /// The first call builds the module.
    virtual std::unique_ptr<Job> load(const char *kernel, const Workload &workload) = 0;
};

std::unique_ptr<Runtime> openRuntime();

} // namespace suite
