// What is particular to NVIDIA's GPUs. Without one, these are skipped.

#include "blackbox/device_test.h"
#include "blackbox/new_process.h"
#include "blackbox/sysman_support.h"
#include "nvidia/applications_cuda.h"

#include <sys/wait.h>

#include <cmath>
#include <future>

namespace {

using testing::Each;

bool listsADriver() {
    uint32_t count = 0;
    return zeInit(0) == ZE_RESULT_SUCCESS && zeDriverGet(&count, nullptr) == ZE_RESULT_SUCCESS && count != 0;
}

/// Asked in a child, so that this process may still fork one that uses CUDA.
bool hasGpu() {
    static const bool found = [] {
        setenv("NADIR_BACKENDS", "nvidia", 1);
        const pid_t child = fork();
        if (child == 0)
            _exit(listsADriver() ? 0 : 1);
        int status = 0;
        return waitpid(child, &status, 0) == child && status == 0;
    }();
    return found;
}

class Work : public zello::Session {
public:
    template <class... Arguments>
    void launch(ze_command_list_handle_t list, ze_event_handle_t signal, uint32_t items, const char *name,
                Arguments... arguments) const {
        const auto kernel = zello::createKernel(module, name, arguments...);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, 0, nullptr));
    }

    void fill(ze_command_list_handle_t list, int *to, size_t count, int value) const {
        CHECK(zeCommandListAppendMemoryFill(list, to, &value, sizeof value, count * sizeof value, nullptr, 0,
                                            nullptr));
    }

    std::vector<int> read(const int *from, size_t count) const {
        std::vector<int> values(count);
        CHECK(zeCommandListAppendMemoryCopy(direct, values.data(), from, count * sizeof(int), nullptr, 0,
                                            nullptr));
        return values;
    }

    /// Has `later` run a kernel until the flag is set.
    zello::Buffer<int> occupy(ze_event_handle_t signal = nullptr) const {
        auto flag = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
        flag[0] = 0;
        launch(later, signal, 1, "wait_for_flag", flag.get());
        return flag;
    }

    void release(const zello::Buffer<int> &flag) const {
        EXPECT_EQ(zeCommandListHostSynchronize(later, 0), ZE_RESULT_NOT_READY);
        std::atomic_ref<int>(*flag.get()).store(1);
        CHECK(zeCommandListHostSynchronize(later, forever));
    }

    /// Has `later` fault. The kernel is held until its append has returned, which could report the loss too.
    void fault(ze_event_handle_t signal) const {
        int *flag = occupy().release();
        launch(later, signal, 1, "add", static_cast<int *>(nullptr), 1);
        std::atomic_ref(*flag).store(1);
    }

    const zello::Owned<ze_module_handle_t> module = createModule("basic");
    const zello::Owned<ze_command_list_handle_t> direct = createImmediateList(Group::Compute, synchronous);
    const zello::Owned<ze_command_list_handle_t> later = createImmediateList(Group::Compute, asynchronous);
};

/// Each test starts CUDA in a process of its own.
class OnGpu : public testing::Test {
protected:
    void SetUp() override {
        if (!hasGpu())
            GTEST_SKIP() << "there is no NVIDIA GPU";
    }
};

void faultAndWait() {
    const Work work;
    const auto pool = work.createEventPool(2);
    auto faulted = zello::createEvent(pool, 0);
    const auto behind = zello::createEvent(pool, 1);
    const auto other = work.createImmediateList(Group::CopyOnly, asynchronous);
    CHECK(zeCommandListAppendBarrier(other, behind, 1, faulted.address()));
    work.fault(faulted);
    EXPECT_EQ(zeEventHostSynchronize(behind, forever), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_EQ(zeEventHostSynchronize(faulted, forever), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_EQ(zeCommandListHostSynchronize(work.later, forever), ZE_RESULT_ERROR_DEVICE_LOST);
    EXPECT_EQ(zeDeviceGetStatus(work.device), ZE_RESULT_ERROR_DEVICE_LOST);
}

TEST_F(OnGpu, AFaultEndsEveryWait) {
    IN_NEW_PROCESS("", faultAndWait());
    IN_NEW_PROCESS("", const Work work; work.fault(nullptr);
                   EXPECT_EQ(zeCommandListHostSynchronize(work.later, forever), ZE_RESULT_ERROR_DEVICE_LOST));
}

void replay() {
    setenv("NADIR_LOG", "debug", 1);
    const Work work;
    constexpr size_t count = 1000;
    const auto sums = work.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto copy = work.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto pool = work.createEventPool(1);
    const auto halfway = zello::createEvent(pool, 0);
    const auto queue = work.createQueue(Group::Compute, synchronous);
    auto list = work.createList(Group::Compute);
    // The second recording lies where the first did.
    for (const int step : {1, 1000}) {
        CHECK(zeCommandListReset(list));
        work.fill(list, sums.get(), count, 0x01020304);
        for (int i = 0; i < 20; ++i)
            work.launch(list, i == 9 ? static_cast<ze_event_handle_t>(halfway) : nullptr, count, "add",
                        sums.get(), step);
        CHECK(zeCommandListAppendMemoryCopy(list, copy.get(), sums.get(), count * sizeof(int), nullptr, 0,
                                            nullptr));
        CHECK(zeCommandListClose(list));
        for (int round = 0; round < 4; ++round) {
            work.fill(work.direct, copy.get(), count, 0);
            CHECK(zeEventHostReset(halfway));
            CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
            EXPECT_EQ(zeEventQueryStatus(halfway), ZE_RESULT_SUCCESS);
            EXPECT_THAT(work.read(copy.get(), count), Each(0x01020304 + 20 * step));
        }
    }
}

TEST_F(OnGpu, AListThatComesAgainRunsAsGraphs) {
    IN_NEW_PROCESS("(10 commands have become a CUDA graph.*11 commands have.*){2}", replay());
}

void waitForTheFirstOfTwoLists() {
    const Work work;
    const auto value = work.allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    const auto flag = work.allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    flag[0] = 0;
    auto quick = work.createList(Group::Compute);
    auto held = work.createList(Group::Compute);
    work.launch(quick, nullptr, 1, "add", value.get(), 1);
    work.launch(held, nullptr, 1, "wait_for_flag", flag.get());
    const auto queue = work.createQueue(Group::Compute, asynchronous);
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    zello::Owned fence(zeFenceDestroy);
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    CHECK(zeCommandListClose(quick));
    CHECK(zeCommandListClose(held));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, quick.address(), fence));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, held.address(), nullptr));
    constexpr uint64_t tenSeconds = 10'000'000'000;
    EXPECT_EQ(zeFenceHostSynchronize(fence, tenSeconds), ZE_RESULT_SUCCESS);
    std::atomic_ref<int>(*flag.get()).store(1);
    CHECK(zeCommandQueueSynchronize(queue, forever));
}

TEST_F(OnGpu, AFenceDoesNotWaitForLaterLists) {
    IN_NEW_PROCESS("", waitForTheFirstOfTwoLists());
}

void workBesideAKernel() {
    const Work work;
    constexpr size_t count = 100 << 18;
    auto doomed = std::make_optional(work.createModule("samples"));
    const auto flag = work.occupy();
    const auto copier = work.createImmediateList(Group::CopyOnly, synchronous);
    for (int round = 0; round < 3; ++round) {
        const auto onHost = work.allocate<int>(ZE_MEMORY_TYPE_HOST, count);
        const auto onDevice = work.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
        onHost[count - 1] = round;
        CHECK(zeCommandListAppendMemoryCopy(copier, onDevice.get(), onHost.get(), count * sizeof(int),
                                            nullptr, 0, nullptr));
        EXPECT_THAT(work.read(&onDevice[count - 1], 1), Each(round));
        doomed.reset();
        work.launch(work.direct, nullptr, 1, "add", onDevice.get(), 1);
    }
    work.release(flag);
}

TEST_F(OnGpu, NoImageWaitsForAnotherQueuesKernel) {
    const Work work;
    const auto texels = work.allocate<int>(ZE_MEMORY_TYPE_HOST, 128);
    const auto flag = work.occupy();
    const ze_image_desc_t desc{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                               .type = ZE_IMAGE_TYPE_2D,
                               .format = {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT},
                               .width = 8,
                               .height = 8};
    for (int round = 1; round < 20; ++round) {
        zello::Owned image(zeImageDestroy);
        CHECK(zeImageCreate(work.context, work.device, &desc, image.address()));
        std::fill_n(texels.get(), 64, round);
        CHECK(zeCommandListAppendImageCopyFromMemory(work.direct, image, texels.get(), nullptr, nullptr, 0,
                                                     nullptr));
        CHECK(zeCommandListAppendImageCopyToMemory(work.direct, &texels[64], image, nullptr, nullptr, 0,
                                                   nullptr));
        EXPECT_EQ(texels[127], round);
    }
    work.release(flag);
}

TEST_F(OnGpu, NoCopyOrFreeWaitsForAnotherQueuesKernel) {
    IN_NEW_PROCESS("", workBesideAKernel());
}

/// A worker triples each of the owner's allocations.
void shareEveryKind() {
    constexpr size_t count = 1 << 19;
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe(ends.data()), 0);
    const pid_t worker = fork();
    if (worker == 0) {
        close(ends[1]);
        const Work work;
        std::pair<ze_ipc_mem_handle_t, uint32_t> shared;
        while (::read(ends[0], &shared, sizeof shared) == sizeof shared) {
            void *memory = nullptr;
            CHECK(zeMemOpenIpcHandle(work.context, work.device, shared.first, 0, &memory));
            work.launch(work.direct, nullptr, shared.second, "add", memory, 14);
            CHECK(zeMemCloseIpcHandle(work.context, memory));
        }
        _exit(0);
    }
    const Work work;
    std::vector<std::pair<int *, uint32_t>> ranges;
    std::vector<zello::Buffer<int>> buffers;
    for (const auto type : {ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_SHARED})
        for (const size_t size : {size_t{5}, size_t{5}, count})
            ranges.emplace_back(buffers.emplace_back(work.allocate<int>(type, size)).get(), size);
    ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = count * sizeof(int)};
    ze_physical_mem_handle_t physical = nullptr;
    void *reserved = nullptr;
    CHECK(zePhysicalMemCreate(work.context, work.device, &desc, &physical));
    CHECK(zeVirtualMemReserve(work.context, nullptr, desc.size, &reserved));
    CHECK(zeVirtualMemMap(work.context, reserved, desc.size, physical, 0,
                          ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    ranges.emplace_back(static_cast<int *>(reserved), count);
    for (const auto &[memory, size] : ranges) {
        work.fill(work.direct, memory, size, 7);
        std::pair shared(ze_ipc_mem_handle_t{}, size);
        CHECK(zeMemGetIpcHandle(work.context, memory, &shared.first));
        ASSERT_EQ(write(ends[1], &shared, sizeof shared), sizeof shared);
    }
    close(ends[1]);
    int status = 0;
    ASSERT_EQ(waitpid(worker, &status, 0), worker);
    ASSERT_EQ(status, 0);
    for (const auto &[memory, size] : ranges) {
        work.launch(work.direct, nullptr, size, "add", memory, 1);
        EXPECT_EQ(std::ranges::count(work.read(memory, size), 22), size);
    }
}

TEST_F(OnGpu, SharesEveryKindOfMemoryWithAnotherProcess) {
    IN_NEW_PROCESS("", shareEveryKind());
}

void monitorThenForkAndCompute() {
    CHECK(zesInit(0));
    uint32_t count = 1;
    zes_driver_handle_t driver = nullptr;
    CHECK(zesDriverGet(&count, &driver));
    auto *card = zello::enumerate(zesDeviceGet, driver).at(0);
    const ze_device_properties_t fromNvml = get(zesDeviceGetProperties, card).core;
    get(zesMemoryGetState, zello::enumerate(zesDeviceEnumMemoryModules, card).at(0));
    constexpr int notInitialized = 3;
    int devices = 0;
    EXPECT_EQ(callCuda("cuDeviceGetCount", &devices), notInitialized);

    const pid_t child = fork();
    if (child == 0)
        _exit(addOnDevice(20, 22));
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_TRUE(testing::ExitedWithCode(42)(status)) << status;

    const ze_device_properties_t fromCuda = firstDevice();
    EXPECT_THAT(fromNvml.uuid.id, testing::ElementsAreArray(fromCuda.uuid.id));
    EXPECT_STREQ(fromNvml.name, fromCuda.name);
    EXPECT_EQ(fromNvml.deviceId, fromCuda.deviceId);
    EXPECT_EQ(fromNvml.flags, fromCuda.flags);
    EXPECT_EQ(fromNvml.numSubslicesPerSlice, fromCuda.numSubslicesPerSlice);
    EXPECT_EQ(fromNvml.numThreadsPerEU, fromCuda.numThreadsPerEU);
    EXPECT_NEAR(static_cast<double>(fromNvml.maxMemAllocSize) / static_cast<double>(fromCuda.maxMemAllocSize),
                1, 0.02);
}

TEST_F(OnGpu, SysmanLeavesCudaUnstartedAndAgreesWithIt) {
    IN_NEW_PROCESS("", monitorThenForkAndCompute());
}

/// Has the driver open the GPU, allocate, load, wait, share and free, on this thread and on its own.
void useEveryPartOfTheDriver() {
    const Work work;
    constexpr size_t count = 1 << 20;
    const auto onHost = work.allocate<int>(ZE_MEMORY_TYPE_HOST, count);
    const auto onDevice = work.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto pool = work.createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto timed = zello::createEvent(pool, 0);
    work.fill(work.direct, onDevice.get(), count, 0);
    work.launch(work.later, timed, count, "add", onDevice.get(), 1);
    work.fill(work.later, onHost.get(), count, 7);
    CHECK(zeCommandListHostSynchronize(work.later, forever));

    auto list = work.createList(Group::Compute);
    for (int launches = 0; launches < 2; ++launches)
        work.launch(list, nullptr, count, "add", onDevice.get(), 1);
    CHECK(zeCommandListClose(list));
    const auto queue = work.createQueue(Group::Compute, synchronous);
    for (int round = 0; round < 3; ++round)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    EXPECT_THAT(work.read(onDevice.get(), 4), Each(7));

    // Sharing moves pinned memory, for which every GPU must be idle.
    ze_ipc_mem_handle_t handle{};
    CHECK(zeMemGetIpcHandle(work.context, onHost.get(), &handle));
    EXPECT_EQ(onHost[count - 1], 7);
    // So much is freed at once on the driver's thread, and the next allocation of host memory waits for that.
    work.allocate<char>(ZE_MEMORY_TYPE_DEVICE, size_t{5} << 28);
    work.allocate<int>(ZE_MEMORY_TYPE_HOST, 2 * count);
    CHECK(zeDeviceGetStatus(work.device));
}

/// `policy` says whether the driver is used on the capturing thread.
void captureWhileTheDriverWorks(std::launch policy) {
    constexpr unsigned nonBlocking = 1;
    constexpr int globalMode = 0;
    int device = 0;
    void *context = nullptr;
    void *stream = nullptr;
    void *word = nullptr;
    CHECK_CUDA("cuInit", 0U);
    CHECK_CUDA("cuDeviceGet", &device, 0);
    CHECK_CUDA("cuDevicePrimaryCtxRetain", &context, device);
    CHECK_CUDA("cuCtxPushCurrent_v2", context);
    CHECK_CUDA("cuStreamCreateWithPriority", &stream, nonBlocking, 0);
    CHECK_CUDA("cuMemAlloc_v2", &word, sizeof(int));

    CHECK_CUDA("cuStreamBeginCapture_v2", stream, globalMode);
    std::async(policy, useEveryPartOfTheDriver).get();
    CHECK_CUDA("cuMemsetD32Async", word, 42, size_t{1}, stream);
    void *graph = nullptr;
    CHECK_CUDA("cuStreamEndCapture", stream, &graph);

    void *executable = nullptr;
    int value = 0;
    CHECK_CUDA("cuGraphInstantiateWithFlags", &executable, graph, uint64_t{0});
    CHECK_CUDA("cuGraphLaunch", executable, stream);
    CHECK_CUDA("cuMemcpyAsync", &value, word, sizeof value, stream);
    CHECK_CUDA("cuStreamSynchronize", stream);
    EXPECT_EQ(value, 42);
    int mode = globalMode;
    CHECK_CUDA("cuThreadExchangeStreamCaptureMode", &mode);
    EXPECT_EQ(mode, globalMode) << "the driver has not restored the thread's mode";
}

TEST_F(OnGpu, LeavesTheApplicationsStreamCaptureIntact) {
    IN_NEW_PROCESS("", captureWhileTheDriverWorks(std::launch::deferred));
    IN_NEW_PROCESS("", captureWhileTheDriverWorks(std::launch::async));
}

constexpr int launchesBehind = 5000;

/// While a kernel is held, another thread calls `append` far more often than CUDA's launch queue has entries.
/// Meanwhile and afterwards, `wait` must time out. The alarm ends the process if a call blocks.
void waitBesideAppends(const zello::Buffer<int> &flag, const std::function<void()> &append,
                       const std::function<ze_result_t(uint64_t)> &wait) {
    alarm(60);
    const auto appendAll = [&] {
        for (int launches = 0; launches < launchesBehind; ++launches)
            append();
    };
    auto appending = std::async(std::launch::async, appendAll);
    for (bool isDone = false; !isDone;) {
        isDone = appending.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
        EXPECT_EQ(wait(0), ZE_RESULT_NOT_READY);
        EXPECT_EQ(wait(briefly), ZE_RESULT_NOT_READY);
    }
    std::atomic_ref(flag[0]).store(1);
    appending.get();
    CHECK(wait(forever));
}

void waitForAnImmediateList(bool throughAnEvent) {
    const Work work;
    const auto sum = work.allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    sum[0] = 0;
    const auto pool = work.createEventPool(1);
    const auto event = zello::createEvent(pool, 0);
    const auto flag = work.occupy(throughAnEvent ? static_cast<ze_event_handle_t>(event) : nullptr);
    waitBesideAppends(
        flag, [&] { work.launch(work.later, nullptr, 1, "add", sum.get(), 1); },
        [&](uint64_t timeout) {
            return throughAnEvent ? zeEventHostSynchronize(event, timeout)
                                  : zeCommandListHostSynchronize(work.later, timeout);
        });
    CHECK(zeCommandListHostSynchronize(work.later, forever));
    EXPECT_EQ(sum[0], launchesBehind);
}

void waitForAFence() {
    const Work work;
    const auto sum = work.allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    const auto flag = work.allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    sum[0] = flag[0] = 0;
    auto holding = work.createList(Group::Compute);
    auto adding = work.createList(Group::Compute);
    work.launch(holding, nullptr, 1, "wait_for_flag", flag.get());
    work.launch(adding, nullptr, 1, "add", sum.get(), 1);
    CHECK(zeCommandListClose(holding));
    CHECK(zeCommandListClose(adding));
    const auto queue = work.createQueue(Group::Compute, asynchronous);
    const ze_fence_desc_t desc{.stype = ZE_STRUCTURE_TYPE_FENCE_DESC};
    zello::Owned fence(zeFenceDestroy);
    CHECK(zeFenceCreate(queue, &desc, fence.address()));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, holding.address(), fence));
    waitBesideAppends(
        flag, [&] { CHECK(zeCommandQueueExecuteCommandLists(queue, 1, adding.address(), nullptr)); },
        [&](uint64_t timeout) { return zeFenceHostSynchronize(fence, timeout); });
    CHECK(zeCommandQueueSynchronize(queue, forever));
    EXPECT_EQ(sum[0], launchesBehind);
}

TEST_F(OnGpu, AWaitForAListTimesOutWhileTheLaunchQueueIsFull) {
    IN_NEW_PROCESS("", waitForAnImmediateList(false));
}

TEST_F(OnGpu, AWaitForAnEventTimesOutWhileTheLaunchQueueIsFull) {
    IN_NEW_PROCESS("", waitForAnImmediateList(true));
}

TEST_F(OnGpu, AWaitForAFenceTimesOutWhileTheLaunchQueueIsFull) {
    IN_NEW_PROCESS("", waitForAFence());
}

void divideAndTakeRoots() {
    const Work work;
    constexpr size_t count = 4096;
    const auto values = work.allocate<float>(ZE_MEMORY_TYPE_HOST, 2 * count);
    const auto module = work.createModule("rounding", "-ze-fp32-correctly-rounded-divide-sqrt");
    const auto kernel = zello::createKernel(module, "divide_and_root", values.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    CHECK(zeCommandListAppendLaunchKernel(work.direct, kernel, &groups, nullptr, 0, nullptr));
    for (size_t i = 0; i < count; ++i) {
        const auto x = static_cast<float>(i);
        ASSERT_EQ(values[2 * i], x / (x + 7)) << i;
        ASSERT_EQ(values[2 * i + 1], std::sqrt(x)) << i;
    }
}

TEST_F(OnGpu, RoundsQuotientsAndRootsCorrectlyWhenAsked) {
    IN_NEW_PROCESS("", divideAndTakeRoots());
}

} // namespace
