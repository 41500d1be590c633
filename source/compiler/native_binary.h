// The native binaries of devices whose code our own compiler makes (docs/modules.md has the layout).
// Users keep them, so every version that was ever written must stay readable.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nadir::compiler {

inline constexpr uint32_t nativeBinaryVersion = 1;

struct NativeBinary {
    struct Module {
        /// With its specialization constants applied.
        std::string spirv;
        std::string flags;
    };

    /// What the code was made from, and is made from again wherever it does not suit.
    std::vector<Module> modules;
    /// Client::identify() of the compiler that made the code.
    std::string compiler;
    std::string code;
};

std::string encode(const NativeBinary &binary);

/// Throws INVALID_NATIVE_BINARY with what is wrong.
NativeBinary decodeNativeBinary(std::string_view bytes);

} // namespace nadir::compiler
