// A GPU that hangs, faults or goes, and a kernel that refuses.

#include "work_test.h"

#include <i915_drm.h>
#include <xe_drm.h>

#include <atomic>
#include <thread>

namespace {

constexpr ze_result_t lost = ZE_RESULT_ERROR_DEVICE_LOST;

/// Threads wait for a kernel that never ends in every way there is, until `strike` is called.
void expectEveryWaiterToLearn(const std::function<void()> &strike) {
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto pool = bench.createEventPool(4);
    auto running = zello::createEvent(pool, 0);
    const auto dependent = zello::createEvent(pool, 1);
    auto never = zello::createEvent(pool, 2);
    const auto heldBack = zello::createEvent(pool, 3);

    auto list = bench.createList(Group::Compute);
    bench.launch(list, "wait_for_flag", 1, running, flag.get());
    CHECK(zeCommandListClose(list));
    const auto queue = bench.createQueue(Group::Compute, asynchronous);
    zello::Owned fence(zeFenceDestroy);
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), fence));
    const auto copier = bench.createImmediateList(Group::CopyOnly, asynchronous);
    CHECK(zeCommandListAppendBarrier(copier, dependent, 1, running.address()));
    const auto idle = bench.createImmediateList(Group::CopyOnly, asynchronous);
    CHECK(zeCommandListAppendBarrier(idle, heldBack, 1, never.address()));
    {
        std::vector<std::jthread> waiters;
        for (const auto &wait : std::vector<std::function<ze_result_t()>>{
                 [&] { return zeCommandQueueSynchronize(queue, forever); },
                 [&] { return zeFenceHostSynchronize(fence, forever); },
                 [&] { return zeEventHostSynchronize(running, forever); },
                 [&] { return zeEventHostSynchronize(dependent, forever); },
                 [&] { return zeEventHostSynchronize(heldBack, forever); },
                 [&] { return zeCommandListHostSynchronize(copier, forever); },
                 [&] { return zeCommandListHostSynchronize(idle, forever); }})
            waiters.emplace_back([wait] { EXPECT_EQ(wait(), lost); });
        EXPECT_EQ(zeFenceHostSynchronize(fence, briefly), ZE_RESULT_NOT_READY);
        strike();
    }
    EXPECT_EQ(zeFenceQueryStatus(fence), lost);
    EXPECT_EQ(zeDeviceGetStatus(bench.device), lost);
    EXPECT_EQ(zeContextGetStatus(bench.context), lost);
    EXPECT_EQ(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr), lost);
}

EMULATED_TEST(Failure, OfAHangReachesEveryWaiter, EVERY_MACHINE, "max1550x2-i915") {
    expectEveryWaiterToLearn([&] { card.hang(std::chrono::milliseconds(50)); });
}

EMULATED_TEST(Failure, OfAResetReachesEveryWaiter, EVERY_MACHINE, "flex170-i915") {
    expectEveryWaiterToLearn([&] { card.resetEngines(); });
}

EMULATED_TEST(Failure, OfAnUnplugReachesEveryWaiter, EVERY_MACHINE, "max1550x2-i915") {
    expectEveryWaiterToLearn([&] { card.unplug(); });
}

EMULATED_TEST(Failure, OfAWedgeReachesEveryWaiter, EVERY_MACHINE, "max1550x2-i915") {
    expectEveryWaiterToLearn([&] { card.wedge(); });
}

EMULATED_TEST(Failure, OfAStrayPointerReachesOneWhoOnlyPolls, EVERY_MACHINE, "max1550x2-i915") {
    Bench bench;
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    int plain = 0;
    bench.launch(list, "add", 1, nullptr, &plain, 1);
    ze_result_t result = ZE_RESULT_NOT_READY;
    while (result == ZE_RESULT_NOT_READY)
        result = zeCommandListHostSynchronize(list, 0);
    EXPECT_EQ(result, lost);
    EXPECT_REFUSED(zeDeviceGetStatus(bench.device), DEVICE_LOST, "faulted or hung");
}

EMULATED_TEST(Failure, OfAResetEndsWithANewContext, EVERY_MACHINE, "max1550x2-i915") {
    for (int round = 0; round < 2; ++round) {
        Bench old;
        const auto flag = old.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
        const auto idle = old.createImmediateList(Group::Compute, asynchronous);
        const auto list = old.createImmediateList(Group::Compute, asynchronous);
        old.launch(list, "wait_for_flag", 1, nullptr, flag.get());
        ASSERT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);
        card.hang(std::chrono::milliseconds(0));
        ASSERT_EQ(zeCommandListHostSynchronize(list, forever), lost);

        Bench fresh;
        CHECK(zeDeviceGetStatus(fresh.device));
        const auto sum = fresh.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
        const auto next = fresh.createImmediateList(Group::Compute, synchronous);
        fresh.launch(next, "add", 1, nullptr, sum.get(), 5);
        // What was there before stays lost, and its failures do no harm to the new context.
        EXPECT_EQ(zeContextGetStatus(old.context), lost);
        EXPECT_EQ(zeCommandListAppendBarrier(idle, nullptr, 0, nullptr), lost);
        fresh.launch(next, "add", 1, nullptr, sum.get(), 2);
        EXPECT_EQ(fresh.read(sum.get(), 1).front(), 7);
        CHECK(zeContextGetStatus(fresh.context));
    }
}

EMULATED_TEST(Failure, OfManyResetsTakesNoMoreMemory, "b580", "a380-i915") {
    uint64_t usable = 0;
    for (int round = 0; round < 10; ++round) {
        Bench bench;
        const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
        const auto list = bench.createImmediateList(Group::Compute, asynchronous);
        bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
        ASSERT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);
        if (round == 3)
            usable = usableBytesOf(bench.device);
        EXPECT_GE(usableBytesOf(bench.device) + (4 << 20), usable);
        card.hang(std::chrono::milliseconds(0));
        ASSERT_EQ(zeCommandListHostSynchronize(list, forever), lost);
    }
}

EMULATED_TEST(Failure, OfAnotherEngineReachesASubmissionUnderWay, "a380-i915") {
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 2);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    const auto copier = bench.createImmediateList(Group::CopyOnly, asynchronous);
    bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
    ASSERT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);

    // The submission is tried again and again, and its context is destroyed meanwhile.
    constexpr uint32_t submit = DRM_IOCTL_I915_GEM_EXECBUFFER2;
    const uint64_t before = card.ioctls(submit);
    card.failIoctls(submit, ENOMEM, 100);
    const std::jthread submitter([&] {
        const char one = 1;
        EXPECT_EQ(zeCommandListAppendMemoryFill(copier, &flag[1], &one, 1, 1, nullptr, 0, nullptr), lost);
    });
    while (card.ioctls(submit) == before)
        std::this_thread::yield();
    card.resetEngines();
    EXPECT_EQ(zeCommandListHostSynchronize(list, forever), lost);
    card.failIoctls(submit, 0);
}

EMULATED_TEST(Failure, OfAWedgeOutlastsANewContext, EVERY_MACHINE) {
    const Bench old;
    old.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    card.wedge();
    EXPECT_EQ(zeDeviceGetStatus(old.device), lost);
    const Bench fresh;
    EXPECT_EQ(zeContextGetStatus(fresh.context), lost);
}

EMULATED_TEST(Failure, OfOneCardLeavesTheOtherWorking, "max1550x2") {
    Bench bench;
    bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    card.unplug();
    EXPECT_EQ(zeDeviceGetStatus(bench.device), lost);
    bench.device = bench.devices.at(1);
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_HOST, 1);
    bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", 1, nullptr, sum.get(), 5);
    EXPECT_EQ(bench.read(sum.get(), 1).front(), 5);
}

EMULATED_TEST(Failure, OfAnotherCardReachesAQueueWhenItsOwnKernelHasEnded, "max1550x2") {
    Bench bench;
    const auto pool = bench.createEventPool(1);
    auto link = zello::createEvent(pool, 0);
    const auto firstFlag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto first = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(first, "wait_for_flag", 1, link, firstFlag.get());
    bench.device = bench.devices.at(1);
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto second = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(second, "wait_for_flag", 1, nullptr, flag.get());
    CHECK(zeCommandListAppendWaitOnEvents(second, 1, link.address()));
    EXPECT_EQ(zeEventHostSynchronize(link, briefly), ZE_RESULT_NOT_READY);
    card.resetEngines();
    EXPECT_EQ(zeEventHostSynchronize(link, forever), lost);
    EXPECT_EQ(zeCommandListHostSynchronize(second, briefly), ZE_RESULT_NOT_READY);
    std::atomic_ref(flag[0]).store(1);
    EXPECT_EQ(zeCommandListHostSynchronize(second, forever), lost);
    EXPECT_EQ(bench.read(flag.get(), 1).front(), 1);
}

EMULATED_TEST(Failure, IsAskedForWithoutWaitingForAKernel, "a380-i915") {
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
    EXPECT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);
    CHECK(zeDeviceGetStatus(bench.device));
    std::atomic_ref<int>(*flag.get()).store(1);
    CHECK(zeCommandListHostSynchronize(list, forever));
}

EMULATED_TEST(Watchdog, SparesSmallLaunchesThatAreSlow, "a380-i915") {
    constexpr int launches = 200, runs = 3;
    Bench bench;
    const auto sum = bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    auto list = bench.createList(Group::Compute);
    for (int i = 0; i < launches; ++i)
        bench.launch(list, "add", 1, nullptr, sum.get(), 1);
    CHECK(zeCommandListClose(list));
    const auto queue = bench.createQueue(Group::Compute, synchronous);
    // Each run is somewhat slower than the last.
    for (const int milliseconds : std::array<int, runs>{1500, 1800, 2200}) {
        control::setLaunchTime(std::chrono::milliseconds(milliseconds));
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    }
    EXPECT_EQ(bench.read(sum.get(), 1).front(), runs * launches);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(Failure, ThatPassesIsRetried, EVERY_MACHINE) {
    Bench bench;
    const std::vector<uint32_t> calls =
        onI915 ? std::vector<uint32_t>{DRM_IOCTL_I915_GEM_EXECBUFFER2, DRM_IOCTL_I915_GEM_CREATE_EXT,
                                       DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT}
               : std::vector<uint32_t>{DRM_IOCTL_XE_EXEC, DRM_IOCTL_XE_GEM_CREATE, DRM_IOCTL_XE_VM_BIND,
                                       DRM_IOCTL_XE_WAIT_USER_FENCE};
    size_t size = 1 << 20;
    for (const int error : {EINTR, EAGAIN, ENOMEM}) {
        for (const uint32_t call : calls) {
            card.failIoctls(call, error, error == ENOMEM ? 1 : 3);
            const auto sum = bench.zeros<char>(ZE_MEMORY_TYPE_DEVICE, size += size / 3);
            EXPECT_EQ(bench.read(sum.get(), 1).front(), 0);
            card.failIoctls(call, 0);
        }
    }
}

EMULATED_TEST(Failure, ToFindMemoryIsAnErrorForThatCallAlone, EVERY_MACHINE) {
    const Bench bench;
    const ze_device_mem_alloc_desc_t desc{};
    const ze_host_mem_alloc_desc_t hostDesc{};
    void *memory = nullptr;
    const uint32_t create = onI915 ? DRM_IOCTL_I915_GEM_CREATE_EXT : DRM_IOCTL_XE_GEM_CREATE;
    card.failIoctls(create, ENOMEM, 100);
    EXPECT_REFUSED(zeMemAllocDevice(bench.context, &desc, 1, 0, bench.device, &memory), OUT_OF_DEVICE_MEMORY,
                   "no memory");
    EXPECT_REFUSED(zeMemAllocHost(bench.context, &hostDesc, 1, 0, &memory), OUT_OF_HOST_MEMORY, "no memory");
    card.failIoctls(create, 0);
    EXPECT_EQ(bench.read(bench.zeros<int>(ZE_MEMORY_TYPE_DEVICE, 1).get(), 1).front(), 0);
}

} // namespace
