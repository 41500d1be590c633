#pragma once

#include "os_interface/linux/drm_file.h"

#include <xe_drm.h>

#include <vector>

namespace nadir::intel {

/// Local ones are in the order of their tiles.
std::vector<drm_xe_mem_region> queryXeRegions(const os::DrmFile &node);

} // namespace nadir::intel
