// Particular ways of losing a queue. random_test.cpp loses one at every step.

#include "queue/lane.h"

namespace nadir::backend::fake {
namespace {

using Loss = OnFakeDevice;

TEST_F(Loss, IsNoticedWhileAllWorkIsHeldBack) {
    const Lane lane(device);
    const EventRef end = makeEvent();
    lane.trap(Hook::CheckHealth, loseDevice);
    lane.waitFor(makeEvent(), end);
    EXPECT_ERROR(end->wait(os::never), DEVICE_LOST, "failed");
}

TEST_F(Loss, IsNoticedByACallerThatOnlyPolls) {
    const Lane lane(device);
    lane.pause();
    lane.trap(Hook::Wait, loseDevice);
    lane.add();
    EXPECT_ERROR(await([&] { return lane.stream->wait(1, {}); }), DEVICE_LOST, "failed");
}

TEST_F(Loss, IsPassedOnToEveryWaiter) {
    const Lane failing(device);
    const Lane dependent(device);
    const EventRef gate = makeEvent();
    const EventRef link = makeEvent();
    const EventRef end = makeEvent();
    failing.waitFor(gate, link);
    dependent.waitFor(link, end);
    const std::jthread waiter([&] { EXPECT_ERROR(dependent.finish(), DEVICE_LOST, "failed"); });
    failing.trap(Hook::Encode, loseDevice);
    gate->signal();
    EXPECT_ERROR(end->wait(os::never), DEVICE_LOST, "failed");
    EXPECT_ERROR(failing.add(), DEVICE_LOST, "no more work");
}

TEST_F(Loss, WakesNobodyBeforeTheDeviceIsDrained) {
    const Lane lane(device);
    const EventRef finished = makeEvent();
    const EventRef lost = makeEvent();
    lane.pause();
    lane.signal(finished);
    lane.trap(Hook::Encode, faultKernel);
    EXPECT_THROW(lane.signal(lost), KernelFailure);
    EXPECT_FALSE(lost->wait(soon()));
    EXPECT_FALSE(lane.stream->wait(2, soon()));
    lane.resume();
    EXPECT_ERROR(lost->wait(os::never), DEVICE_LOST, "the kernel has faulted");
    EXPECT_TRUE(finished->isSignalled());
}

TEST_F(Loss, SparesFinishedWorkWhoseProducerIsStillRetiring) {
    const Lane producer(device);
    const Lane consumer(device);
    const EventRef earlier = makeEvent();
    const EventRef link = makeEvent();
    const EventRef end = makeEvent();
    Turnstile retiring;
    earlier->listen([&](bool) { retiring.block(); });
    producer.signal(earlier);
    retiring.awaitBlocked();
    producer.signal(link);
    consumer.waitFor(link, end);
    consumer.trap(Hook::Encode, faultKernel);
    EXPECT_THROW(consumer.add(), KernelFailure);
    await([&] { return consumer.ring.isDrained.load(); });
    std::this_thread::sleep_until(soon());
    retiring.open();
    EXPECT_NO_THROW(end->wait(os::never));
}

TEST_F(Loss, DoesNotLetAWaitPassOnTheSignalThatALostResetWasToClear) {
    // The reset is in the engine, or else in the stream because the engine has refused it.
    for (const bool isRefused : {false, true}) {
        const Lane failing(device);
        const Lane dependent(device);
        const EventRef link = makeEvent();
        link->signal();
        const auto list = std::make_shared<CompiledList>();
        list->append({ResetEvent{link}});
        std::array runs{CommandRun::of(list, 0, 1), CommandRun::of({Marker{}, {}, link})};
        Turnstile running;
        Turnstile draining;
        failing.trap(Hook::Drain, [&] { draining.block(); });
        failing.add(makeWork(
            [&] {
                running.block();
                faultKernel();
            },
            Executor::QueueThread));
        if (!isRefused)
            failing.stream->enqueue(runs);
        running.open();
        draining.awaitBlocked();
        if (isRefused) {
            EXPECT_ERROR(failing.stream->enqueue(runs), DEVICE_LOST, "no more work");
        }
        dependent.waitFor(link);
        draining.open();
        EXPECT_ERROR(dependent.finish(), DEVICE_LOST, "failed");
        EXPECT_EQ(dependent.calls(Hook::Encode), 0);
        EXPECT_ERROR(failing.finish(), DEVICE_LOST, "faulted");
    }
}

TEST_F(Loss, OfAnEventIsClearedOnlyByAResetThatIsEnqueuedAfterIt) {
    const Lane resetter(device);
    const Lane failing(device, {.hasHardware = false});
    const EventRef link = makeEvent();
    resetter.pause();
    resetter.add(ResetEvent{link});
    failing.add(makeWork(faultKernel), {}, link);
    EXPECT_ERROR(link->wait(os::never), DEVICE_LOST, "faulted");
    resetter.resume();
    resetter.finish();
    EXPECT_TRUE(link->isOver());
    resetter.add(ResetEvent{link});
    resetter.finish();
    EXPECT_FALSE(link->isOver());
}

TEST_F(Loss, ReachesAQueuesEventsBeforeItsWaiters) {
    const Lane lane(device, {.hasHardware = false});
    const EventRef gate = makeEvent();
    const EventRef first = makeEvent();
    const EventRef second = makeEvent();
    first->listen([](bool) { std::this_thread::sleep_until(soon()); });
    lane.add(makeWork(faultKernel), {gate}, first);
    lane.signal(second);
    gate->signal();
    // Not even a poll may say "not ready" once one of the events is lost.
    EXPECT_ERROR(first->wait(os::never), DEVICE_LOST, "faulted");
    EXPECT_ERROR(lane.stream->wait(2, {}), DEVICE_LOST, "faulted");
    EXPECT_TRUE(second->isOver());
}

// Core warns of commands that close() discards, which would mislead after a failure.
TEST_F(Loss, LeavesNothingForCloseToReport) {
    const Lane failing(device, {.hasHardware = false});
    const Lane dependent(device);
    const EventRef gate = makeEvent();
    const EventRef link = makeEvent();
    Turnstile telling;
    link->listen([&](bool) { telling.block(); });
    failing.add(makeWork(faultKernel), {gate}, link);
    failing.waitFor(makeEvent());
    dependent.waitFor(link);
    gate->signal();
    // The application sees the event's loss before the dependent stream has been told.
    EXPECT_ERROR(link->wait(os::never), DEVICE_LOST, "faulted");
    EXPECT_EQ(dependent.stream->close(), 0);
    telling.open();
    EXPECT_EQ(failing.stream->close(), 0);
}

} // namespace
} // namespace nadir::backend::fake
