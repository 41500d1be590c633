#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::backend {

/// The back ends that applications are to see, in order; each has a device. `settings` outlives them.
/// Defined in devices/registry.cpp, the one file that names every back end.
std::vector<std::unique_ptr<Backend>> openBackends(const Settings &settings);

/// The back end that runs kernels where no other can. Null if NADIR_BACKENDS has chosen the back ends.
std::unique_ptr<Backend> openFallbackBackend(const Settings &settings);

} // namespace nadir::backend
