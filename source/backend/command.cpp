#include "backend/command.h"

#include <algorithm>
#include <cstring>

namespace nadir::backend {
namespace {

/// A command lies within one allocation, so its first bytes say which.
struct Names {
    bool operator()(const Copy &copy) const { return holds(copy.to) || holds(copy.from); }
    bool operator()(const CopyRegion &copy) const { return holds(copy.to) || holds(copy.from); }
    bool operator()(const Fill &fill) const { return holds(fill.to); }
    bool operator()(const WriteTimestamp &write) const { return holds(write.to); }
    bool operator()(const HostCall &call) const { return holds(call.data); }
    bool operator()(const CopyEventTimes &copy) const {
        return std::ranges::any_of(copy.entries, [&](const auto &entry) { return holds(entry.to); });
    }
    bool operator()(const Launch &launch) const {
        if (holds(launch.indirect.groups) || holds(launch.indirect.launches))
            return true;
        // Every word, as structures hold pointers too.
        const void *word = nullptr;
        for (size_t at = 0; at + sizeof word <= launch.arguments.size(); at += sizeof word) {
            std::memcpy(&word, &launch.arguments[at], sizeof word);
            if (holds(word))
                return true;
        }
        return false;
    }
    bool operator()(const Marker &) const { return false; }
    bool operator()(const Measure &) const { return false; }
    bool operator()(const EndSpan &) const { return false; }
    bool operator()(const ResetEvent &) const { return false; }

    bool holds(const void *address) const {
        return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory.data()) <
               memory.size();
    }

    std::span<const std::byte> memory;
};

} // namespace

bool Command::names(std::span<const std::byte> memory) const {
    return std::visit(Names{memory}, operation);
}

} // namespace nadir::backend
