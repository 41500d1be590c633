// What a kernel that has become hot is compiled for (devices/host/kernels/tuner.h).
#pragma once

#include "backend/kernel_info.h"

#include <string>
#include <vector>

namespace nadir::compiler {

/// An integer in the argument block: a parameter, or a member of one.
struct HostInteger {
    uint32_t offset = 0;
    /// 1, 2, 4 or 8.
    uint32_t bytes = 0;
    int64_t value = 0;

    bool operator==(const HostInteger &) const = default;
};

/// What some launches have in common.
struct HostFacts {
    std::vector<HostInteger> integers;
    /// 0 in a dimension in which it may be any.
    backend::Extent groupCount{};

    bool operator==(const HostFacts &) const = default;
};

/// Ways to compile a kernel that give the same results. Which is fastest depends on the CPU and the data.
struct HostVariant {
    /// 0 leaves them to the compiler.
    uint32_t lanes = 0;
    /// The code runs only the groups of HostCode::interior, where tests for an edge have one outcome.
    bool isInterior = false;
    /// Each lane loads and stores for itself.
    bool avoidsGathers = false;
    /// Loops that take long steps through memory fetch some rounds ahead.
    bool prefetches = false;

    /// This with all that `change` asks for.
    HostVariant with(const HostVariant &change) const {
        return {change.lanes != 0 ? change.lanes : lanes, isInterior || change.isInterior,
                avoidsGathers || change.avoidsGathers, prefetches || change.prefetches};
    }

    bool operator==(const HostVariant &) const = default;
};

/// For logs.
inline std::string describe(const HostVariant &variant) {
    std::string words = variant.isInterior ? ", the interior" : "";
    words += variant.lanes != 0 ? ", " + std::to_string(variant.lanes) + " lanes" : "";
    words += variant.avoidsGathers ? ", no gathers" : "";
    words += variant.prefetches ? ", prefetches" : "";
    return words.empty() ? "the facts alone" : words.substr(2);
}

struct HostTuning {
    HostFacts facts;
    HostVariant variant;

    bool operator==(const HostTuning &) const = default;
};

/// The groups from `first` up to `end` in each dimension.
struct HostBox {
    backend::Extent first{};
    backend::Extent end{};
};

} // namespace nadir::compiler
