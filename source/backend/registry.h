#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::backend {

/// The back ends that applications are to see, in order; each has a device. `settings` outlives them.
/// Defined in devices/registry.cpp, the one file that names every back end.
std::vector<std::unique_ptr<Backend>> openBackends(const Settings &settings);

} // namespace nadir::backend
