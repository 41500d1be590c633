#pragma once

#include "base/settings.h"
#include "compiler/client.h"
#include "compiler/stored_modules.h"

#include <filesystem>

namespace nadir::compiler {

/// Intel's compiler for its GPUs, as a child process behind the cache. Like the host's, it may crash or hang
/// on a damaged module, and brings an LLVM of its own.
class Ocloc {
public:
    /// Throws MODULE_BUILD_FAILURE, saying what to install, if there is none.
    explicit Ocloc(const Settings &settings, const std::filesystem::path &tools = Client::installedTools());

    struct Result {
        std::string zebin;
        std::string warnings;
    };
    /// Links modules that prepareSpirv() has made into one zebin. `device` is as ocloc names it. `check`
    /// throws for an output that is not whole, which is then not cached. Throws an Error whose sentence is
    /// the build log.
    Result compile(const std::string &device, std::span<const NativeBinary::Module> modules,
                   void (*check)(std::string_view zebin)) const;

    /// Intel's own front end, which alone knows all of that compiler's built-in functions. It gives SPIR-V.
    CompiledSource compileSource(const std::string &device, const Source &source) const;

private:
    std::string identify() const;

    const Settings &settings_;
    std::filesystem::path program_;
};

} // namespace nadir::compiler
