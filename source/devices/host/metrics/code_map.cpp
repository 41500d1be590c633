#include "devices/host/metrics/code_map.h"

namespace nadir::host {

std::shared_ptr<void> CodeMap::add(uint64_t start, uint64_t bytes) {
    const uint64_t end = start + bytes;
    {
        const std::lock_guard lock(rangesMutex_);
        startByEnd_[end] = start;
    }
    return {this, [this, end](void *) {
                const std::lock_guard watchersLock(watchersMutex_);
                for (const auto &beforeRemoval : watchers_)
                    beforeRemoval();
                const std::lock_guard rangesLock(rangesMutex_);
                startByEnd_.erase(end);
            }};
}

std::shared_ptr<void> CodeMap::watch(std::function<void()> beforeRemoval) {
    std::unique_lock lock(watchersMutex_);
    const auto position = watchers_.insert(watchers_.end(), std::move(beforeRemoval));
    lock.unlock();
    return {this, [this, position](void *) {
                const std::lock_guard watchersLock(watchersMutex_);
                watchers_.erase(position);
            }};
}

void CodeMap::keepCode(std::vector<uint64_t> &addresses) const {
    const std::lock_guard lock(rangesMutex_);
    std::erase_if(addresses, [&](uint64_t address) {
        const auto range = startByEnd_.upper_bound(address);
        return range == startByEnd_.end() || address < range->second;
    });
}

} // namespace nadir::host
