// The system calls on paths and descriptors.
#pragma once

#include "system/open_file.h"

#include <span>

namespace nadir::emulator {

std::span<const int> pathCalls();
Reply servePathCall(const Caller &caller, Tree &tree, OpenFiles &files);

/// Calls whose first argument is a descriptor. ioctl is served too, but only some are intercepted.
std::span<const int> descriptorCalls();
Reply serveDescriptorCall(const Caller &caller, OpenFiles &files);

} // namespace nadir::emulator
