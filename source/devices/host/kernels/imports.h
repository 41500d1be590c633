#pragma once

#include <string_view>

namespace nadir::host {

/// A function that kernels call: a launch's service, or one that LLVM uses where the CPU has no instruction
/// for the job. Throws if it is none of those.
void *findImport(std::string_view name);

} // namespace nadir::host
