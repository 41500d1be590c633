#pragma once

#include "backend/queue.h"
#include "devices/intel/gpu.h"

namespace nadir::intel {

/// `channels` are as a ChannelGroup takes them.
std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, std::vector<Channel *> channels);

} // namespace nadir::intel
