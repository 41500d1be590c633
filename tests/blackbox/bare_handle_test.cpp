// IPC handles of which a client has kept only the descriptor, and has set the other bytes to zero.

#include "bare_handle.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <numeric>

namespace {

class BareHandle : public DeviceTest {
protected:
    BareHandle() { needSharing(); }

    ze_ipc_mem_handle_t handleOf(const void *memory) const {
        ze_ipc_mem_handle_t handle{};
        CHECK(zeMemGetIpcHandle(context, memory, &handle));
        return handle;
    }

    /// The receiver closes its descriptor at once, as oneCCL does.
    zello::Buffer<int> openBare(const void *memory) const {
        const int received = dup(descriptorIn(handleOf(memory)));
        void *opened = nullptr;
        CHECK(zeMemOpenIpcHandle(receiver_.context, device, bare<ze_ipc_mem_handle_t>(received), 0, &opened));
        EXPECT_EQ(close(received), 0);
        CHECK(zeMemPutIpcHandle(receiver_.context, bare<ze_ipc_mem_handle_t>(received)));
        return {static_cast<int *>(opened),
                [this](int *start) { zeMemCloseIpcHandle(receiver_.context, start); }};
    }

    void expectToOpen(int *memory, size_t count) const {
        std::vector<int> written(count);
        std::iota(written.begin(), written.end(), 1);
        const auto opened = openBare(memory);
        CHECK(zeCommandListAppendMemoryCopy(writer_, opened.get(), written.data(), count * sizeof(int),
                                            nullptr, 0, nullptr));
        std::vector<int> read(count);
        CHECK(zeCommandListAppendMemoryCopy(direct, read.data(), memory, count * sizeof(int), nullptr, 0,
                                            nullptr));
        EXPECT_TRUE(read == written) << count;
    }

private:
    const zello::Session receiver_;
    const zello::Owned<ze_command_list_handle_t> writer_ =
        receiver_.createImmediateList(Group::Compute, synchronous);
};

TEST_F(BareHandle, OpensAtItsAllocationWhateverLiesAroundThat) {
    for (const auto type : {ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_HOST}) {
        for (const size_t count : {25, 10'000, 300'000}) {
            // Where a card has two tiles, each has its turn.
            std::vector<zello::Buffer<int>> earlier;
            std::generate_n(std::back_inserter(earlier), 2, [&] { return allocate<int>(type, count); });
            const auto withNeighbours = allocate<int>(type, count);
            expectToOpen(withNeighbours.get(), count);
        }
    }
}

TEST_F(BareHandle, OpensAtALoneAllocationThatDoesNotStartItsSlab) {
    std::vector<zello::Buffer<int>> earlier;
    std::generate_n(std::back_inserter(earlier), 2, [&] { return allocate<int>(ZE_MEMORY_TYPE_DEVICE, 25); });
    const auto lone = allocate<int>(ZE_MEMORY_TYPE_DEVICE, 25);
    earlier.clear();
    expectToOpen(lone.get(), 25);
}

TEST_F(BareHandle, OpensAnEventPoolWithItsSizeAndFlags) {
    constexpr ze_event_pool_flags_t flags = ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    const auto pool = createEventPool(3, flags);
    const auto event = zello::createEvent(pool, 2);
    ze_ipc_event_pool_handle_t handle{};
    CHECK(zeEventPoolGetIpcHandle(pool, &handle));
    handle = bare<ze_ipc_event_pool_handle_t>(descriptorIn(handle));
    zello::Owned opened(zeEventPoolCloseIpcHandle);
    CHECK(zeEventPoolOpenIpcHandle(context, handle, opened.address()));
    CHECK(zeEventPoolPutIpcHandle(context, handle));

    ze_event_pool_flags_t openedFlags = 0;
    CHECK(zeEventPoolGetFlags(opened, &openedFlags));
    EXPECT_EQ(openedFlags & flags, flags);
    EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
    CHECK(zeEventHostSignal(zello::createEvent(opened, 2)));
    EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_SUCCESS);
    const ze_event_desc_t beyond{.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .index = 3};
    ze_event_handle_t none = nullptr;
    EXPECT_REFUSED(zeEventCreate(opened, &beyond, &none), INVALID_ARGUMENT, "has 3 events");
}

TEST_F(BareHandle, LetsTheExporterCloseItsDescriptor) {
    const std::array memories{allocate<int>(ZE_MEMORY_TYPE_DEVICE, 25),
                              allocate<int>(ZE_MEMORY_TYPE_DEVICE, 25),
                              allocate<int>(ZE_MEMORY_TYPE_DEVICE, 25)};
    for (const size_t count : {25, 300'000}) {
        auto memory = allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
        // It closes the descriptor, and another file gets the number.
        const int number = dup2(STDERR_FILENO, descriptorIn(handleOf(memory.get())));
        expectToOpen(memory.get(), count);
        memory.reset();
        EXPECT_EQ(close(number), 0);
    }
}

TEST_F(BareHandle, IsRefusedIfItsDescriptorStandsForSomethingElse) {
    void *opened = nullptr;
    ze_event_pool_handle_t pool = nullptr;
    const int notMemory = open("/dev/null", O_RDWR | O_CLOEXEC);
    EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, bare<ze_ipc_mem_handle_t>(notMemory), 0, &opened),
                   INVALID_ARGUMENT, "does not stand for memory");
    close(notMemory);
    for (const int closed : {notMemory, -1}) {
        EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, bare<ze_ipc_mem_handle_t>(closed), 0, &opened),
                       INVALID_ARGUMENT, "not an open descriptor");
        EXPECT_REFUSED(zeEventPoolOpenIpcHandle(context, bare<ze_ipc_event_pool_handle_t>(closed), &pool),
                       INVALID_ARGUMENT, "not an open descriptor");
    }
    const auto memory = allocate<int>(ZE_MEMORY_TYPE_HOST, 1);
    EXPECT_REFUSED(
        zeEventPoolOpenIpcHandle(
            context, bare<ze_ipc_event_pool_handle_t>(descriptorIn(handleOf(memory.get()))), &pool),
        INVALID_ARGUMENT, "not that of an event pool");
}

TEST_F(BareHandle, MapsTheAllocationOrNothing) {
    const std::array memories{
        allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1), allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1),
        allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1), allocate<int>(ZE_MEMORY_TYPE_DEVICE, 300'000)};
    int value = 0;
    for (const auto &memory : memories) {
        ++value;
        CHECK(zeCommandListAppendMemoryCopy(direct, memory.get(), &value, sizeof value, nullptr, 0, nullptr));
        void *mapped = mmap(nullptr, sizeof value, PROT_READ | PROT_WRITE, MAP_SHARED,
                            descriptorIn(handleOf(memory.get())), 0);
        const bool canBeMapped = isHost() || (isIntelGpu() && &memory == &memories.back());
        ASSERT_TRUE(mapped != MAP_FAILED || !canBeMapped) << value;
        if (mapped != MAP_FAILED) {
            EXPECT_EQ(*static_cast<int *>(mapped), value);
            munmap(mapped, sizeof value);
        }
    }
}

} // namespace
