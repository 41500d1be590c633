#pragma once

#include "backend/queue.h"
#include "devices/intel/gpu.h"

namespace nadir::intel {

/// `channels` are from Gpu::attachChannel(), in the order of their tiles.
std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, std::vector<std::shared_ptr<Channel>> channels);

} // namespace nadir::intel
