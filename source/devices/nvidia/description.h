#pragma once

#include "backend/adapter.h"

namespace nadir::nvidia {

/// It opens no context.
backend::Description describe(int device);

/// Adapter::summary, from NVML alone.
backend::Description summarize(const ze_device_uuid_t &uuid);

} // namespace nadir::nvidia
