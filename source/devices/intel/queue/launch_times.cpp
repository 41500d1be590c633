#include "devices/intel/queue/launch_times.h"

#include <algorithm>
#include <cmath>

namespace nadir::intel {

uint32_t LaunchTimes::loadOf(const Kernel &kernel) const {
    constexpr uint32_t untimedLoad = 16;
    const std::lock_guard lock(mutex_);
    const auto found = loads_.find(kernel);
    return found != loads_.end() ? found->second : untimedLoad;
}

void LaunchTimes::learn(std::span<Kernel> launches, std::chrono::duration<double> time) noexcept try {
    constexpr std::chrono::milliseconds timePerLoad{100};
    constexpr size_t mostKernels = 1 << 16;
    std::ranges::sort(launches);
    const std::lock_guard lock(mutex_);
    if (loads_.size() >= mostKernels)
        loads_.clear();
    for (auto first = launches.begin(); first != launches.end();) {
        const auto end = std::upper_bound(first, launches.end(), *first);
        const double load = std::ceil(time / timePerLoad / static_cast<double>(end - first));
        loads_[*first] = std::max(static_cast<uint32_t>(load), 1U);
        first = end;
    }
} catch (const std::bad_alloc &) {
    return; // The kernel stays untimed.
}

} // namespace nadir::intel
