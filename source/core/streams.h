#pragma once

#include "common/queue/stream.h"

#include <level_zero/ze_api.h>

#include <unordered_map>

namespace nadir::core {

class Device;

/// Some streams' work, each up to a serial. A stream that has failed or gone has none left.
class Work {
public:
    struct Point {
        std::weak_ptr<backend::Stream> stream;
        backend::Serial serial;

        /// Does not block.
        bool isReached() const;
    };

    void add(const std::shared_ptr<backend::Stream> &stream, backend::Serial serial);
    const std::vector<Point> &points() const { return points_; }

    /// Whether some of it waits for an event on the host.
    bool isHeldBack() const;
    /// Waits for all of it. Throws if a stream is lost.
    void finish() const;
    /// The same, but a lost stream counts as finished.
    void finishOrLose() const;
    /// Waits for all but what is held back by an event that none of it signals. A host function does not
    /// wait for its own queue: all before it has finished, and the rest cannot start.
    void finishRunnable() const;

private:
    std::vector<Point> points_;
};

/// A driver's open streams. Any thread may use it.
class Streams {
public:
    struct Owner {
        ze_context_handle_t context;
        const Device *device;
    };

    void add(std::shared_ptr<backend::Stream> stream, Owner owner);
    void remove(const std::shared_ptr<backend::Stream> &stream) noexcept;

    /// All that the wanted streams have been given so far.
    template <class Wanted>
    Work workOf(Wanted wanted) {
        Work work;
        const std::lock_guard lock(mutex_);
        for (const auto &[stream, owner] : owners_)
            if (wanted(owner))
                work.add(stream, stream->end());
        return work;
    }

    /// The work that can use an allocation.
    struct Users {
        /// It points into the allocation.
        Work named;
        /// It may follow a pointer there.
        Work indirect;
    };
    Users usersOf(backend::ResourceId id, ze_context_handle_t context);
    /// Waits for the commands that can run and name memory outside all allocations.
    void finishUsersOfPlainMemory() noexcept;
    /// The allocation has been freed.
    void forget(backend::ResourceId id) noexcept;

private:
    std::mutex mutex_;
    std::unordered_map<std::shared_ptr<backend::Stream>, Owner> owners_;
};

} // namespace nadir::core
