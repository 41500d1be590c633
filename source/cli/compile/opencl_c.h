#pragma once

#include "base/settings.h"

#include <filesystem>
#include <string>
#include <vector>

namespace nadir::cli {

struct CompiledSource {
    std::string spirv;
    /// Every file that the source includes, at any depth.
    std::vector<std::filesystem::path> headers;
};

/// Compiles OpenCL C with the system's clang. `options` are clang's. Warnings go to the standard error; a
/// failure is an Error whose sentence is the log.
CompiledSource compileOpenCl(const std::filesystem::path &source, const std::vector<std::string> &options,
                             const Settings &settings);

} // namespace nadir::cli
