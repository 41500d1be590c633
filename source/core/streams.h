#pragma once

#include "common/queue/stream.h"

#include <unordered_map>

namespace nadir::core {

class Device;

/// The work that some streams had been given at one moment. A stream that has failed or gone has none left.
class Backlog {
public:
    void add(const std::shared_ptr<backend::Stream> &stream);

    bool isDone() const;
    /// Waits for all of it. Throws if a stream is lost.
    void finish() const;
    /// Waits for all but what is held back by an event that none of it signals.
    void finishRunnable() const;
    /// The same, and also for the commands that name `memory`, whatever they wait for.
    void finishUsesOf(std::span<const std::byte> memory) const;

private:
    struct Entry {
        std::weak_ptr<backend::Stream> stream;
        backend::Stream::Ticket end;
    };
    std::vector<Entry> entries_;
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

    template <class Wanted>
    Backlog backlog(Wanted wanted) {
        Backlog backlog;
        const std::lock_guard lock(mutex_);
        for (const auto &[stream, owner] : owners_)
            if (wanted(owner))
                backlog.add(stream);
        return backlog;
    }

private:
    std::mutex mutex_;
    std::unordered_map<std::shared_ptr<backend::Stream>, Owner> owners_;
};

} // namespace nadir::core
