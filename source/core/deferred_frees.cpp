#include "core/deferred_frees.h"

namespace nadir::core {

void DeferredFrees::add(const std::shared_ptr<const void> &block, const Streams::Users &users) {
    for (const Work *work : {&users.named, &users.indirect}) {
        for (const Work::Point &point : work->points()) {
            if (point.isReached())
                continue;
            const std::lock_guard lock(mutex_);
            byStream_[point.stream].emplace(point.serial, block);
            isEmpty_ = false;
        }
    }
}

Work DeferredFrees::users() {
    Work work;
    const std::lock_guard lock(mutex_);
    for (const auto &[weak, blocks] : byStream_)
        if (const auto stream = weak.lock(); stream && !blocks.empty())
            work.add(stream, blocks.rbegin()->first);
    return work;
}

void DeferredFrees::collect() {
    if (isEmpty_)
        return;
    Blocks finished; // Destroyed outside the lock: giving memory back can be slow.
    const std::lock_guard lock(mutex_);
    for (auto entry = byStream_.begin(); entry != byStream_.end();) {
        auto &[stream, blocks] = *entry;
        while (!blocks.empty() && Work::Point{stream, blocks.begin()->first}.isReached())
            finished.insert(blocks.extract(blocks.begin()));
        entry = blocks.empty() ? byStream_.erase(entry) : std::next(entry);
    }
    isEmpty_ = byStream_.empty();
}

} // namespace nadir::core
