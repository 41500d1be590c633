#pragma once

#include "backend/queue.h"

#include <map>

namespace nadir::backend {

/// One queue's bundles of one compiled list. Making a bundle costs more than encoding its commands does, and
/// many lists run once, so commands are bundled when they come for the second time.
///
/// The queue calls find() while it encodes. The list's owner calls the others, while no queue has the list.
class BundleCache {
public:
    /// How the next commands are to be encoded.
    struct Choice {
        size_t count;
        /// Null if they are to be encoded one by one.
        const Bundle *bundle = nullptr;
    };

    /// `commands` start at `index` of the list, have no events, and are not empty.
    Choice find(Encoder &encoder, const HardwareQueue::Tuning &tuning, size_t index,
                std::span<const Command> commands);

    /// The command at `index` has a new operation.
    void markChanged(size_t index);
    void clear() noexcept { ranges_.clear(); }

private:
    struct Range {
        size_t count;
        /// Null where too few commands in a row can be bundled.
        std::unique_ptr<Bundle> bundle;
        /// The offsets of the commands that the bundle has an old form of.
        std::vector<size_t> changed;
    };
    /// By the index of their first command, descending, so that lower_bound() finds a command's range.
    using Ranges = std::map<size_t, Range, std::greater<>>;

    Ranges::iterator rangeAround(size_t index);
    Choice create(Encoder &encoder, const HardwareQueue::Tuning &tuning, size_t index,
                  std::span<const Command> commands);

    Ranges ranges_;
    /// The commands before this index have been here before.
    size_t seenEnd_ = 0;
};

} // namespace nadir::backend
