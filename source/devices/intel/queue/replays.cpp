#include "devices/intel/queue/replays.h"

#include "base/error.h"

namespace nadir::intel {
namespace {

/// A replay sets the engine's whole state, and so does what follows it. That does not pay for fewer commands.
constexpr size_t leastReplayed = 16;

/// Whether it is encoded alike each time, and leaves the host nothing to do.
bool isRepeatable(const backend::Command &command) {
    if (command.signal)
        return false;
    const auto *launch = std::get_if<backend::Launch>(&command.operation);
    if (launch == nullptr)
        return std::holds_alternative<backend::Marker>(command.operation);
    return launch->indirect.groups == nullptr && launch->indirect.launches == nullptr &&
           std::ranges::count(launch->groupCount, 0U) == 0 && !needsResources(*launch);
}

} // namespace

bool Replays::suits(const backend::CommandRun &run) const {
    if (run.count < leastReplayed)
        return false;
    const auto known = entries_.find(run.first.get());
    return (known != entries_.end() && !known->second.first.expired()) ||
           std::ranges::all_of(run.commands().first(leastReplayed), isRepeatable);
}

const Feeder::Replay *Replays::find(Feeder::Session &session, const backend::CommandRun &run) {
    if (entries_.size() >= sweepAt_)
        sweep();
    Entry &entry = entries_[run.first.get()];
    if (entry.first.expired()) {
        entry = {run.first};
        return nullptr;
    }
    if (!entry.replay) {
        const std::span commands = run.commands().first(std::min(run.count, Feeder::mostReplayed));
        try {
            entry.replay =
                session.record({commands.begin(), std::ranges::find_if_not(commands, isRepeatable)});
        } catch (const Error &) {
            return nullptr; // With no memory for it, the commands are encoded as at first.
        }
    }
    return entry.replay->commands <= run.count ? &*entry.replay : nullptr;
}

void Replays::sweep() noexcept {
    std::erase_if(entries_, [](const auto &entry) { return entry.second.first.expired(); });
    sweepAt_ = 2 * entries_.size() + 16;
}

} // namespace nadir::intel
