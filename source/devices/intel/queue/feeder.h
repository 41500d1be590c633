#pragma once

#include "devices/intel/gpu.h"

namespace nadir::intel {

/// Feeds one engine, or a compute engine of each tile as if they were one: each takes a share of a launch,
/// and they wait for each other after it.
class Feeder {
public:
    static constexpr size_t mostTiles = Hardware::mostTiles;
    /// A step of each engine.
    using Point = std::array<uint64_t, mostTiles>;

    /// `channels` are in the order of their tiles.
    Feeder(Gpu &gpu, std::vector<Channel *> channels);

    Gpu &gpu() const { return gpu_; }
    Channel &first() const { return *channels_.front(); }

    // Any thread may call these.

    bool hasReached(const Point &point) const;
    /// Waits for a point that has been sent. It returns sooner if that was the last one sent at its time.
    /// Throws DEVICE_LOST.
    void await(const Point &point, bool endsBatch) const;
    /// Waits for all that anybody has written to these engines.
    void drain() const;
    void park() const noexcept;

    void prepare(const backend::Launch &launch) const;

    /// Launches, encoded once for this feeder.
    struct Replay {
        /// How many commands it stands for.
        size_t commands = 0;
        std::vector<Channel::Tape> tapes;
        std::shared_ptr<backend::Block> arrivals;
    };
    static constexpr size_t mostReplayed = 2048;

    /// The right to write commands. There is one at a time for each feeder, and it ends with send().
    class Session {
    public:
        explicit Session(Feeder &feeder) : feeder_(feeder) {}

        /// For one launch or piece. If there is none, roomAt() is the point to wait for.
        bool makeRoom();
        const Point &roomAt() const { return roomAt_; }

        void launch(const backend::Launch &launch, LaunchResources *resources);
        /// Goes on from `piece`, which it counts up. Returns false if the room runs out.
        bool transfer(const Transfer &transfer, uint64_t &piece);
        void stamp(void *to) { feeder_.first().stamp(to); }

        /// Encodes as many of these launches and markers as fit, and at least one. Both need room.
        Replay record(std::span<const backend::Command> commands);
        void play(const Replay &replay);

        /// Where everything that this feeder has written is finished.
        const Point &mark();
        const Point &send();

    private:
        void share(const backend::Launch &launch, LaunchResources *resources);
        /// Each tile says that it is at `now`, and waits while another is still at `before`.
        void meet(const backend::Block &arrivals, uint32_t before, uint32_t now);

        Feeder &feeder_;
        std::array<std::unique_lock<std::mutex>, mostTiles> locks_;
        Point roomAt_{};
        bool wrote_ = false;
    };

    /// Sends a transfer, and waits for room if need be.
    Point start(const Transfer &transfer);

private:
    /// Null for a single tile.
    std::shared_ptr<backend::Block> createArrivals() const;

    Gpu &gpu_;
    const std::vector<Channel *> channels_;
    /// How many launches each tile has ended, a cache line apart.
    std::shared_ptr<backend::Block> arrivals_;
    uint32_t launches_ = 0;
    Point written_{};
};

} // namespace nadir::intel
