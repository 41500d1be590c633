#pragma once

#include "backend/command.h"
#include "backend/memory.h"

#include <unordered_map>

namespace nadir::intel {

/// Where an engine finds the times of events, so that a query of them need not wait for the host.
///
/// The host signals an event, and gives it its times, only when it retires the command. Until then they lie
/// in the block to which the engine has written them. That block serves later queries of the same queue.
class EventTimes {
public:
    /// The command's completion keeps it alive, so it expires just before the event is signalled.
    struct Signal {
        /// The engine's clock at the start and at the end. Null if the host will change the times.
        std::shared_ptr<backend::Block> ticks;
    };

    /// The queue has encoded a command that signals the event, or one that resets it.
    void add(const backend::EventState &event, const std::shared_ptr<Signal> &signal);
    void reset(const backend::EventState &event);
    /// The queue waits for another one, which may signal any event anew.
    void distrustAll() { ++round_; }

    struct Source {
        /// Null if the event has been signalled, and `times` are its times.
        std::shared_ptr<backend::Block> ticks;
        ze_kernel_timestamp_result_t times{};
    };
    /// What the event will hold when the engine comes to the next command. Empty if that is not certain.
    std::optional<Source> find(backend::EventState &event) const;

private:
    struct Entry {
        std::weak_ptr<Signal> signal;
        uint64_t round = 0;
    };

    std::unordered_map<const backend::EventState *, Entry> entries_;
    /// Entries of earlier rounds are not used.
    uint64_t round_ = 1;
    size_t sizeToSweepAt_ = 64;
};

} // namespace nadir::intel
