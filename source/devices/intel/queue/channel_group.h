#pragma once

#include "backend/queue.h"
#include "devices/intel/gpu.h"

namespace nadir::intel {

/// The channels that one queue submits to: a single engine, or a compute engine of each tile. Tiles each take
/// a share of a launch, and meet at a barrier after it. A fence holds a step of each channel.
class ChannelGroup {
public:
    /// `channels` are in the order of their tiles.
    ChannelGroup(Gpu &gpu, std::vector<Channel *> channels);

    Gpu &gpu() const { return gpu_; }
    std::span<Channel *const> channels() const { return channels_; }
    Channel &first() const { return *channels_.front(); }

    // Any thread may call these.

    bool hasReached(const backend::FenceValue &fence) const noexcept;
    /// Waits for a fence that has been submitted. Throws DEVICE_LOST if it will never be reached.
    void wait(const backend::FenceValue &fence) const;
    /// Throws as wait() does, without waiting.
    void poll(const backend::FenceValue &fence) const;
    /// Waits for all that anybody has written to these channels.
    void drain() const;
    void park() const noexcept;
    void prepare(const backend::Launch &launch) const;

    /// Where the tiles say which barrier they have reached.
    class TileBarrier {
    public:
        /// It does nothing for a single tile.
        explicit TileBarrier(const ChannelGroup &group);
        /// Each tile waits until the others have arrived too.
        void emit();
        /// The same, and the count goes back to where it started, so that the commands can run again.
        void emitLast();

    private:
        void emit(uint32_t next);

        std::vector<Channel *> channels_;
        /// A count for each tile, a cache line apart.
        std::shared_ptr<backend::Block> arrivals_;
        uint32_t count_ = 0;
    };

    /// The right to write commands. It locks the channels when it first needs them, until submit(). A group
    /// has one at a time.
    class Writer {
    public:
        explicit Writer(ChannelGroup &group) : group_(group) {}

        /// For one launch, one piece of a transfer, or a few small commands. If there is no room, roomAt() is
        /// the fence to wait for.
        bool makeRoom();
        const backend::FenceValue &roomAt() const { return roomAt_; }

        /// The caller has made room.
        void launch(const backend::Launch &launch, LaunchResources *resources);
        /// Holds the other tiles until the first has come this far. The caller has made room.
        void joinTiles() { group_.barrier_.emit(); }
        /// Goes on from `piece`, which it counts up. Returns false if the room runs out.
        bool transfer(const Transfer &transfer, uint64_t &piece);

        /// Returns the fence behind everything that the group has written.
        const backend::FenceValue &endStep();
        /// The same, and the engines may then run it.
        const backend::FenceValue &submit();

    private:
        ChannelGroup &group_;
        std::array<std::unique_lock<std::mutex>, Hardware::mostTiles> locks_;
        backend::FenceValue roomAt_;
        bool hasWritten_ = false;
    };

    /// Submits a transfer, and waits for room if need be.
    backend::FenceValue start(const Transfer &transfer);

private:
    Gpu &gpu_;
    const std::vector<Channel *> channels_;
    TileBarrier barrier_;
    backend::FenceValue written_;
};

} // namespace nadir::intel
