// How the engine encodes, fences and retires the commands that a stream gives it.

#include "queue/lane.h"

#include <future>

namespace nadir::backend::fake {
namespace {

using Engines = OnFakeDevice;

TEST_F(Engines, RetireWorkThatNobodyWaitsFor) {
    const Lane lane(device);
    const EventRef event = makeEvent();
    lane.signal(event);
    await([&] { return event->isSignalled(); });
    // By now the queue's thread sleeps without a time-out.
    std::this_thread::sleep_until(soon());
    const auto list = makeList(1);
    lane.enqueue(list);
    await([&] { return list.use_count() == 1; });
}

TEST_F(Engines, FenceAListWithoutEventsOnce) {
    const Lane lane(device);
    lane.enqueue(makeList(100));
    lane.finish();
    EXPECT_EQ(lane.calls(Hook::EncodeFence), 1);
}

TEST_F(Engines, SleepWhileTheRingIsFull) {
    const Lane lane(device, {.ringSize = 2});
    int runs = 0;
    lane.pause();
    lane.enqueue(makeList(20, [&] { ++runs; }));
    EXPECT_FALSE(lane.stream->wait(20, soon()));
    EXPECT_LT(lane.calls(Hook::Encode), 10);
    lane.resume();
    lane.finish();
    EXPECT_EQ(runs, 20);
}

TEST_F(Engines, SleepWhileTheDeviceRefusesAWait) {
    const Lane producer(device);
    const Lane consumer(device, {.refusesWaits = true});
    const EventRef link = makeEvent();
    producer.pause();
    producer.signal(link);
    consumer.waitFor(link);
    EXPECT_FALSE(consumer.stream->wait(1, soon()));
    EXPECT_LT(consumer.calls(Hook::EncodeWait), 10);
    producer.resume();
    consumer.finish();
}

TEST_F(Engines, LeaveTheRestOfALongListToTheirThread) {
    Traits traits;
    traits.tuning.mostInlineCommands = 4;
    const Lane lane(device, traits);
    std::thread::id fifthEncoder;
    device.trapAny(Hook::Encode, 4, [&] { fifthEncoder = std::this_thread::get_id(); });
    lane.enqueue(makeList(20));
    lane.finish();
    EXPECT_NE(fifthEncoder, std::this_thread::get_id());
}

TEST_F(Engines, EndATimedWaitWhileAnEncodeIsBlocked) {
    const Lane lane(device);
    const EventRef event = makeEvent();
    lane.pause();
    lane.signal(event);
    lane.add();
    Turnstile encoding;
    lane.trap(Hook::Encode, [&] { encoding.block(); });
    const std::jthread submitter([&] { lane.add(); });
    encoding.awaitBlocked();
    EXPECT_FALSE(event->wait(soon()));
    EXPECT_FALSE(lane.stream->wait(2, soon()));
    EXPECT_FALSE(lane.stream->wait(3, soon()));
    lane.resume();
    while (!event->wait(soon())) {
    }
    encoding.open();
}

TEST_F(Engines, RunNoHostCommandInATimedWait) {
    const Lane lane(device);
    const auto caller = std::this_thread::get_id();
    for (int round = 0; round < 50; ++round) {
        lane.add();
        const Serial serial =
            lane.add(makeWork([&] { EXPECT_NE(std::this_thread::get_id(), caller); }, Executor::AnyThread));
        while (!lane.stream->wait(serial, soon())) {
        }
    }
}

/// A waiter runs the second command on the host, as the queue's thread is stuck in its wait for the first.
struct HostCommandOfAWaiter : OnFakeDevice {
    /// The queue's thread calls `then` as it goes on, while the host command still runs.
    void start(const std::function<void()> &then) {
        lane.pause();
        lane.trap(Hook::Wait, [this, then] {
            waiting.block();
            then();
        });
        lane.add();
        lane.add(makeWork([this] { running.block(); }, Executor::AnyThread), {}, ran);
        lane.add(makeWork(nullptr, Executor::QueueThread), {}, end);
        waiting.awaitBlocked();
        lane.resume();
        waiter = std::async(std::launch::async, [this] { lane.stream->wait(2, os::never); });
        running.awaitBlocked();
        waiting.open();
    }

    Turnstile waiting;
    Turnstile running;
    const EventRef ran = makeEvent();
    const EventRef end = makeEvent();
    const Lane lane{device, {.tuning = {std::chrono::hours(1), {}, 1000, 3, 1000}}};
    std::future<void> waiter;
};

TEST_F(HostCommandOfAWaiter, HandsTheRestBackToTheQueuesThread) {
    start([] {});
    EXPECT_FALSE(end->wait(soon()));
    running.open();
    end->wait(os::never);
}

TEST_F(HostCommandOfAWaiter, EndsBeforeALossIsReported) {
    start(loseDevice);
    EXPECT_FALSE(end->wait(soon()));
    running.open();
    EXPECT_ERROR(end->wait(os::never), DEVICE_LOST, "failed");
    EXPECT_TRUE(ran->isSignalled());
}

TEST_F(Engines, RunAHostCommandAfterTheQueueThatItWaitsFor) {
    const Lane producer(device);
    const Lane consumer(device);
    const EventRef link = makeEvent();
    producer.pause();
    producer.signal(link);
    consumer.add(makeWork([&] { EXPECT_TRUE(link->isSignalled()); }, Executor::AnyThread), {link});
    EXPECT_FALSE(consumer.stream->wait(1, soon()));
    producer.resume();
    consumer.finish();
}

TEST_F(Engines, GiveEventsTheTimesOfTheirCommands) {
    const Lane lane(device);
    const std::array events{makeEvent(true), makeEvent(true), makeEvent(true)};
    lane.add(makeWork(nullptr, Executor::AnyThread), {}, events[0]);
    lane.signal(events[1]);
    lane.add(EndSpan{events[0]}, {}, events[2]);
    lane.finish();
    const auto spanOf = [&](size_t index) {
        const auto times = events[index]->times().value_or(ze_kernel_timestamp_result_t{}).global;
        return std::array{times.kernelStart, times.kernelEnd};
    };
    EXPECT_THAT(spanOf(0), testing::ElementsAre(30, 40));
    EXPECT_THAT(spanOf(1), testing::ElementsAre(10, 20));
    EXPECT_THAT(spanOf(2), testing::ElementsAre(30, 20));
}

TEST_F(Engines, LetGoOfAListBeforeItsLastEventIsSignalled) {
    const Lane lane(device);
    const auto list = makeList(3);
    const EventRef end = makeEvent();
    list->append({Marker{}, {}, end});
    end->listen([&](bool) { EXPECT_EQ(list.use_count(), 1); });
    lane.pause();
    lane.enqueue(list);
    lane.resume();
    lane.finish();
}

} // namespace
} // namespace nadir::backend::fake
