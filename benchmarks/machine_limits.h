// What hand-written loops reach on all of this machine's cores.
#pragma once

#include <functional>
#include <span>

namespace suite {

/// The least seconds of several runs.
double bestSeconds(const std::function<void()> &run);

// These give bytes a second: the best of several loops. A copy's and a fill's count once.
double bestCopyRate(std::span<char> to, std::span<const char> from);
double bestFillRate(std::span<char> to);
double readRate(std::span<const char> from);

/// Operations on one float a second, of which a multiplication and addition is one.
double peakOperations();

} // namespace suite
