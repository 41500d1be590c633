// The wide suite's kernels, by the file that has them.
#pragma once

#include "../checks.h"

namespace suite {

std::vector<Kernel> groupKernels();
std::vector<Kernel> irregularKernels();
std::vector<Kernel> loopKernels();
std::vector<Kernel> mathKernels();
std::vector<Kernel> neighbourKernels();

/// A check of each result against `reference(workload, index)`.
template <class Reference>
Check eachResult(double tolerance, Reference reference) {
    return [=](const Workload &w, const Results &output) {
        return compare(output, w.stride, tolerance, [&](size_t i) { return reference(w, i); });
    };
}

/// A check against all results, as `reference(workload)` gives them.
template <class Reference>
Check allResults(double tolerance, Reference reference) {
    return [=](const Workload &w, const Results &output) {
        return compare(output, 1, tolerance, [expected = reference(w)](size_t i) { return expected[i]; });
    };
}

} // namespace suite
