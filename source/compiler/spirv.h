#pragma once

#include "backend/program.h"

#include <optional>

namespace nadir::compiler {

inline constexpr size_t maxSpirvBytes = size_t{256} << 20;
inline constexpr uint32_t newestSpirvMinorVersion = 4;

/// A copy of `module` in the host's byte order, with the constants' values as their defaults.
///
/// It mends what producers are known to get wrong, for every device. It checks the module's structure, and
/// throws MODULE_BUILD_FAILURE with what is wrong. The translator
/// cannot be left to do so, as it accepts some modules that are cut short; nor can spirv-val, which
/// rejects what DPC++ emits.
std::string prepareSpirv(std::string_view module, std::span<const backend::SpecializationConstant> constants);

struct SpirvOutline {
    bool hasKernel = false;
    /// The names of its exports, without those that several modules may define.
    std::vector<std::string> exports;
    /// Exported functions that nothing in the module calls.
    size_t uncalledExports = 0;
    bool hasDouble = false;
    /// Inlining cannot remove them all: it has recursion, pointers to functions or imported functions, or
    /// would grow too large.
    bool needsCalls = false;
    /// It is from DPC++'s ESIMD, or from another producer for Intel's vector compiler.
    bool isExplicitSimd = false;
};

/// What other devices say of such a module.
inline constexpr const char *explicitSimdAdvice =
    "the module is explicit SIMD code (ESIMD), which only Intel GPUs run. Use one, or write the kernel with "
    "sub-groups";

/// `module` is from prepareSpirv().
SpirvOutline outlineSpirv(std::string_view module);

/// `module` is from prepareSpirv(). Each built-in variable that has no linkage becomes an import, without
/// which the Khronos translator cannot leave it a variable.
std::string withBuiltinsImported(std::string_view module);

/// `module` is from prepareSpirv(). Empty if it has no debug information.
std::optional<std::string> withoutDebugInformation(std::string_view module);

} // namespace nadir::compiler
