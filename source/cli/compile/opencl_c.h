#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace nadir::cli {

/// Compiles OpenCL C with the system's clang. `options` are clang's. Warnings go to the standard error; a
/// failure is an Error whose sentence is the log.
std::string spirvFromOpenCl(const std::filesystem::path &source, const std::vector<std::string> &options,
                            std::chrono::seconds limit);

} // namespace nadir::cli
