// The limits that control groups, version 1 or 2, put on this process.
// `root` is "/", or a folder laid out like it.
#pragma once

#include "os_interface/machine.h"

#include <filesystem>

namespace nadir::os {

/// The tightest quota of the process's group and its ancestors, in CPUs.
std::optional<double> readCpuQuota(const std::filesystem::path &root);

/// Lowers `memory`'s usable and available bytes to what the group and its ancestors allow.
void applyMemoryLimits(const std::filesystem::path &root, SystemMemory &memory);

} // namespace nadir::os
