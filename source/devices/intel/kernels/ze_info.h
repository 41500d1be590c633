// The section in which a zebin describes its kernels.
#pragma once

#include "devices/intel/kernels/facts.h"
#include "devices/intel/kernels/kernel.h"

namespace nadir::intel::kernels {

/// The kernel in name only, whose section holds the functions that can be called from outside.
inline constexpr std::string_view functionsHolder = "Intel_Symbol_Table_Void_Program";

struct ZeInfo {
    /// In step. A kernel's `start` is not yet known.
    std::vector<backend::KernelInfo> descriptions;
    std::vector<Kernel> kernels;
    Needs ofFunctions;
    struct Alias {
        std::string symbol, forHost;
    };
    std::vector<Alias> aliases;
    std::string warnings;
};

/// Throws INVALID_NATIVE_BINARY if it is malformed, or asks for what this GPU or this driver lacks.
ZeInfo readZeInfo(std::string_view document, const Facts &facts, uint32_t blockVersion);

} // namespace nadir::intel::kernels
