#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::host {

/// The back end whose one device is this machine's CPU.
std::unique_ptr<backend::Backend> openBackend(const Settings &settings);

} // namespace nadir::host
