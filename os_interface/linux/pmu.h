#pragma once

#include "os_interface/linux/descriptor.h"

#include <filesystem>
#include <vector>

namespace nadir::os {

/// Counters of one device's PMU, all read by one system call. Failures are Errors.
class PmuGroup {
public:
    /// `name` is its folder's in /sys/bus/event_source/devices.
    explicit PmuGroup(const std::string &name);

    /// Starts a counter, and returns its position in what read() gives.
    size_t add(uint64_t config);

    /// False once the PMU's driver has gone. Its counters then stand still, and say nothing of it.
    bool isAlive() const;
    std::vector<uint64_t> read() const;

private:
    std::string name_;
    Descriptor typeFile_;
    uint32_t type_;
    int cpu_;
    std::vector<Descriptor> counters_;
};

} // namespace nadir::os
