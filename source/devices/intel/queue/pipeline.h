#pragma once

#include "common/sync/event_state.h"
#include "common/sync/timeline.h"
#include "devices/intel/queue/replays.h"

#include <deque>

namespace nadir::intel {

/// A queue's commands on their way: first in a backlog, then as steps on the GPU, and last retired, which
/// signals their events.
///
/// The thread that submits writes what it can at once, and one that waits retires what it sees finished. The
/// queue's own thread does the rest: it writes what had no room, runs the commands that need the host,
/// retires steps that somebody may be waiting for, and lets idle engines rest.
class Pipeline final : public backend::Signaller, public std::enable_shared_from_this<Pipeline> {
public:
    Pipeline(Gpu &gpu, std::vector<Channel *> channels) : feeder_(gpu, std::move(channels)) {}

    const Feeder &feeder() const { return feeder_; }

    /// The body of the queue's thread. It returns after close(), or when the queue is lost.
    void serve(const std::function<void()> &reportLoss) noexcept;
    void close() noexcept;

    // As backend::Queue has them.
    void noteHeldBack(uint64_t count) noexcept;
    void submit(backend::CommandRun run);
    bool wait(uint64_t count, os::Deadline deadline);
    void markLost() noexcept;

    void approach(uint64_t count, os::Deadline deadline) override;
    void hurry(uint64_t count) noexcept override;

private:
    /// What the last command of a step has needed while it ran.
    struct Needs {
        std::unique_ptr<LaunchResources> resources;
        /// The ticks at its start and at its end.
        std::shared_ptr<backend::Block> times;
    };
    /// Commands that finish together. Only the last may have anything left to do then.
    struct Step {
        backend::CommandRun run;
        Feeder::Point point;
        Needs needs;
        bool endsBatch = false;
        /// Whether it has anything left to do.
        bool hasEnding = false;
    };

    // The caller holds the mutex.
    void feed(size_t mostCommands);
    /// Returns how many commands it has written.
    size_t replay(Feeder::Session &session, const backend::CommandRun &run);
    bool write(Feeder::Session &session, const backend::Command &command);
    void addStep(backend::CommandRun run, const Feeder::Point &point, bool hasEnding);
    bool isUrgent() const { return retired_ < urgentUntil_ || !backlog_.empty(); }
    void runFrontOnHost(std::unique_lock<std::mutex> &lock);
    bool nap(std::unique_lock<std::mutex> &lock, os::Deadline deadline);
    bool rest(std::unique_lock<std::mutex> &lock);

    bool serveOnce();
    void wake() noexcept;
    void urge(uint64_t count) noexcept;
    /// The caller holds `retiring_`.
    void retire();
    void finish(const Step &step) const;
    void abandon() noexcept;

    Feeder feeder_;
    std::mutex mutex_;
    std::deque<backend::CommandRun> backlog_;
    std::deque<Step> steps_;
    Replays replays_;
    size_t stepsWithResources_ = 0;
    /// How many commands have become steps.
    uint64_t stepped_ = 0;
    uint64_t submitted_ = 0;
    std::atomic<uint64_t> expected_{0};

    /// Of the backlog's first command: what it has got so far, and what it waits for.
    Needs needs_;
    uint64_t piece_ = 0;
    std::optional<Feeder::Point> roomAt_;
    bool forHost_ = false;

    bool closed_ = false;
    /// It is to be lost once it has run what it has.
    bool doomed_ = false;
    bool lost_ = false;
    /// The thread sleeps with no alarm.
    std::atomic<bool> asleep_{false};
    std::atomic<bool> news_{false};
    backend::Notifier doorbell_;

    std::mutex retiring_;
    std::atomic<uint64_t> retired_{0};
    /// Somebody must see promptly that so many commands have finished.
    std::atomic<uint64_t> urgentUntil_{0};
    backend::Timeline finished_;
};

} // namespace nadir::intel
