#pragma once

#include "devices/intel/queue/channel_group.h"

namespace nadir::intel {

/// Launches and markers, encoded once into a second-level batch buffer for each channel of a group.
class LaunchBundle final : public backend::Bundle {
public:
    /// A bundle sets the engine's whole state, and so does what follows it, so fewer are not worth one.
    static constexpr size_t leastCommands = 16;

    static bool canHold(const backend::Operation &operation);
    /// How many of the commands make up the load of one batch. A bundle is to be given no more.
    static size_t countWithinLoad(const ChannelGroup &group, std::span<const backend::Command> commands);

    /// Encodes as many of the commands as fit, and at least one. The caller's Writer has made room.
    LaunchBundle(const ChannelGroup &group, std::span<const backend::Command> commands);

    size_t size() const override { return entries_.size(); }

    /// Gives a launch other arguments, counts or offsets in place. Returns false for any other change.
    bool update(size_t index, const backend::Operation &operation);

    /// Has the rings call it. The caller's Writer has made room.
    void call() const;

private:
    struct Entry {
        /// Null for a marker.
        std::shared_ptr<const backend::Program> program;
        uint32_t kernel = 0;
        backend::Extent groupSize{};
        uint32_t load = 0;
        std::array<Dispatcher::Site, Hardware::mostTiles> sites{};
    };

    bool hasRoom() const;
    Dispatcher::Share shareOf(size_t tile) const {
        return {static_cast<uint32_t>(tile), static_cast<uint32_t>(channels_.size())};
    }

    const std::vector<Channel *> channels_;
    ChannelGroup::TileBarrier barrier_;
    std::vector<Channel::SubBatch> subBatches_;
    std::vector<Entry> entries_;
    /// See Channel::loadOf().
    uint32_t load_ = 0;
};

} // namespace nadir::intel
