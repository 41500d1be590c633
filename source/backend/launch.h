#pragma once

#include "backend/program.h"

#include <cstddef>
#include <memory>
#include <vector>

namespace nadir::backend {

/// The sizes are within the device's limits. A count may be 0.
struct Launch {
    std::shared_ptr<const Program> program;
    uint32_t kernel;
    Extent groupSize;
    Extent groupCount;
    /// The kernel's own and its arguments'.
    uint32_t localBytes;
    std::vector<std::byte> arguments;
};

} // namespace nadir::backend
