#pragma once

#include <string_view>

namespace nadir::host {

/// A function that LLVM calls where the CPU has no instruction for the job. Throws if it is not one of those.
void *findImport(std::string_view name);

} // namespace nadir::host
