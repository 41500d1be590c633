#pragma once

#include "backend/program.h"

namespace nadir::compiler {

inline constexpr size_t maxSpirvBytes = size_t{256} << 20;
inline constexpr uint32_t newestSpirvMinorVersion = 4;

/// A copy of `module` in the host's byte order, with the constants' values as their defaults.
///
/// It checks the module's structure, and throws MODULE_BUILD_FAILURE with what is wrong. The translator
/// cannot be left to do so, as it accepts some modules that are cut short; nor can spirv-val, which
/// rejects what DPC++ emits.
std::string prepareSpirv(std::string_view module, std::span<const backend::SpecializationConstant> constants);

struct SpirvOutline {
    bool hasKernel = false;
    /// One that nothing in the module calls, and so is there for other modules.
    bool exportsUncalledFunction = false;
};

/// `module` is from prepareSpirv().
SpirvOutline outlineSpirv(std::string_view module);

} // namespace nadir::compiler
