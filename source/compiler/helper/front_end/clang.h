#pragma once

#include "compiler/source.h"

namespace nadir::compiler {

/// Runs clang in this process, as far as LLVM's bitcode. `arguments` are those of `clang -cc1`, and `files`
/// lie over the real ones, by their absolute paths.
CompiledSource runClang(const std::vector<std::string> &arguments,
                        const std::map<std::string, std::string_view> &files);

} // namespace nadir::compiler
