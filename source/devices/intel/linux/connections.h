#pragma once

#include "devices/intel/connection.h"
#include "os_interface/linux/drm_file.h"

namespace nadir::intel {

// A connection lives as long as the process, and the kernel cleans up after it.

std::unique_ptr<Connection> connectToXe(std::shared_ptr<const os::DrmFile> node, const Hardware &hardware);
std::unique_ptr<Connection> connectToI915(std::shared_ptr<const os::DrmFile> node, const Hardware &hardware);
std::unique_ptr<Connection> connectToPrelim(const std::shared_ptr<const os::DrmFile> &node,
                                            const Hardware &hardware);

} // namespace nadir::intel
