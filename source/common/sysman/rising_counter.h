#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace nadir::backend {

/// Follows a raw counter that may wrap or restart, and never falls. It starts at the raw counter's value.
class RisingCounter {
public:
    /// The raw counter wraps to 0 at `period`. Where that is not known, a fall is taken for a restart from 0.
    explicit RisingCounter(uint64_t period = 0) : period_(period) {}

    uint64_t update(uint64_t raw) {
        const uint64_t last = std::exchange(last_, raw);
        return total_ += raw >= last ? raw - last : std::max(period_, last) - last + raw;
    }

private:
    uint64_t period_;
    uint64_t last_ = 0;
    uint64_t total_ = 0;
};

} // namespace nadir::backend
