// The CPU and memory that this process may use.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace nadir::os {

/// What is not known is empty or 0.
struct Processor {
    std::string vendor;
    std::string model;
    /// Stable across boots, and different from other machines'.
    std::string machineId;
    uint32_t maxClockMhz = 0;
    /// The process's affinity mask; never empty.
    std::vector<unsigned> cpus;
    /// How many CPUs' worth of time the process's control group grants.
    std::optional<double> cpuQuota;
    /// The size of one data cache of each level, the last level first.
    std::vector<uint64_t> cacheBytes;
};

struct SystemMemory {
    uint64_t physicalBytes = 0;
    /// These two are within the limit of the process's control group.
    uint64_t usableBytes = 0;
    uint64_t availableBytes = 0;
};

Processor describeProcessor();
SystemMemory readSystemMemory();

} // namespace nadir::os
