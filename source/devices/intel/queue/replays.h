#pragma once

#include "devices/intel/queue/feeder.h"

#include <unordered_map>

namespace nadir::intel {

/// Keeps the encoded form of long stretches of launches that a queue runs again, for as long as their list
/// lives. Many lists run once, so a stretch is recorded when it comes the second time.
class Replays {
public:
    /// The replay of the first commands of `run`, or null. The session must have made room.
    const Feeder::Replay *find(Feeder::Session &session, const backend::CommandRun &run);
    /// Whether find() could have one.
    bool suits(const backend::CommandRun &run) const;
    /// Frees those of lists that are gone.
    void sweep() noexcept;

private:
    struct Entry {
        std::weak_ptr<const backend::Command> first;
        std::optional<Feeder::Replay> replay;
    };
    std::unordered_map<const backend::Command *, Entry> entries_;
    size_t sweepAt_ = 0;
};

} // namespace nadir::intel
