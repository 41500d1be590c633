// What a back end's queue can count on, and what happens when it fails. The host's queue never does.

#include "common/queue/stream.h"
#include "common/sync/timeline.h"
#include "expect_error.h"

#include <thread>

namespace nadir::backend {
namespace {

/// Counts what it is given, and finishes nothing.
struct ScriptedQueue final : Queue {
    void start(std::function<void()> report) override { reportLoss = std::move(report); }
    void prepare(std::span<const Command>) override {
        if (preparesLeft-- == 0)
            fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "no room");
    }
    void submit(CommandRun run) override {
        if (broken)
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "the device hung");
        submitted += run.count;
    }
    bool wait(uint64_t count, os::Deadline deadline) override { return finished.wait(count, deadline); }
    void markLost() noexcept override { finished.markLost(); }

    int preparesLeft = -1;
    bool broken = false;
    size_t submitted = 0;
    Timeline finished;
    std::function<void()> reportLoss;
};

EventRef makeEvent() {
    return std::make_shared<EventState>(false);
}

struct Lane {
    Stream::Ticket enqueue(std::vector<EventRef> waits = {}, EventRef signal = nullptr) const {
        const auto run = CommandRun::of({Marker{}, std::move(waits), std::move(signal)});
        return stream->enqueue({&run, 1});
    }

    ScriptedQueue *queue = new ScriptedQueue;
    std::shared_ptr<Stream> stream = std::make_shared<Stream>(std::unique_ptr<Queue>(queue));
};

TEST(Stream, SubmitsReadyWorkAtOnceAndTheRestOnItsSignal) {
    const Lane lane;
    const EventRef gate = makeEvent();
    lane.enqueue();
    lane.enqueue({gate});
    lane.enqueue();
    EXPECT_EQ(lane.queue->submitted, 1);
    gate->signal();
    EXPECT_EQ(lane.queue->submitted, 3);
}

TEST(Stream, LeavesItsQueueToOrderWhatThatWillSignal) {
    const Lane lane;
    const Lane other;
    const EventRef link = makeEvent();
    lane.enqueue({}, link);
    lane.enqueue({link});
    other.enqueue({link});
    EXPECT_EQ(lane.queue->submitted, 2);
    EXPECT_EQ(other.queue->submitted, 0);
    link->signal();
    link->reset();
    lane.enqueue({link});
    EXPECT_EQ(lane.queue->submitted, 2);
}

TEST(Stream, LosesWhatIsHeldBackWhenItsQueueReportsAFailure) {
    const Lane lane;
    const EventRef end = makeEvent();
    lane.enqueue({makeEvent()}, end);
    lane.queue->reportLoss();
    EXPECT_ERROR(end->wait(os::never), DEVICE_LOST, "failed");
}

TEST(Stream, PreparesALongListOnceAndStillKeepsItInOrder) {
    const Lane lane;
    const auto commands = std::make_shared<const std::vector<Command>>(100);
    const CommandRun run{{commands, commands->data()}, commands->size()};
    const EventRef gate = makeEvent();
    lane.queue->preparesLeft = 2;
    lane.stream->enqueue({&run, 1});
    lane.enqueue({gate});
    EXPECT_EQ(lane.stream->enqueue({&run, 1}), 201);
    EXPECT_EQ(lane.queue->submitted, 100);
    gate->signal();
    EXPECT_EQ(lane.queue->submitted, 201);
}

TEST(Stream, TakesAllRunsOrNone) {
    const Lane lane;
    const std::vector runs(2, CommandRun::of(Command{}));
    lane.queue->preparesLeft = 1;
    EXPECT_ERROR(lane.stream->enqueue(runs), OUT_OF_DEVICE_MEMORY, "no room");
    EXPECT_EQ(lane.enqueue(), 1);
    EXPECT_EQ(lane.queue->submitted, 1);
}

TEST(Stream, PassesALossOnToEveryWaiter) {
    const Lane failing;
    const Lane dependent;
    const EventRef gate = makeEvent();
    const EventRef link = makeEvent();
    const EventRef end = makeEvent();
    failing.enqueue({gate}, link);
    const auto ticket = dependent.enqueue({link}, end);
    const std::jthread waiter(
        [&] { EXPECT_ERROR(dependent.stream->wait(ticket, os::never), DEVICE_LOST, "failed"); });
    failing.queue->broken = true;
    gate->signal();
    EXPECT_ERROR(end->wait(os::never), DEVICE_LOST, "failed");
    EXPECT_ERROR(failing.enqueue(), DEVICE_LOST, "no more work");
}

TEST(Stream, DiscardsWhatIsStillHeldBackWhenClosed) {
    const Lane lane;
    const EventRef gate = makeEvent();
    lane.enqueue({gate});
    EXPECT_EQ(lane.stream->close(), 1);
    gate->signal();
    EXPECT_EQ(lane.queue->submitted, 0);
    EXPECT_ERROR(lane.stream->wait(1, os::never), DEVICE_LOST, "will not finish");
}

} // namespace
} // namespace nadir::backend
