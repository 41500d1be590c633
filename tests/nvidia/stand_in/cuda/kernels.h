// The stand-in cannot run PTX. It knows a few of the tests' kernels by name, and has them in C++.
#pragma once

#include "address_space.h"

#include <array>
#include <string_view>

namespace stand_in {

using Extent = std::array<uint32_t, 3>;

struct Grid {
    Extent groupCount, groupSize;
    /// Copies of the entry's parameters.
    std::vector<std::vector<std::byte>> parameters;
};

using KernelBody = void (*)(const Grid &);

/// For the name of a PTX entry. Null if the stand-in does not know the kernel.
KernelBody findKernelBody(std::string_view entry);

} // namespace stand_in
