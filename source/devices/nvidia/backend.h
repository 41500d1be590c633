#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::nvidia {

/// Null if the machine has no NVIDIA driver, or that shows no GPU. Throws an Error if the driver fails.
std::unique_ptr<backend::Backend> openBackend(const Settings &settings);

} // namespace nadir::nvidia
