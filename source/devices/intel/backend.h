#pragma once

#include "backend/adapter.h"
#include "base/settings.h"

namespace nadir::intel {

/// The back end of the Intel GPUs that this process may open; null if the machine shows it none.
/// Throws an Error if it shows some, and none opens.
std::unique_ptr<backend::Backend> openBackend(const Settings &settings);

} // namespace nadir::intel
