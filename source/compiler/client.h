#pragma once

#include "backend/program.h"
#include "base/settings.h"
#include "compiler/cache.h"

namespace nadir::compiler {

inline constexpr size_t maxOutputBytes = size_t{1} << 30;

/// Compiles in the helper process, or finds the result in the cache. Any thread may use it.
///
/// LLVM and the translator stay out of the driver: they crash or hang on bad input, and clash with an
/// application's own LLVM. The helper reads SPIR-V on its standard input, and writes a sealed result to its
/// standard output and a log to its standard error.
class Client {
public:
    /// `tools` is the folder of the helper and the translator.
    Client(const Settings &settings, std::filesystem::path tools);

    /// Where the tools are, seen from the driver's library.
    static std::filesystem::path installedTools();

    /// What the helper makes of `source` for `target`. Throws an Error whose sentence is the build log.
    std::string compile(std::string_view target, const backend::ProgramSource &source) const;

private:
    std::string runHelper(const std::vector<std::string> &command, std::string_view spirv) const;

    const Settings &settings_;
    std::filesystem::path tools_;
    Cache cache_;
};

} // namespace nadir::compiler
