#pragma once

#include "backend/queue.h"
#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, backend::Priority priority);

} // namespace nadir::nvidia
