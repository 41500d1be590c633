// Rewrites SPIR-V so that it avoids known faults of IGC, Intel's graphics compiler (2.40).
// docs/intel-compiler.md lists them. Each function takes a module from prepareSpirv(), and keeps its meaning.
#pragma once

#include <string>
#include <string_view>

namespace nadir::compiler {

/// Replaces the built-in functions, conversions and arguments for which the compiler gives wrong results.
std::string withInstructionsMended(std::string_view module, bool emulatesDouble);

/// Makes the lanes of a thread end a loop's round together, if the loop has a barrier or a collective.
std::string withRoundsKept(std::string_view module);

/// Declares the vectors of three in a kernel's structure arguments as vectors of four. The compiler would
/// pass only three quarters of an array of them, and nothing of what a union has in the fourth element.
std::string withArgumentsWidened(std::string_view module);

/// For a module that will not be optimized. A function copies each structure that it gets by value, as the
/// compiler would let it change its caller's.
std::string withParametersCopied(std::string_view module);

/// For a module that will be compiled as a library. Each exported function that the module itself calls gives
/// its name to a new one that only calls it. The compiler makes one copy of an export, for one sub-group
/// size, and lets kernels of any size call that.
std::string withExportsWrapped(std::string_view module);

} // namespace nadir::compiler
