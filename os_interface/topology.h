#pragma once

#include <filesystem>
#include <span>
#include <vector>

namespace nadir::os {

/// Where a CPU is. CPUs with the same number in a member share that thing. Sorted, neighbours share the most.
struct Place {
    unsigned node = 0;
    /// The last-level cache.
    unsigned cache = 0;
    unsigned core = 0;
    unsigned cpu = 0;

    auto operator<=>(const Place &) const = default;
};

/// The places of `cpus`, sorted. `root` is "/", or a folder laid out like it. What the system does not tell
/// counts as one node, one cache, and a core for each CPU.
std::vector<Place> locateCpus(std::span<const unsigned> cpus, const std::filesystem::path &root);

} // namespace nadir::os
