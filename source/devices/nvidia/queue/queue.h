#pragma once

#include "backend/queue.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, ze_command_queue_priority_t priority);

} // namespace nadir::nvidia
