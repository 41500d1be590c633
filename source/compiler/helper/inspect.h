// The helper's forms for those who work on the compiler, and for its tests (docs/compiler.md).
#pragma once

#include <llvm/Support/MemoryBuffer.h>

#include <filesystem>
#include <span>

namespace nadir::compiler {

inline constexpr const char *inspectionUsage =
    "nadir-compiler TARGET --print-ir [GROUP-SIZE] [--before=PASSES] [--after=PASSES] [--times] "
    "[--counts=GROUPS] [--integer=OFFSET:VALUE] [--interior] [BUILD-FLAGS] < MODULE.spv\n"
    "       nadir-compiler TARGET --passes PASSES [BUILD-FLAGS] < MODULE.ll";

/// `words` start with --print-ir or --passes. The first writes IR to standard error as it compiles a module:
/// by default the final IR of each kernel. The second runs some passes on IR, and writes the result to
/// standard output.
void inspect(std::string_view target, const std::filesystem::path &tools,
             std::span<const std::string_view> words, const llvm::MemoryBuffer &input);

} // namespace nadir::compiler
