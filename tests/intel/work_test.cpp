#include "work_test.h"

#include <i915_drm.h>

#include <atomic>
#include <random>
#include <thread>

namespace {

using testing::Each;

constexpr auto onGpu = ZE_MEMORY_TYPE_DEVICE;

EMULATED_TEST(Work, CopiesAndFillsRandomBoxesBetweenAllKindsOfMemory, EVERY_MACHINE) {
    constexpr size_t size = 3 << 20;
    Bench bench;
    std::vector<uint8_t> plain(size);
    const auto device = bench.zeros<uint8_t>(onGpu, size);
    const auto second = bench.zeros<uint8_t>(onGpu, size);
    const auto host = bench.zeros<uint8_t>(ZE_MEMORY_TYPE_HOST, size);
    const std::array memories{plain.data(), device.get(), second.get(), host.get()};
    std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed)
    std::ranges::generate(plain, std::ref(random));
    std::vector models(memories.size(), std::vector<uint8_t>(size));
    models[0] = plain;
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };

    for (const Group group : {Group::CopyOnly, Group::Compute}) {
        const auto list = bench.createImmediateList(group, asynchronous);
        // Past a blit's width and pitch, and past a staging buffer. The interpreter is too slow for that.
        const uint32_t most = group == Group::CopyOnly ? 22 : 14;
        for (int round = 0; round < 60; ++round) {
            const uint32_t to = below(4);
            const uint32_t from = round < 3 ? 0 : (to + 1 + below(3)) % 4;
            if (to == from)
                continue;
            const uint32_t width = 1 + below(std::min(size / 2, size_t{2} << below(most)));
            const uint32_t height = 1 + below(std::min<size_t>(9, size / 2 / width));
            const uint32_t depth = 1 + below(std::min<size_t>(3, size / 2 / width / height));
            const auto pitch = [&] { return width + below(size / 2 / height / depth - width + 1); };
            const std::array pitches{pitch(), pitch()};
            const std::array<size_t, 2> starts{below(size / 2), below(size / 2)};
            if (round % 4 == 3) {
                const auto byte = static_cast<uint8_t>(round);
                CHECK(zeCommandListAppendMemoryFill(list, memories[to] + starts[0], &byte, 1, width, nullptr,
                                                    0, nullptr));
                std::fill_n(&models[to][starts[0]], width, byte);
                continue;
            }
            const ze_copy_region_t box{0, 0, 0, width, height, depth};
            CHECK(zeCommandListAppendMemoryCopyRegion(list, memories[to] + starts[0], &box, pitches[0],
                                                      pitches[0] * height, memories[from] + starts[1], &box,
                                                      pitches[1], pitches[1] * height, nullptr, 0, nullptr));
            for (size_t row = 0; row < size_t{height} * depth; ++row)
                std::copy_n(&models[from][starts[1] + row * pitches[1]], width,
                            &models[to][starts[0] + row * pitches[0]]);
        }
        CHECK(zeCommandListHostSynchronize(list, forever));
        for (size_t i = 0; i < memories.size(); ++i)
            EXPECT_TRUE(bench.read(memories[i], size) == models[i]) << "memory " << i;
    }
}

EMULATED_TEST(Work, TakesMoreThanTheRingHoldsWhileTheEngineIsBusy, EVERY_MACHINE) {
    constexpr int launches = 5000;
    Bench bench;
    const auto flag = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto sum = bench.zeros<int>(onGpu, 1);
    auto recorded = bench.createList(Group::Compute);
    for (int i = 0; i < launches / 10; ++i)
        bench.launch(recorded, "add", 1, nullptr, sum.get(), 1);
    CHECK(zeCommandListClose(recorded));
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "wait_for_flag", 1, nullptr, flag.get());
    for (int i = 0; i < 10; ++i)
        CHECK(zeCommandListImmediateAppendCommandListsExp(list, 1, recorded.address(), nullptr, 0, nullptr));
    EXPECT_EQ(zeCommandListHostSynchronize(list, briefly), ZE_RESULT_NOT_READY);
    std::atomic_ref(flag[0]).store(1);
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_THAT(bench.read(sum.get(), 1), Each(launches));
}

EMULATED_TEST(Work, ReplaysLongListsBetweenOtherWork, EVERY_MACHINE) {
    constexpr uint32_t items = 2048;
    Bench bench;
    const auto values = bench.zeros<int>(onGpu, items);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    auto recorded = bench.createList(Group::Compute);
    int sum = 0;
    // With no launch, one, and more than one replay takes. Each list may lie where the last did.
    for (const int launches : {0, 1, 20, 20, 700}) {
        CHECK(zeCommandListReset(recorded));
        const int amount = sum % 7 + 1;
        for (int i = 0; i < launches; ++i)
            bench.launch(recorded, "add", i % 10 == 0 ? items : 1, nullptr, values.get(), amount);
        for (int i = 0; i < 16 + 2 * launches; ++i)
            CHECK(zeCommandListAppendBarrier(recorded, nullptr, 0, nullptr));
        if (launches != 0)
            bench.launch(recorded, "add", 1, nullptr, values.get(), 1);
        CHECK(zeCommandListClose(recorded));
        for (int round = 0; round < 4; ++round) {
            CHECK(zeCommandListImmediateAppendCommandListsExp(list, 1, recorded.address(), nullptr, 0,
                                                              nullptr));
            bench.launch(list, "add", 1, nullptr, values.get(), 100);
            sum += launches * amount + (launches != 0 ? 1 : 0) + 100;
        }
        CHECK(zeCommandListHostSynchronize(list, forever));
        ASSERT_THAT(bench.read(values.get(), 1), Each(sum)) << launches;
    }
}

EMULATED_TEST(Work, KeepsFewBatchesWaitingInTheKernel, "a380-i915") {
    Bench bench;
    const auto cells = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 2);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    // A kernel counts for more until it has been timed.
    bench.launch(list, "add", 1, nullptr, &cells[1], 0);
    CHECK(zeCommandListHostSynchronize(list, forever));
    const uint64_t before = card.ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2);
    bench.launch(list, "wait_for_flag", 1, nullptr, &cells[0]);
    for (int i = 0; i < 200; ++i)
        bench.launch(list, "add", 1, nullptr, &cells[1], 1);
    EXPECT_EQ(card.ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2) - before, 32);
    std::atomic_ref(cells[0]).store(1);
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_EQ(cells[1], 200);
}

EMULATED_TEST(Work, GoesOnInsideACopyThatFillsTheRing, EVERY_MACHINE) {
    // A slice is a blit of its own.
    constexpr uint32_t slices = 12'000;
    Bench bench;
    const auto from = bench.allocate<uint16_t>(ZE_MEMORY_TYPE_HOST, slices);
    std::iota(from.get(), from.get() + slices, 0);
    const auto to = bench.zeros<uint32_t>(onGpu, slices);
    const ze_copy_region_t box{0, 0, 0, 2, 1, slices};
    CHECK(zeCommandListAppendMemoryCopyRegion(bench.createImmediateList(Group::CopyOnly, synchronous),
                                              to.get(), &box, 4, 4, from.get(), &box, 2, 2, nullptr, 0,
                                              nullptr));
    EXPECT_TRUE(std::ranges::equal(bench.read(to.get(), slices), std::span(from.get(), slices)));
}

EMULATED_TEST(Work, SignalsAnEventInTheMiddleOfAList, EVERY_MACHINE) {
    Bench bench;
    const auto cells = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 2);
    const auto pool = bench.createEventPool(1);
    const auto added = zello::createEvent(pool, 0);
    auto list = bench.createList(Group::Compute);
    bench.launch(list, "add", 1, added, &cells[0], 7);
    bench.launch(list, "wait_for_flag", 1, nullptr, &cells[1]);
    CHECK(zeCommandListClose(list));
    const auto queue = bench.createQueue(Group::Compute, asynchronous);
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    CHECK(zeEventHostSynchronize(added, forever));
    EXPECT_EQ(cells[0], 7);
    std::atomic_ref(cells[1]).store(1);
    CHECK(zeCommandQueueSynchronize(queue, forever));
}

EMULATED_TEST(Work, CallsAHostFunctionBetweenTwoKernels, EVERY_MACHINE) {
    Bench bench;
    void *address = nullptr;
    CHECK(zeDriverGetExtensionFunctionAddress(bench.driver, "zeCommandListAppendHostFunction", &address));
    const auto cell = bench.zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const auto list = bench.createImmediateList(Group::Compute, asynchronous);
    bench.launch(list, "add", 1, nullptr, cell.get(), 4);
    CHECK(reinterpret_cast<decltype(&zeCommandListAppendHostFunction)>(address)(
        list, [](void *data) { *static_cast<int *>(data) *= 10; }, cell.get(), nullptr, nullptr, 0, nullptr));
    bench.launch(list, "add", 1, nullptr, cell.get(), 2);
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_EQ(cell[0], 42);
}

EMULATED_TEST(Work, RunsOnEveryEngine, EVERY_MACHINE) {
    const Bench bench;
    const auto memory = bench.zeros<uint8_t>(onGpu, 64);
    uint8_t engines = 0;
    for (auto *leaf : zello::leavesOf(bench.device)) {
        const auto groups = enumerate(zeDeviceGetCommandQueueGroupProperties, leaf);
        for (ze_command_queue_desc_t desc{.mode = synchronous}; desc.ordinal < groups.size();
             ++desc.ordinal) {
            for (desc.index = 0; desc.index < groups[desc.ordinal].numQueues; ++desc.index, ++engines) {
                zello::Owned list(zeCommandListDestroy);
                CHECK(zeCommandListCreateImmediate(bench.context, leaf, &desc, list.address()));
                CHECK(zeCommandListAppendMemoryFill(list, &memory[engines], &engines, 1, 1, nullptr, 0,
                                                    nullptr));
            }
        }
    }
    std::vector<uint8_t> expected(machine == "max1550x2" ? 18 : 2);
    std::iota(expected.begin(), expected.end(), 0);
    EXPECT_EQ(bench.read(memory.get(), engines), expected);
}

EMULATED_TEST(Work, SplitsALaunchOnTheRootAndKeepsOneOnATileThere, "max1550x2") {
    constexpr uint32_t items = 8192;
    Bench bench;
    const auto values = bench.zeros<int>(onGpu, items);
    const auto add = [&] {
        const std::array before{card.executed("ccs0", 0).walkers, card.executed("ccs0", 1).walkers};
        bench.launch(bench.createImmediateList(Group::Compute, synchronous), "add", items, nullptr,
                     values.get(), 1);
        return std::pair(card.executed("ccs0", 0).walkers - before[0],
                         card.executed("ccs0", 1).walkers - before[1]);
    };
    EXPECT_THAT(add(), testing::Pair(1, 1));
    bench.device = zello::leavesOf(bench.device).at(1);
    EXPECT_THAT(add(), testing::Pair(0, 1));
    EXPECT_THAT(bench.read(values.get(), items), Each(2));
}

EMULATED_TEST(Work, ReachesThePeersMemoryAndTheHosts, "max1550x2") {
    Bench bench;
    const auto host = bench.zeros<int>(ZE_MEMORY_TYPE_HOST, 100);
    const auto first = bench.zeros<int>(onGpu, 100);
    bench.device = bench.devices.at(1);
    ze_bool_t reaches = 0;
    CHECK(zeDeviceCanAccessPeer(bench.device, bench.devices[0], &reaches));
    ASSERT_TRUE(reaches);
    const auto list = bench.createImmediateList(Group::Compute, synchronous);
    bench.launch(list, "add", 100, nullptr, first.get(), 3);
    CHECK(zeCommandListAppendMemoryCopy(list, host.get(), first.get(), 400, nullptr, 0, nullptr));
    bench.launch(list, "add", 100, nullptr, host.get(), 4);
    EXPECT_THAT(copyOf(std::span(host.get(), 100)), Each(7));
}

EMULATED_TEST(Work, GivesAPeerMemoryOnlyWhenThatUsesIt, "max1550x2") {
    const control::Card peer(1);
    Bench bench;
    // The driver's own system memory is on every GPU.
    bench.read(bench.zeros<int>(onGpu, 1).get(), 1);
    bench.device = bench.devices.at(1);
    const auto theirs = bench.zeros<int>(onGpu, 1 << 20);
    bench.read(theirs.get(), 1);
    const uint64_t before = peer.ioctls(DRM_IOCTL_PRIME_FD_TO_HANDLE);
    bench.device = bench.devices[0];
    const auto ours = bench.zeros<int>(onGpu, 1 << 20);
    bench.device = bench.devices[1];
    bench.read(theirs.get(), 1);
    const uint64_t unused = peer.ioctls(DRM_IOCTL_PRIME_FD_TO_HANDLE);
    bench.read(ours.get(), 1);
    const uint64_t used = peer.ioctls(DRM_IOCTL_PRIME_FD_TO_HANDLE);
    EXPECT_EQ(unused, before);
    EXPECT_EQ(used, unused + 1);
}

EMULATED_TEST(Work, NeedsNoLargeBar, EVERY_MACHINE) {
    constexpr size_t count = 100 << 20;
    card.shrinkBar();
    Bench bench;
    const auto memory = bench.allocate<int>(onGpu, count);
    int *const last = &memory[count - 100];
    const std::vector values(100, 4);
    const auto list = bench.createImmediateList(Group::Compute, synchronous);
    CHECK(zeCommandListAppendMemoryCopy(list, last, values.data(), 400, nullptr, 0, nullptr));
    bench.launch(list, "add", 100, nullptr, last, 3);
    EXPECT_THAT(bench.read(last, 100), Each(7));
}

EMULATED_TEST(Work, CopiesThroughTheHostBetweenCardsThatCannotReachEachOther, "max1550x2") {
    constexpr size_t count = 300'000;
    card.refusePeers();
    Bench bench;
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 1);
    const auto first = bench.allocate<int>(onGpu, count);
    bench.device = bench.devices.at(1);
    const auto second = bench.zeros<int>(onGpu, count);
    bench.device = bench.devices[0];
    const auto list = bench.createImmediateList(Group::CopyOnly, synchronous);
    CHECK(zeCommandListAppendMemoryCopy(list, first.get(), values.data(), count * 4, nullptr, 0, nullptr));
    bench.device = bench.devices[1];
    const auto theirs = bench.createImmediateList(Group::CopyOnly, synchronous);
    ze_bool_t reaches = 1;
    CHECK(zeDeviceCanAccessPeer(bench.device, bench.devices[0], &reaches));
    EXPECT_FALSE(reaches);
    EXPECT_REFUSED(zeContextMakeMemoryResident(bench.context, bench.device, first.get(), 4), INVALID_ARGUMENT,
                   "cannot reach");
    CHECK(zeCommandListAppendMemoryCopy(theirs, second.get(), first.get(), count * 4, nullptr, 0, nullptr));
    EXPECT_TRUE(bench.read(second.get(), count) == values);
}

EMULATED_TEST(Work, CallsTheKernelNeitherForSmallAllocationsNorForLargeOnesAgain, EVERY_MACHINE) {
    const Bench bench;
    std::vector<zello::Buffer<char>> live;
    uint64_t before = 0;
    for (int round = 0; round < 1000; ++round) {
        for (const auto type : {ZE_MEMORY_TYPE_HOST, onGpu, ZE_MEMORY_TYPE_SHARED}) {
            live.push_back(bench.allocate<char>(type, 1000));
            bench.allocate<char>(type, 8 << 20);
        }
        // By then each tile has its slabs.
        before = round == 10 ? control::ioctlCount() : before;
    }
    EXPECT_EQ(control::ioctlCount(), before);
}

EMULATED_TEST(Work, GivesEachDeviceAllocationADescriptorWhenToldNotToPool, EVERY_MACHINE) {
    setenv("NADIR_POOL_DEVICE_MEMORY", "0", 1);
    const zello::Session session;
    const std::array memories{session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 1),
                              session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 1),
                              session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 1)};
    for (const auto &memory : memories) {
        ze_external_memory_export_fd_t exported{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                                .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
        ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
                                                     .pNext = &exported};
        EXPECT_EQ(zeMemGetAllocProperties(session.context, memory.get(), &properties, nullptr),
                  ZE_RESULT_SUCCESS);
    }
}

EMULATED_TEST(Work, TakesAnAllocationFromTheUsableMemoryOfItsTile, EVERY_MACHINE) {
    // Then i915 does not say what is in use.
    control::actAs(control::User::unprivileged);
    constexpr uint64_t size = 1 << 30;
    zello::Session session;
    auto *const card = session.device;
    const auto tiles = zello::enumerate(zeDeviceGetSubDevices, card);
    session.device = tiles.empty() ? card : tiles.back();
    const uint64_t ofCard = usableBytesOf(card);
    const uint64_t ofTile = usableBytesOf(session.device);
    auto memory = session.allocate<char>(onGpu, size);
    EXPECT_NEAR(ofCard - usableBytesOf(card), size, size * 0.125);
    EXPECT_EQ(ofTile - usableBytesOf(session.device), ofCard - usableBytesOf(card));
    EXPECT_EQ(ofCard, tiles.empty() ? ofTile : ofTile + usableBytesOf(tiles.front()));
    memory.reset();
    EXPECT_NEAR(usableBytesOf(card), ofCard, size * 0.125);
}

EMULATED_TEST(Work, LetsTheEngineRestAndStartsItAgain, "b580", "max1550x2") {
    Bench bench;
    const auto sum = bench.zeros<int>(onGpu, 1);
    const auto list = bench.createImmediateList(Group::Compute, synchronous);
    auto *const compute = engine(ZES_ENGINE_GROUP_COMPUTE_ALL);
    for (int round = 0; round < 3; ++round) {
        bench.launch(list, "add", 1, nullptr, sum.get(), 1);
        // An engine at its doorbell counts as busy.
        for (uint64_t active = 0, last = 1; active != last;
             active = get(zesEngineGetActivity, compute).activeTime) {
            last = active;
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }
    EXPECT_THAT(bench.read(sum.get(), 1), Each(3));
}

} // namespace
