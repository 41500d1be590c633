#pragma once

#include <cstdint>
#include <string>

namespace nadir::cli {

struct Target {
    enum class Kind : uint8_t { Spirv, Host, Intel, Nvidia };

    Kind kind;
    /// As its compiler names it.
    std::string name;
};

/// For --help.
inline constexpr const char *targetsInWords =
    "host, baseline, avx2, avx512; sm_70 and later; xe-hpg, xe-hpc, xe2, an Intel GPU such as b580, "
    "or its PCI id or IP version; spirv";

/// Case, spaces, dashes and underscores do not count. Throws a CLI::ValidationError.
Target findTarget(const std::string &typed);

} // namespace nadir::cli
