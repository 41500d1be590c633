#pragma once

#include "backend/memory.h"
#include "core/streams.h"

#include <map>

namespace nadir::core {

/// Memory that the application has freed, and that queues may still use. Any thread may use it.
class DeferredFrees {
public:
    /// Keeps `block`, which may also be an image, until all of `users` has finished.
    void add(const std::shared_ptr<const void> &block, const Streams::Users &users);
    /// Gives back the blocks whose users have finished. It does not look at the others.
    void collect();
    /// The work that the blocks wait for.
    Work users();

private:
    /// A block is listed under each stream that uses it, and goes when the last lets go of it.
    using Blocks = std::multimap<backend::Serial, std::shared_ptr<const void>>;

    std::mutex mutex_;
    std::map<std::weak_ptr<backend::Stream>, Blocks, std::owner_less<>> byStream_;
    std::atomic<bool> isEmpty_{true};
};

} // namespace nadir::core
