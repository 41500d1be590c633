#include "families.h"

namespace suite {

std::span<const Kernel> kernels() {
    static const std::vector<Kernel> all = [] {
        std::vector<Kernel> kernels;
        for (const auto family : {neighbourKernels, loopKernels, mathKernels, irregularKernels, groupKernels})
            std::ranges::copy(family(), std::back_inserter(kernels));
        return kernels;
    }();
    return all;
}

const char *moduleName() {
    return "wide_suite";
}

} // namespace suite
