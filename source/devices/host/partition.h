// The host's sub-devices.
#pragma once

#include "os_interface/topology.h"

#include <string>

namespace nadir::host {

/// Some of the CPUs, and how they are divided further.
struct Partition {
    /// Sorted; never empty.
    std::vector<os::Place> places;
    /// Its part of the machine's memory. Those of its parts add up to it.
    double share = 1;
    /// Where it is in the tree, such as " 1/2 0/4". Empty for the whole.
    std::string position;
    /// None, or at least two.
    std::vector<Partition> parts;

    std::vector<unsigned> cpus() const;
};

/// NADIR_HOST_PARTITION, in lower case: into how many parts each level divides. Empty if it is unset.
std::vector<unsigned> parsePartition(std::string_view setting);

/// With no `factors`, by NUMA node and then by last-level cache.
Partition divide(std::vector<os::Place> places, std::span<const unsigned> factors);

} // namespace nadir::host
