// The driver inside somebody else's process: forks, exits, signals, and a long life.

#include "new_process.h"
#include "support/usage.h"

#include <dlfcn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <xmmintrin.h>

#include <cfenv>
#include <csignal>
#include <cstring>

namespace {

using namespace std::chrono_literals;

TEST(Process, WorksAgainInAForkedChild) {
    ASSERT_EQ(addOnDevice(1, 2), 3);
    const bool isOnCuda = firstDevice().vendorId == 0x10de;
    const pid_t child = fork();
    // CUDA refuses such a child, and the host stands in unless NADIR_BACKENDS leaves it out.
    if (uint32_t drivers = 0;
        child == 0 && isOnCuda && (zeDriverGet(&drivers, nullptr) != ZE_RESULT_SUCCESS || drivers == 0))
        _exit(42);
    if (child == 0)
        _exit(addOnDevice(20, 22));
    int status = 0;
    waitpid(child, &status, 0);
    EXPECT_TRUE(testing::ExitedWithCode(42)(status)) << status;
    EXPECT_EQ(addOnDevice(3, 4), 7);
}

TEST(Process, ExitsWhileAKernelRuns) {
    IN_NEW_PROCESS(
        "", const zello::Session session; const auto flag = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 1);
        flag[0] = 0; const auto module = session.createModule("basic");
        const auto kernel = zello::createKernel(module, "wait_for_flag", flag.get());
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, 1);
        const auto list = session.createImmediateList(Group::Compute, asynchronous);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr)); std::exit(0));
}

std::jthread keepAdding() {
    return std::jthread([](const std::stop_token &stop) {
        while (!stop.stop_requested())
            ASSERT_EQ(addOnDevice(5, 6), 11);
    });
}

TEST(Process, ForksWhileOtherThreadsSubmit) {
    ASSERT_EQ(addOnDevice(1, 2), 3);
    if (firstDevice().vendorId == 0x10de)
        GTEST_SKIP() << "CUDA does not work in a process that is forked after it has started";
    const std::array threads{keepAdding(), keepAdding(), keepAdding()};
    for (int round = 0; round < 10; ++round) {
        const pid_t child = fork();
        if (child == 0)
            _exit(addOnDevice(20, 22));
        int status = 0;
        waitpid(child, &status, 0);
        ASSERT_TRUE(testing::ExitedWithCode(42)(status)) << status;
    }
}

TEST(Process, ExitsWhileOtherThreadsBuildAndWait) {
    const auto leaveBusy = [](std::chrono::milliseconds after) {
        setenv("NADIR_CACHE_SIZE", "0", 1);
        static const auto *session = new zello::Session;
        static const auto *pool = new auto(session->createEventPool(1));
        static const auto *event = new auto(zello::createEvent(*pool, 0));
        std::thread([] { zeEventHostSynchronize(*event, forever); }).detach();
        // The loader goes at exit too, so what returns then must not call it again.
        std::thread([] {
            const auto module = session->createModule("math");
            std::this_thread::sleep_for(1h);
        }).detach();
        std::this_thread::sleep_for(after);
    };
    for (const auto after : {20ms, 60ms}) {
        IN_NEW_PROCESS("", leaveBusy(after));
    }
}

TEST(Process, UsesTheDeviceWhileItExits) {
    const auto addAtExit = [] {
        CHECK(zeInit(0));
        // CUDA starts when the drivers are listed, and ends before the exit handlers that are older than
        // that.
        if (const char *backends = std::getenv("NADIR_BACKENDS");
            backends == nullptr || std::strstr(backends, "nvidia") != nullptr) {
            uint32_t count = 0;
            CHECK(zeDriverGet(&count, nullptr));
        }
        std::atexit([] { _exit(addOnDevice(1, -1)); });
        addOnDevice(1, 2);
        std::exit(1);
    };
    IN_NEW_PROCESS("", addAtExit());
}

std::atomic<pid_t> strayHandler;

TEST(Process, KeepsItsSignalsAndIsNotDisturbedByThem) {
    const auto handlers = [] {
        std::vector<void (*)(int)> all;
        for (int signal = 1; signal < SIGRTMIN - 2; ++signal)
            if (struct sigaction action{}; sigaction(signal, nullptr, &action) == 0)
                all.push_back(action.sa_handler);
        return all;
    };
    const auto addUnderFire = [&] {
        struct sigaction action{}; // Without SA_RESTART.
        action.sa_handler = [](int) { strayHandler = gettid() != getpid() ? gettid() : strayHandler.load(); };
        sigaction(SIGALRM, &action, nullptr);
        const auto before = handlers();
        const bool isOnCuda = firstDevice().vendorId == 0x10de; // Its threads are not the driver's.
        const itimerval often{{0, 500}, {0, 500}};
        setitimer(ITIMER_REAL, &often, nullptr);
        for (int round = 0; round < 3; ++round)
            EXPECT_EQ(addOnDevice(1, 2), 3);
        EXPECT_EQ(handlers(), before);
        // Now only a thread of the driver's could take it.
        sigaddset(&action.sa_mask, SIGALRM);
        pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
        EXPECT_EQ(addOnDevice(1, 2), 3);
        EXPECT_TRUE(strayHandler == 0 || isOnCuda);
        const itimerval never{};
        setitimer(ITIMER_REAL, &never, nullptr);
    };
    IN_NEW_PROCESS("", setenv("NADIR_CACHE_SIZE", "0", 1); addUnderFire());
}

TEST(Process, MayHaveAnLlvmOfItsOwn) {
    IN_NEW_PROCESS("", ASSERT_NE(dlopen("libLLVM.so.19.1", RTLD_NOW | RTLD_GLOBAL), nullptr);
                   setenv("NADIR_CACHE_SIZE", "0", 1); EXPECT_EQ(addOnDevice(1, 2), 3));
}

TEST(Process, KeepsItsFloatingPointModeToItself) {
    const auto addInOddMode = [] {
        constexpr unsigned flushingDenormals = 0x8040, raisedFlags = 0x3f;
        std::fesetround(FE_UPWARD);
        feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
        _mm_setcsr(_mm_getcsr() | flushingDenormals);
        const unsigned mode = _mm_getcsr() | raisedFlags;
        const zello::Session session;
        const auto module = session.createModule("basic");
        const auto values = session.allocate<float>(ZE_MEMORY_TYPE_SHARED, 4);
        std::ranges::copy(std::array{1.0F, 0x1p-30F, 0x1p127F, 0x1p127F}, values.get());
        const auto kernel = zello::createKernel(module, "add_pairs", values.get());
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, 2);
        CHECK(zeCommandListAppendLaunchKernel(session.createImmediateList(Group::Compute, synchronous),
                                              kernel, &groups, nullptr, 0, nullptr));
        EXPECT_EQ(values[0], 1.0F);
        EXPECT_EQ(values[2], std::numeric_limits<float>::infinity());
        EXPECT_EQ(_mm_getcsr() | raisedFlags, mode);
    };
    IN_NEW_PROCESS("", addInOddMode());
}

using LongLife = DeviceTest;

// The process's own CPU time is compared with a fixed sleep, so a busy machine does not matter.
TEST_F(LongLife, WaitsAsleep) {
    const auto pool = createEventPool(2, ZE_EVENT_POOL_FLAG_IPC);
    auto gate = zello::createEvent(pool, 0);
    const auto done = zello::createEvent(pool, 1);
    const auto later = createImmediateList(Group::Compute, asynchronous);
    CHECK(zeCommandListAppendBarrier(later, done, 1, gate.address()));
    auto list = createList(Group::Compute);
    CHECK(zeCommandListAppendWaitOnEvents(list, 1, gate.address()));
    CHECK(zeCommandListClose(list));
    const auto queue = createQueue(Group::Compute, asynchronous);
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    zello::Owned fence(zeFenceDestroy);
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), fence));

    const std::array waiters{std::jthread([&] { CHECK(zeEventHostSynchronize(done, forever)); }),
                             std::jthread([&] { CHECK(zeCommandListHostSynchronize(later, forever)); }),
                             std::jthread([&] { CHECK(zeCommandQueueSynchronize(queue, forever)); }),
                             std::jthread([&] { CHECK(zeFenceHostSynchronize(fence, forever)); })};
    std::this_thread::sleep_for(500ms);
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(1s);
    EXPECT_LT(std::clock() - before, waiters.size() * CLOCKS_PER_SEC / 50);
    CHECK(zeEventHostSignal(gate));
}

TEST_F(LongLife, HoldsNoMoreAfterTenThousandOfEverything) {
    constexpr size_t page = 2 << 20;
    const auto useEverything = [] {
        const zello::Session session;
        const auto memory = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 1);
        const auto onDevice = session.allocate<int>(ZE_MEMORY_TYPE_DEVICE, 100);
        // This module has no fence of system scope, for each of which libcuda 580 leaks 2 KiB on an H100.
        const auto module = session.createModule("commands");
        const auto kernel = zello::createKernel(module, "fold", memory.get(), 1);
        const auto pool = session.createEventPool(1, ZE_EVENT_POOL_FLAG_IPC);
        auto event = zello::createEvent(pool, 0);
        auto list = session.createList(Group::Compute);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, 1);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, event, 0, nullptr));
        CHECK(zeCommandListClose(list));
        const auto later = session.createImmediateList(Group::CopyOnly, asynchronous);
        CHECK(zeCommandListAppendMemoryCopy(later, onDevice.get(), memory.get(), 4, nullptr, 1,
                                            event.address()));
        CHECK(zeCommandQueueExecuteCommandLists(session.createQueue(Group::Compute, synchronous), 1,
                                                list.address(), nullptr));
        CHECK(zeCommandListHostSynchronize(later, forever));

        ze_ipc_mem_handle_t handle{};
        void *start = nullptr;
        CHECK(zeMemGetIpcHandle(session.context, onDevice.get(), &handle));
        CHECK(zeMemOpenIpcHandle(session.context, session.device, handle, 0, &start));
        CHECK(zeMemCloseIpcHandle(session.context, start));
        // The context frees these.
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = page};
        ze_physical_mem_handle_t physical = nullptr;
        CHECK(zePhysicalMemCreate(session.context, session.device, &desc, &physical));
        CHECK(zeVirtualMemReserve(session.context, nullptr, page, &start));
        CHECK(
            zeVirtualMemMap(session.context, start, page, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    };
    needKernels();
    needSharing();
    for (int round = 0; round < 120; ++round)
        useEverything();
    std::this_thread::sleep_for(50ms);
    const Usage before = Usage::now();
    for (int round = 0; round < (isHost() ? 10'000 : 200); ++round)
        useEverything();
    Usage after = Usage::settledTo(before);
    // The NVIDIA back end frees memory and modules on a thread of its own, once the GPU is idle.
    for (int naps = 0; naps < 1000 && !after.isLevelWith(before); ++naps, after = Usage::now())
        std::this_thread::sleep_for(5ms);
    EXPECT_TRUE(after.isLevelWith(before)) << before << '\n' << after;
}

} // namespace
