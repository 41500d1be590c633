// Memory and events that are shared by handle or by descriptor.

#include "device_test.h"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <sys/stat.h>

namespace {

using zello::createEvent;
using zello::Owned;

class Ipc : public DeviceTest {
protected:
    Ipc() { needSharing(); }

    ze_ipc_mem_handle_t handleOf(const void *memory) const {
        ze_ipc_mem_handle_t handle{};
        CHECK(zeMemGetIpcHandle(context, memory, &handle));
        return handle;
    }

    static zello::Buffer<int> open(const zello::Session &session, const ze_ipc_mem_handle_t &handle) {
        void *memory = nullptr;
        CHECK(zeMemOpenIpcHandle(session.context, session.device, handle, 0, &memory));
        return {static_cast<int *>(memory), [&](int *start) { zeMemCloseIpcHandle(session.context, start); }};
    }

    static Owned<ze_event_pool_handle_t> open(const zello::Session &session,
                                              const ze_ipc_event_pool_handle_t &handle) {
        Owned pool(zeEventPoolCloseIpcHandle);
        CHECK(zeEventPoolOpenIpcHandle(session.context, handle, pool.address()));
        return pool;
    }

    /// Starts `body` in a process that has none of this one's descriptors but `kept`.
    pid_t start(const std::function<void(const zello::Session &)> &body, int kept = -1) const {
        needForking();
        const pid_t child = fork();
        if (child != 0)
            return child;
        for (int descriptor = 3; descriptor < 256; ++descriptor)
            if (descriptor != kept)
                close(descriptor);
        EXPECT_NO_THROW(body(zello::Session()));
        _exit(HasFailure() ? 1 : 0);
    }

    static bool succeeds(pid_t child) {
        int status = 0;
        return waitpid(child, &status, 0) == child && status == 0;
    }
};

TEST_F(Ipc, KeepsTheContentsAndSharesLaterWrites) {
    const int inherits = isHost() ? 1 : 0;
    for (const size_t count : {1, 3000, 5'000'000}) {
        const auto memory = allocate<int>(ZE_MEMORY_TYPE_HOST, count);
        const auto neighbour = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
        memory[count - 1] = 5;
        neighbour[0] = 1;
        const ze_ipc_mem_handle_t handle = handleOf(&memory[count / 2]);
        EXPECT_TRUE(succeeds(start([&](const zello::Session &session) {
            // A forked child shares a GPU's mappings with its parent.
            neighbour[0] += inherits;
            open(session, handle)[count - 1] *= 3;
        })));
        EXPECT_EQ(memory[count - 1], 15);
        EXPECT_EQ(neighbour[0], 1);
    }
}

TEST_F(Ipc, GivesEachOpeningAnAddressThatOutlivesTheOriginal) {
    // Too large for a pool, which would use it again.
    const size_t count = isHost() ? 10 : 1 << 20;
    auto memory = allocate<int>(ZE_MEMORY_TYPE_HOST, count);
    const ze_ipc_mem_handle_t handle = handleOf(memory.get());
    const auto first = open(*this, handle);
    const auto second = open(*this, handleOf(first.get()));
    memory[9] = 4;
    CHECK(zeMemPutIpcHandle(context, handle));
    memory.reset();
    const auto next = allocate<int>(ZE_MEMORY_TYPE_HOST, count);
    next[9] = 0;
    ++first[9];
    EXPECT_EQ(first.get() != second.get(), mapsFreely() || isNvidia());
    EXPECT_EQ(second[9], 5);
    EXPECT_EQ(next[9], 0);
}

TEST_F(Ipc, LosesNoWriteOfARunningKernel) {
    const uint32_t count = isHost() ? 1 << 20 : 1 << 10;
    constexpr int rounds = 100;
    const auto memory = allocate<int>(ZE_MEMORY_TYPE_HOST, count);
    std::fill_n(memory.get(), count, 0);
    const auto kernel = zello::createKernel(module("basic"), "add", memory.get(), 1);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto list = createImmediateList(Group::Compute, asynchronous);
    for (int round = 0; round < rounds; ++round)
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    const auto opened = open(*this, handleOf(memory.get()));
    CHECK(zeCommandListHostSynchronize(list, forever));
    EXPECT_EQ(std::count(opened.get(), opened.get() + count, rounds), count);
}

TEST_F(Ipc, OrdersTheListsOfTwoProcesses) {
    constexpr int rounds = 50;
    const auto cell = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    cell[0] = 0;
    const auto pool = createEventPool(2, ZE_EVENT_POOL_FLAG_IPC);
    // Each side adds to the cell in its turn.
    const auto play = [](const zello::Session &session, int *sum, ze_event_pool_handle_t events,
                         uint32_t side) {
        auto mine = createEvent(events, side);
        const auto theirs = createEvent(events, 1 - side);
        const auto module = session.createModule("basic");
        const auto kernel = zello::createKernel(module, "add", sum, side == 0 ? 1 : 100);
        const ze_group_count_t groups = zello::divideIntoGroups(kernel, 1);
        const auto list = session.createImmediateList(Group::Compute, asynchronous);
        if (side == 0)
            CHECK(zeEventHostSignal(mine));
        for (int round = 0; round < rounds; ++round) {
            CHECK(zeCommandListAppendWaitOnEvents(list, 1, mine.address()));
            CHECK(zeCommandListAppendEventReset(list, mine));
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, theirs, 0, nullptr));
        }
        CHECK(zeCommandListHostSynchronize(list, forever));
    };
    const ze_ipc_mem_handle_t memory = handleOf(cell.get());
    ze_ipc_event_pool_handle_t events{};
    CHECK(zeEventPoolGetIpcHandle(pool, &events));
    const pid_t child = start([&](const zello::Session &session) {
        play(session, open(session, memory).get(), open(session, events), 1);
    });
    play(*this, cell.get(), pool, 0);
    EXPECT_TRUE(succeeds(child));
    EXPECT_EQ(cell[0], rounds * 101);
}

TEST_F(Ipc, KeepsASignalAndItsTimesForWhoeverOpensThePoolLater) {
    const auto pool = createEventPool(1, ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto event = createEvent(pool, 0);
    CHECK(zeCommandListAppendBarrier(direct, event, 0, nullptr));
    ze_ipc_event_pool_handle_t handle{};
    CHECK(zeEventPoolGetIpcHandle(pool, &handle));
    std::array<ze_kernel_timestamp_result_t, 2> times{};
    CHECK(zeEventQueryKernelTimestamp(event, &times[0]));
    CHECK(zeEventQueryKernelTimestamp(createEvent(open(*this, handle), 0), &times[1]));
    EXPECT_EQ(times[0].global.kernelEnd, times[1].global.kernelEnd);
}

TEST_F(Ipc, TakesADescriptorThatWasPassedInPlaceOfTheFirstBytes) {
    auto memory = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    memory[0] = 8;
    ze_ipc_mem_handle_t handle = handleOf(memory.get());
    int descriptor = 0;
    std::memcpy(&descriptor, handle.data, sizeof descriptor);
    descriptor = dup(descriptor);
    memory.reset();
    void *none = nullptr;
    EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, handle, 0, &none), INVALID_ARGUMENT, "has freed");
    std::memcpy(handle.data, &descriptor, sizeof descriptor);
    EXPECT_TRUE(succeeds(
        start([&](const zello::Session &session) { EXPECT_EQ(open(session, handle)[0], 8); }, descriptor)));
    close(descriptor);
}

TEST_F(Ipc, ExportsAndImportsByDescriptor) {
    constexpr auto kind = ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD;
    const ze_external_memory_export_desc_t wish{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                                .flags = kind};
    ze_host_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, .pNext = &wish};
    void *original = nullptr;
    CHECK(zeMemAllocHost(context, &desc, 100, 0, &original));
    ze_external_memory_export_fd_t exported{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                            .flags = kind};
    ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES,
                                                 .pNext = &exported};
    CHECK(zeMemGetAllocProperties(context, original, &properties, nullptr));

    ze_external_memory_import_fd_t import{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr, kind,
                                          exported.fd};
    desc.pNext = &import;
    void *imported = nullptr;
    EXPECT_REFUSED(zeMemAllocHost(context, &desc, 1 << 24, 0, &imported), INVALID_SIZE, "descriptor");
    CHECK(zeMemAllocHost(context, &desc, 100, 0, &imported));
    static_cast<char *>(original)[99] = 'x';
    EXPECT_EQ(static_cast<char *>(imported)[99], 'x');

    // Intel's programs leave the size to the descriptor.
    void *whole = nullptr;
    size_t size = 0;
    CHECK(zeMemAllocHost(context, &desc, 0, 0, &whole));
    CHECK(zeMemGetAddressRange(context, whole, nullptr, &size));
    // On i915, a process has each object at one address.
    EXPECT_EQ(size, whole == original ? 100 : lseek(exported.fd, 0, SEEK_END));
    CHECK(zeMemFree(context, whole));

    // The application may close it. What gets its number then is not the driver's to close.
    close(exported.fd);
    EXPECT_REFUSED(zeMemAllocHost(context, &desc, 100, 0, &imported), INVALID_ARGUMENT,
                   "not an open descriptor");
    dup2(STDERR_FILENO, exported.fd);
    CHECK(zeMemFree(context, original));
    CHECK(zeMemFree(context, imported));
    EXPECT_EQ(close(exported.fd), 0);
}

TEST_F(Ipc, LeavesNoDescriptorBehind) {
    const auto descriptors = [] {
        std::multiset<std::pair<dev_t, ino_t>> files;
        for (const auto &entry : std::filesystem::directory_iterator("/proc/self/fd"))
            if (struct stat file{}; stat(entry.path().c_str(), &file) == 0)
                files.emplace(file.st_dev, file.st_ino);
        return files;
    };
    const auto before = descriptors();
    for (int round = 0; round < 200; ++round) {
        open(*this, handleOf(allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1).get()));
        const auto pool = createEventPool(1, ZE_EVENT_POOL_FLAG_IPC);
        ze_ipc_event_pool_handle_t handle{};
        CHECK(zeEventPoolGetIpcHandle(pool, &handle));
        open(*this, handle);
    }
    // A count would not do: what an earlier test freed may have been closed meanwhile.
    EXPECT_TRUE(std::ranges::includes(before, descriptors()));
}

TEST_F(Ipc, RefusesWhatIsNotAHandleOfThisKindAndVersion) {
    const auto memory = allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    const ze_ipc_mem_handle_t good = handleOf(memory.get());
    void *opened = nullptr;
    EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, {}, 0, &opened), INVALID_ARGUMENT,
                   "not made by Nadir");
    ze_ipc_mem_handle_t newer = good;
    ++newer.data[10];
    EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, newer, 0, &opened), UNSUPPORTED_VERSION, "version 2");
    ze_ipc_mem_handle_t longer = good;
    ++longer.data[52];
    EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, longer, 0, &opened), INVALID_ARGUMENT, "damaged");
    ze_event_pool_handle_t pool = nullptr;
    EXPECT_REFUSED(zeEventPoolOpenIpcHandle(context, std::bit_cast<ze_ipc_event_pool_handle_t>(good), &pool),
                   INVALID_ARGUMENT, "not that of an event pool");
    EXPECT_REFUSED(zeMemCloseIpcHandle(context, memory.get()), INVALID_ARGUMENT, "zeMemOpenIpcHandle");
    EXPECT_REFUSED(zeMemGetIpcHandle(context, &opened, &newer), INVALID_ARGUMENT, "no allocation");
    ze_ipc_event_pool_handle_t events{};
    EXPECT_REFUSED(zeEventPoolGetIpcHandle(createEventPool(1), &events), INVALID_SYNCHRONIZATION_OBJECT,
                   "FLAG_IPC");
}

} // namespace
