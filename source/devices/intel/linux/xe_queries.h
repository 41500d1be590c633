#pragma once

#include "devices/intel/hardware.h"
#include "devices/intel/linux/reply.h"
#include "os_interface/linux/drm_file.h"

#include <xe_drm.h>

#include <vector>

namespace nadir::intel {

inline drm_xe_engine_class_instance xeEngineOf(const Engine &engine) {
    return {.engine_class = static_cast<uint16_t>(engine.kind),
            .engine_instance = engine.instance,
            .gt_id = engine.gt};
}

/// `subject` completes "cannot query ...".
Reply queryXe(const os::DrmFile &node, uint32_t kind, std::string_view subject);

/// Local ones are in the order of their tiles.
std::vector<drm_xe_mem_region> queryXeRegions(const os::DrmFile &node);

} // namespace nadir::intel
