// Which allocations a command uses.
#pragma once

#include "backend/command.h"

namespace nadir::core {

class Context;

/// `hasIndirectAccess` is the kernel's, for a launch. `source` is the context that a copy reads, if that is
/// another.
backend::Resources findResources(const backend::Operation &operation, Context &context,
                                 bool hasIndirectAccess, Context *source = nullptr);

} // namespace nadir::core
