// Batches, or changes to an address space, that run one after another: an exec queue of xe, or one engine of
// an i915 context.
#pragma once

#include "engines/command_streamer.h"

namespace nadir::emulator {

struct Job {
    Fence after;
    /// Null if the job has no batch.
    std::shared_ptr<const AddressSpace> memory;
    std::uint64_t batch = 0;
    /// What the kernel does once the batch has ended. It may fault as a batch does.
    std::function<void()> finish;
    std::shared_ptr<void> token = std::make_shared<char>();

    /// When its time-out began to run, on the machine's clock and in scripted time.
    struct Start {
        std::int64_t ns, scriptedNs;
    };
    std::optional<Start> timedFrom;

    Fence done() const { return Fence(token); }
};

class Queue : public Worker, public std::enable_shared_from_this<Queue> {
public:
    struct Policy {
        /// How long a batch may run; without end if 0.
        std::int64_t timeoutNs = 0;
        /// As with i915's watchdog: a batch's time includes its wait behind earlier ones, and a batch that
        /// runs out of it is only dropped, and not blamed.
        bool hasWatchdog = false;
        /// Called when a batch is to blame for a reset. Returns whether that bans the queue, as it does
        /// without.
        std::function<bool()> blame;
        /// Negative, 0 or positive: the GuC gives programs three levels.
        int priority = 0;
    };

    /// A queue with no engine takes no batches.
    Queue(Machine &machine, Card &card, const std::shared_ptr<Usage> &client, std::optional<Engine> engine,
          Policy policy);
    Queue(const Queue &) = delete;
    Queue &operator=(const Queue &) = delete;
    ~Queue() override;

    void submit(Job job);
    /// Drops every job and takes no more. Their fences are signalled.
    void ban();
    void setPriority(int priority) { policy_.priority = priority; }
    /// Lets the first job go on, ahead of its turn.
    Progress advance();
    Progress work() override;
    void resetEngines(const Card &card) override;

    const std::optional<Engine> &engine() const { return engine_; }
    bool banned() const { return banned_ || binding_->ended || binding_->wedged; }
    size_t jobCount() const { return jobs_.size(); }
    /// Of the latest job.
    Fence lastFence() const { return jobs_.empty() ? Fence() : jobs_.back().done(); }

private:
    /// Whether a queue of higher priority has a batch for the same engine. One that polls a semaphore counts.
    bool isPreempted() const;
    /// Starts the time-out of each batch that waits for nothing but its turn.
    void armWatchdogs();
    bool isLate(const Job &job) const;
    /// Render and compute never run two address spaces at once, so a client that draws needs this one gone.
    bool isAskedToYield() const;
    std::int64_t preemptionTimeoutNs() const;
    /// Whether a group that cannot be preempted has kept such a client waiting for too long.
    bool hasFailedToYield() const;
    /// Starts that wait over, unless such a group is still in the way.
    void noteYield();
    Progress runBatch(Job &job, const Engine &engine);
    Progress runFirstJob();
    void setRunning(bool running);
    /// Drops the first job, and the context's state with it.
    void abandon(std::string_view reason, bool blamed);

    Machine &machine_;
    Card &card_;
    std::shared_ptr<Binding> binding_;
    std::weak_ptr<Usage> client_;
    std::optional<Engine> engine_;
    Policy policy_;
    std::unique_ptr<CommandStreamer> streamer_;
    std::deque<Job> jobs_;
    std::optional<std::int64_t> runningSinceNs_;
    /// The last point at which the engine could be given up: the tile's count of groups, and the scripted
    /// time.
    std::uint64_t yieldedAtGroup_ = 0;
    std::int64_t yieldedNs_ = 0;
    bool scheduled_ = false;
    bool banned_ = false;
};

} // namespace nadir::emulator
