#pragma once

#include "backend/monitor.h"
#include "devices/host/partition.h"
#include "os_interface/machine.h"

#include <filesystem>

namespace nadir::host {

/// The sensors of the CPUs in `processor`, found under `root`: "/", or a folder laid out like it.
/// `parts` are its sub-devices. Each operating system has its own definition.
std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor,
                                              const std::filesystem::path &root,
                                              std::vector<Partition> parts = {});

} // namespace nadir::host
