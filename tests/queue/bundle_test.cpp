// The life of the bundles of a compiled list.

#include "queue/lane.h"

namespace nadir::backend::fake {
namespace {

struct Bundles : OnFakeDevice {
    Bundles() {
        for (const char letter : std::string_view("abcdefgh"))
            list->append({write(letter)});
    }

    Operation write(char letter, Executor executor = Executor::Device) {
        return makeWork([this, letter] { written += letter; }, executor);
    }

    /// Returns the letters of the commands, in the order in which they ran.
    std::string run(const Lane &lane, size_t begin = 0, size_t end = 8) {
        lane.enqueue(CommandRun::of(list, begin, end));
        lane.finish();
        return std::exchange(written, {});
    }

    void bundleOn(const Lane &lane) {
        run(lane);
        run(lane);
    }

    std::string written;
    std::shared_ptr<CompiledList> list = std::make_shared<CompiledList>();
};

TEST_F(Bundles, AreMadeAtTheSecondRunOnEachQueue) {
    for (int queue = 0; queue < 2; ++queue) {
        const Lane lane(device);
        for (const size_t made : {0, 1, 1}) {
            EXPECT_EQ(run(lane), "abcdefgh");
            EXPECT_EQ(lane.calls(Hook::CreateBundle), made);
            EXPECT_EQ(lane.calls(Hook::Encode), 8);
        }
    }
}

TEST_F(Bundles, AreUpdatedInPlace) {
    const Lane lane(device);
    bundleOn(lane);
    list->replaceOperation(2, write('x'), {});
    list->replaceOperation(2, write('y'), {});
    EXPECT_EQ(run(lane), "abydefgh");
    EXPECT_EQ(run(lane), "abydefgh");
    EXPECT_EQ(lane.calls(Hook::UpdateBundle), 1);
    EXPECT_EQ(lane.calls(Hook::CreateBundle), 1);
}

TEST_F(Bundles, AreMadeAnewIfTheyCannotBeUpdated) {
    const Lane lane(device, {.updatesBundles = false});
    bundleOn(lane);
    list->replaceOperation(7, write('x'), {});
    EXPECT_EQ(run(lane), "abcdefgx");
    EXPECT_EQ(lane.calls(Hook::CreateBundle), 2);
    EXPECT_EQ(device.liveBundles(), 1);
}

TEST_F(Bundles, AreSplitAroundACommandThatTheHostRuns) {
    const Lane lane(device);
    bundleOn(lane);
    list->replaceOperation(3, write('x', Executor::AnyThread), {});
    EXPECT_EQ(run(lane), "abcxefgh");
    EXPECT_EQ(device.liveBundles(), 2);
}

TEST_F(Bundles, AreDroppedWhenACommandGainsAnEvent) {
    const Lane lane(device);
    bundleOn(lane);
    const EventRef event = makeEvent();
    list->replaceEvents(3, {}, event);
    EXPECT_EQ(device.liveBundles(), 0);
    EXPECT_EQ(run(lane), "abcdefgh");
    EXPECT_TRUE(event->isSignalled());
    EXPECT_EQ(device.liveBundles(), 2);
}

TEST_F(Bundles, AreNotUsedForAPartOfTheirCommands) {
    const Lane lane(device);
    bundleOn(lane);
    EXPECT_EQ(run(lane, 0, 5), "abcde");
    EXPECT_EQ(run(lane, 3, 8), "defgh");
}

TEST_F(Bundles, DieWithTheirListButNotWhileTheyRun) {
    const Lane lane(device);
    bundleOn(lane);
    lane.pause();
    lane.enqueue(std::exchange(list, nullptr));
    EXPECT_EQ(device.liveBundles(), 1);
    lane.resume();
    lane.finish();
    EXPECT_EQ(device.liveBundles(), 0);
}

} // namespace
} // namespace nadir::backend::fake
