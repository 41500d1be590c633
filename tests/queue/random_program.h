#pragma once

#include "queue/lane.h"

namespace nadir::backend::fake {

/// A seeded program for several queues, each fed by its own thread, with an oracle: every command checks that
/// all that it depends on has run, and every waiter that what it waited for has. A step depends only on
/// earlier ones, so the program cannot deadlock, but a wait is often enqueued before its signal.
class RandomProgram {
public:
    RandomProgram(FakeDevice &device, unsigned seed, size_t length);

    /// With `mayLose`, one failure is expected, and queues may be lost.
    void run(bool mayLose);

private:
    struct Step {
        enum class Kind : uint8_t {
            Work,
            /// Runs the queue's recorded list.
            Replay,
            /// Resets `reset`, which is signalled from the start and signalled again by a later step.
            Recycle,
            /// Resets `reset`, which it waits for, and which nobody else uses.
            Consume,
        };
        Kind kind = Kind::Work;
        size_t queue = 0;
        std::shared_ptr<Work> work;
        std::vector<const Step *> producers;
        /// An event that the host signals, or null.
        EventRef gate;
        EventRef signal;
        EventRef reset;
        /// Its signal is reset at some time, so only the step that is meant to may wait for it.
        bool isPrivate = false;
        /// It is not enqueued before this step has been.
        const Step *after = nullptr;
        /// The last earlier step of its queue that has work.
        const Step *previous = nullptr;

        std::atomic<bool> hasRun{false};
        std::atomic<bool> wasOffered{false};
        std::atomic<bool> wasRefused{false};
    };

    struct Feeder {
        Feeder(FakeDevice &device, const Traits &traits) : lane(device, traits), traits(traits) {}

        Lane lane;
        Traits traits;
        std::shared_ptr<CompiledList> list = std::make_shared<CompiledList>();
        /// What the list's commands write, what they should have written, and what they have.
        std::vector<size_t> labels;
        std::vector<size_t> expected;
        std::vector<size_t> written;
        const Step *lastWork = nullptr;
    };

    Step &addStep(Step::Kind kind, size_t queue);
    void addRandomSteps();
    Operation makeLabelled(Feeder &feeder, size_t label, std::mt19937 &random);

    void feed(size_t queue, unsigned seed);
    void replay(Feeder &feeder, std::mt19937 &random);
    void enqueue(Feeder &feeder, std::vector<Step *> &steps);
    /// Returns false if the queue is lost and has not taken the run.
    bool offer(Feeder &feeder, const CommandRun &run) const;
    void awaitQueue(const Feeder &feeder, os::Deadline deadline) const;
    void awaitSignal(const Step &step, os::Deadline deadline) const;
    void checkQuiet(const Feeder &feeder) const;
    void checkEnd() const;

    std::mt19937 random_;
    bool mayLose_ = false;
    std::deque<Step> steps_;
    std::deque<Feeder> feeders_;
};

} // namespace nadir::backend::fake
