// When a stream lets commands into the engine, and what it remembers about them.

#include "common/sync/watcher.h"
#include "queue/lane.h"

namespace nadir::backend::fake {
namespace {

using Streams = OnFakeDevice;

TEST_F(Streams, SubmitReadyWorkAtOnceAndTheRestOnItsSignal) {
    const Lane lane(device);
    const EventRef gate = makeEvent();
    lane.add();
    lane.waitFor(gate);
    lane.add();
    EXPECT_EQ(lane.calls(Hook::Encode), 1);
    gate->signal();
    EXPECT_EQ(lane.calls(Hook::Encode), 3);
}

TEST_F(Streams, LeaveTheirQueueToOrderWhatThatWillSignal) {
    const Lane lane(device, {.hasHardware = false});
    const Lane other(device);
    const EventRef link = makeEvent();
    Turnstile running;
    lane.add(makeWork([&] { running.block(); }), {}, link);
    lane.waitFor(link);
    other.waitFor(link);
    EXPECT_EQ(lane.stream->submitted(), 2);
    EXPECT_EQ(other.stream->submitted(), 0);
    running.open();
    lane.finish();
    EXPECT_EQ(other.stream->submitted(), 1);
    link->reset();
    lane.waitFor(link);
    EXPECT_EQ(lane.stream->submitted(), 2);
}

TEST_F(Streams, CanSkipOnlyAWaitThatNothingEarlierCanChange) {
    const Lane lane(device);
    const Lane other(device);
    const EventRef event = makeEvent();
    EXPECT_FALSE(lane.stream->canSkipWaitFor(*event));
    lane.pause();
    const Serial signal = lane.signal(event);
    EXPECT_TRUE(lane.stream->canSkipWaitFor(*event));
    EXPECT_FALSE(other.stream->canSkipWaitFor(*event));
    lane.resume();
    lane.stream->wait(signal, os::never);
    EXPECT_TRUE(other.stream->canSkipWaitFor(*event));

    // What is held back may reset the event.
    const EventRef gate = makeEvent();
    other.waitFor(gate);
    EXPECT_FALSE(other.stream->canSkipWaitFor(*event));
    gate->signal();
    lane.pause();
    lane.add(makeWork());
    lane.add(ResetEvent{event});
    EXPECT_FALSE(other.stream->canSkipWaitFor(*event));
}

TEST_F(Streams, SkipNoWaitWhileAnotherThreadSubmitsWhatWasHeldBack) {
    const Lane lane(device);
    const EventRef event = makeEvent();
    lane.waitFor(event);
    lane.add(makeWork());
    lane.add(ResetEvent{event});
    // The stream is no longer blocked then, but has not come to the reset.
    std::optional<bool> couldSkip;
    lane.trap(Hook::Encode, [&] { couldSkip = lane.stream->canSkipWaitFor(*event); });
    event->signal();
    lane.finish();
    EXPECT_EQ(couldSkip, false);
}

TEST_F(Streams, LeaveAWaitToTheDeviceOnlyWhereItCanWait) {
    const Lane producer(device);
    const Lane able(device);
    const Lane unable(device, {.hasDeviceWaits = false});
    const EventRef link = makeEvent();
    producer.pause();
    producer.signal(link);
    able.waitFor(link);
    unable.waitFor(link);
    EXPECT_EQ(able.calls(Hook::EncodeWait), 1);
    EXPECT_EQ(unable.stream->submitted(), 0);
    EXPECT_FALSE(able.stream->wait(1, soon()));
    producer.resume();
    able.finish();
    unable.finish();
}

TEST_F(Streams, GiveTheDeviceEveryWaitOfEveryCommand) {
    const Lane first(device);
    const Lane second(device);
    const Lane consumer(device, {.ringSize = 1});
    const std::vector links{makeEvent(), makeEvent()};
    first.pause();
    second.pause();
    first.signal(links[0]);
    second.signal(links[1]);
    consumer.waitFor(links[0]);
    std::atomic<bool> hasRun{false};
    consumer.add(makeWork([&] { hasRun = true; }), {links[1], links[0]});
    first.resume();
    consumer.stream->wait(1, os::never);
    EXPECT_FALSE(consumer.stream->wait(2, soon()));
    EXPECT_FALSE(hasRun);
    second.resume();
    consumer.finish();
}

TEST_F(Streams, HoldAWaitBackIfEitherOfTwoQueuesMaySignal) {
    const Lane first(device);
    const Lane second(device);
    const Lane consumer(device);
    const EventRef link = makeEvent();
    first.pause();
    second.pause();
    first.signal(link);
    second.signal(link);
    consumer.waitFor(link);
    first.resume();
    consumer.finish();
}

TEST_F(Streams, SignalAndResetInOrderAcrossADeviceWait) {
    const Lane producer(device);
    const Lane consumer(device);
    const EventRef earlier = makeEvent();
    const EventRef link = makeEvent();
    const EventRef end = makeEvent();
    // The device finishes everything while the producer's retirement is stuck.
    Turnstile retiring;
    earlier->listen([&](bool) { retiring.block(); });
    producer.signal(earlier);
    retiring.awaitBlocked();
    producer.signal(link);
    consumer.add(ResetEvent{link}, {link}, end);
    await([&] { return consumer.ring.reached != 0; });
    EXPECT_FALSE(end->wait(soon()));
    retiring.open();
    consumer.finish();
    producer.finish();
    EXPECT_FALSE(link->isSignalled());
}

TEST_F(Streams, JudgeAWaitAfterAnEarlierResetOnAnyQueue) {
    const Lane resetter(device);
    const Lane other(device);
    const EventRef link = makeEvent();
    link->signal();
    resetter.pause();
    resetter.add(ResetEvent{link});
    resetter.waitFor(link);
    other.waitFor(link);
    resetter.resume();
    resetter.stream->wait(1, os::never);
    EXPECT_EQ(resetter.stream->submitted(), 1);
    EXPECT_EQ(other.stream->submitted(), 0);
    link->signal();
    resetter.finish();
    other.finish();
}

TEST_F(Streams, DoNotHoldAWaitForAResetThatCameLater) {
    const Lane waiter(device);
    const Lane resetter(device);
    const EventRef gate = makeEvent();
    const EventRef link = makeEvent();
    link->signal();
    waiter.add(makeWork(), {gate, link});
    resetter.pause();
    resetter.add(ResetEvent{link});
    gate->signal();
    EXPECT_EQ(waiter.stream->submitted(), 1);
}

TEST_F(Streams, SeeACounterThatIsRaisedBehindTheirBack) {
    const auto word = std::make_shared<uint64_t>(0);
    const auto watcher = std::make_shared<Watcher>(std::make_shared<Notifier>(Notifier::Kind::Polling));
    {
        const Lane lane(device);
        const auto counter = std::make_shared<EventState>(EventState::Counter{word, 2, 1}, false, watcher);
        lane.signal(counter);
        lane.waitFor(counter);
        lane.stream->wait(1, os::never);
        EXPECT_EQ(lane.stream->submitted(), 1);
        ++std::atomic_ref(*word);
        lane.finish();
    }
    await([&] { return watcher.use_count() == 1; });
}

TEST_F(Streams, PrepareAListOnceForEachQueueAndStillKeepItInOrder) {
    const Lane lane(device);
    const Lane other(device);
    const auto list = makeList(100);
    const EventRef gate = makeEvent();
    lane.enqueue(list);
    lane.waitFor(gate);
    EXPECT_EQ(lane.enqueue(list), 201);
    EXPECT_EQ(lane.stream->submitted(), 100);
    gate->signal();
    EXPECT_EQ(lane.stream->submitted(), 201);
    other.enqueue(list);
    EXPECT_EQ(lane.ring.preparedCommands, 101);
    EXPECT_EQ(other.ring.preparedCommands, 100);

    lane.finish();
    other.finish();
    list->replaceOperation(7, makeWork(), {});
    lane.enqueue(list);
    EXPECT_EQ(lane.ring.preparedCommands, 102);
}

TEST_F(Streams, TakeAllRunsOrNone) {
    const Lane lane(device);
    const auto refuse = [] { fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "no room"); };
    lane.trap(Hook::StartThread, refuse);
    EXPECT_ERROR(lane.add(), OUT_OF_DEVICE_MEMORY, "no room");
    std::vector runs(2, CommandRun::of(Command{}));
    device.trapAny(Hook::Prepare, 1, refuse);
    EXPECT_ERROR(lane.stream->enqueue(runs), OUT_OF_DEVICE_MEMORY, "no room");
    EXPECT_EQ(lane.add(), 1);
    EXPECT_EQ(lane.calls(Hook::Encode), 1);
}

TEST_F(Streams, AreAsTheyWereAfterNoRoom) {
    const Lane lane(device, {.hasHardware = false});
    const EventRef signalled = makeEvent();
    const EventRef reset = makeEvent();
    const auto list = std::make_shared<CompiledList>();
    list->append({Marker{}, {}, signalled});
    list->append({ResetEvent{reset}});
    lane.enqueue(list);
    Turnstile running;
    lane.add(makeWork([&] { running.block(); }));
    running.awaitBlocked();
    reset->signal();

    const auto findsNoRoom = [&](CommandRun run) {
        const Serial before = lane.stream->end();
        failAllocationAfter(0);
        try {
            const AllocationScope counted(true);
            lane.enqueue(std::move(run));
        } catch (const NoRoom &) {
            EXPECT_EQ(lane.stream->end(), before);
            EXPECT_EQ(lane.stream->submitted(), before);
        }
        return stopFailingAllocations();
    };
    // The backlog fills up behind the running command.
    while (!findsNoRoom(CommandRun::of(Command{}))) {
    }
    EXPECT_TRUE(findsNoRoom(CommandRun::of(list, 0, 2)));
    EXPECT_FALSE(signalled->isPromisedBy(lane.stream.get()));
    EXPECT_FALSE(reset->hasPendingResets());
    running.open();
    lane.add();
    lane.finish();
    EXPECT_TRUE(reset->isSignalled());
}

TEST_F(Streams, DiscardWhatIsStillHeldBackWhenClosed) {
    const Lane lane(device);
    const EventRef gate = makeEvent();
    lane.waitFor(gate);
    EXPECT_EQ(lane.stream->close(), 1);
    gate->signal();
    EXPECT_EQ(lane.calls(Hook::Encode), 0);
    EXPECT_ERROR(lane.stream->wait(1, os::never), DEVICE_LOST, "will not finish");
}

TEST_F(Streams, RunWhatTheirOwnWorkReleasesWhenClosed) {
    const Lane lane(device);
    const EventRef gate = makeEvent();
    lane.add(makeWork([&] { gate->signal(); }, Executor::QueueThread));
    lane.waitFor(gate);
    EXPECT_EQ(lane.stream->close(), 0);
    EXPECT_TRUE(lane.stream->wait(2, {}));
}

TEST_F(Streams, WakeEveryWaiterOfAChainWhenClosed) {
    const Lane first(device);
    const Lane second(device, {.hasHardware = false});
    const Lane third(device);
    const std::array events{makeEvent(), makeEvent(), makeEvent()};
    first.waitFor(makeEvent(), events[0]);
    second.waitFor(events[0], events[1]);
    third.waitFor(events[1], events[2]);
    std::vector<std::jthread> waiters;
    for (const Lane *lane : {&first, &second, &third})
        waiters.emplace_back([lane] { EXPECT_ERROR(lane->finish(), DEVICE_LOST, "failed"); });
    for (const EventRef &event : events)
        waiters.emplace_back(
            [event] { EXPECT_ERROR(event->wait(os::never), DEVICE_LOST, "signal the event"); });
    EXPECT_FALSE(events[2]->wait(soon()));
    EXPECT_EQ(first.stream->close(), 1);
}

TEST_F(Streams, TellEveryDiscardedEventThatTheyWereClosed) {
    const Lane lane(device);
    const EventRef first = makeEvent();
    const EventRef second = makeEvent();
    lane.waitFor(makeEvent(), first);
    lane.signal(second);
    // This gives the queue's thread the time to discard the rest, for a reason of its own.
    first->listen([](bool) { std::this_thread::sleep_until(soon()); });
    EXPECT_EQ(lane.stream->close(), 2);
    EXPECT_ERROR(second->wait(os::never), DEVICE_LOST, "was destroyed");
}

TEST_F(Streams, KnowTheLastUsesOfAnAllocation) {
    const Lane lane(device);
    const ResourceId early = ++newestResourceId;
    const ResourceId late = ++newestResourceId;
    const auto use = [](ResourceId id, bool indirect = false) {
        return Command{.resources = {{{id, nullptr, Resource::Use::Operand}}, indirect}};
    };
    const auto lastUses = [&](ResourceId id) {
        const auto [named, indirect] = lane.stream->lastUsesOf(id);
        return std::array{named, indirect};
    };
    using Pair = std::array<Serial, 2>;
    lane.enqueue(CommandRun::of(use(early)));
    EXPECT_EQ(lastUses(early), (Pair{1, 0}));
    EXPECT_EQ(lastUses(late), (Pair{0, 0}));

    const auto list = std::make_shared<CompiledList>();
    for (const Command &command : {use(early), use(late, true), use(early), Command{}})
        list->append(Command(command));
    lane.enqueue(list);
    EXPECT_EQ(lastUses(early), (Pair{4, 3}));
    EXPECT_EQ(lastUses(late), (Pair{3, 3}));
    lane.enqueue(CommandRun::of(list, 2, 4));
    EXPECT_EQ(lastUses(early), (Pair{6, 3}));
    EXPECT_EQ(lastUses(late), (Pair{3, 3}));
    EXPECT_EQ(lastUses(++newestResourceId), (Pair{0, 0}));
    lane.stream->forget(early);
    EXPECT_EQ(lastUses(early), (Pair{0, 3}));
}

} // namespace
} // namespace nadir::backend::fake
