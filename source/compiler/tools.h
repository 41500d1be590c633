// The names of the programs that compile. They share one folder.
#pragma once

namespace nadir::compiler {

inline constexpr const char *helperName = "nadir-compiler";
inline constexpr const char *translatorName = "llvm-spirv";

} // namespace nadir::compiler
