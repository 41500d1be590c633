// A free waits for the work that can use the memory, and for no other.

#include "graph_test.h"

#include <future>

namespace {

class FreedMemoryTest : public GraphTest {
protected:
    void freeBlocking(void *memory) const {
        const ze_memory_free_ext_desc_t desc{ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, nullptr,
                                             ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE};
        CHECK(zeMemFreeExt(context, &desc, memory));
    }

    void makeResident(void *memory) const {
        CHECK(zeContextMakeMemoryResident(context, device, memory, sizeof(uint32_t)));
    }

    /// A kernel that copies `from` to `result`, although no argument points there.
    Owned<ze_kernel_handle_t> following(const uint32_t *from, ze_kernel_indirect_access_flags_t flags) {
        auto kernel = kernelOf("follow", &result, share<const uint32_t *>(1, from).data());
        CHECK(zeKernelSetIndirectAccess(kernel, flags));
        return kernel;
    }

    static constexpr ze_kernel_indirect_access_flags_t anyMemory = ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST |
                                                                   ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                                                                   ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
    uint32_t &result = newCell();
    ze_event_handle_t gate = newEvent();
};

class FreedMemoryReturns : public FreedMemoryTest {
protected:
    /// Allocates and frees more than the device has. `use` may free the memory itself.
    void churn(const std::function<void(zello::Buffer<uint32_t> &)> &use = [](auto &) {}) const {
        const uint64_t total = zello::enumerate(zeDeviceGetMemoryProperties, device,
                                                {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES})
                                   .at(0)
                                   .totalSize;
        const uint64_t bytes = std::min(total / 16, deviceProperties().maxMemAllocSize);
        for (uint64_t sum = 0; sum < total + total / 2; sum += bytes) {
            auto memory = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, bytes / sizeof(uint32_t));
            use(memory);
        }
    }

    void TearDown() override {
        CHECK(zeEventHostSignal(gate));
        finish(primary);
    }
};

TEST_F(FreedMemoryReturns, WhileAListOrAGraphIsHeldBack) {
    const auto recorded = createList(Group::Compute);
    store(recorded, result, 1, {.waits = {gate}});
    CHECK(zeCommandListClose(recorded));
    appendList(primary, recorded);
    replay(primary, capture([&] {
               link(primary, side);
               increment(side, result);
               link(side, primary);
           }));
    churn();
    churn([&](auto &memory) { store(copier, memory[0], 1); });
    churn([&](auto &memory) { freeBlocking(memory.release()); });
}

TEST_F(FreedMemoryReturns, WhileAKernelRuns) {
    const auto running = occupy(primary);
    freeBlocking(allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 1 << 20).release());
    // CUDA takes memory back only between kernels, so there an allocation that needs it waits.
    if (isNvidia())
        return;
    churn();
    churn([&](auto &memory) { freeBlocking(memory.release()); });
}

TEST_F(FreedMemoryReturns, WhileAnOlderKernelWithIndirectAccessIsHeldBack) {
    makeResident(&result);
    launch(primary, following(&result, anyMemory), {.waits = {gate}});
    churn([&](auto &memory) { makeResident(memory.get()); });
    churn([&](auto &memory) { launch(side, kernelOf("fold", memory.get(), 1U)); });
}

TEST_F(FreedMemoryReturns, ThoughAListThatIsNotSubmittedNamesIt) {
    const auto recorded = createList(Group::Compute);
    churn([&](auto &memory) { store(recorded, memory[0], 1); });
}

TEST_F(FreedMemoryReturns, OnceTheListThatHeldItsUserBackIsDestroyed) {
    churn([&](auto &memory) {
        const auto list = createImmediateList(Group::Compute, asynchronous);
        store(list, memory[0], 1, {.waits = {gate}});
        memory.reset();
    });
}

TEST_F(FreedMemoryReturns, OnceAnotherContextHasCopiedIt) {
    const zello::Session other;
    const auto list = other.createImmediateList(Group::Compute, asynchronous);
    const auto target = other.allocate<uint32_t>(ZE_MEMORY_TYPE_HOST, 1);
    // The allocations outrun the copies, so they must wait for them.
    const auto delay = [](void *) { std::this_thread::sleep_for(std::chrono::milliseconds(5)); };
    churn([&](auto &memory) {
        CHECK(
            FROM_DRIVER(zeCommandListAppendHostFunction)(list, delay, nullptr, nullptr, nullptr, 0, nullptr));
        CHECK(zeCommandListAppendMemoryCopyFromContext(list, target.get(), context, memory.get(),
                                                       sizeof(uint32_t), nullptr, 0, nullptr));
    });
}

/// In each test, work on `primary` is to copy the first word of `memory` to `result`, once the gate is open.
class FreedMemoryStays : public FreedMemoryTest {
protected:
    FreedMemoryStays() {
        store(direct, memory[0], original);
        barrier(primary, {.waits = {gate}});
    }

    /// Overwrites the memory if it has been given back.
    void reuse() {
        for (int count = 0; count < 3; ++count)
            store(direct, successors.emplace_back(allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, words))[0], 0);
    }

    void expectToBeRead(List reader, const uint32_t &target) {
        reuse();
        CHECK(zeEventHostSignal(gate));
        finish(reader);
        EXPECT_EQ(target, original);
    }

    void expectToBeReadAfterItsFree() {
        memory.reset();
        expectToBeRead(primary, result);
    }

    Owned<List> record(ze_kernel_handle_t kernel) const {
        auto list = createList(Group::Compute);
        launch(list, kernel);
        CHECK(zeCommandListClose(list));
        return list;
    }

    static constexpr uint32_t original = 77;
    static constexpr size_t words = 2 << 20;
    zello::Buffer<uint32_t> memory = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, words);
    std::vector<zello::Buffer<uint32_t>> successors;
};

TEST_F(FreedMemoryStays, ForAnArgumentInARecordedListThatIsDestroyed) {
    appendList(primary, record(kernelOf("fold_from", &result, 0U, memory.get())));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAPointerInAStructure) {
    const auto out = share<uint64_t>(6);
    const std::array<uint32_t *, 2> reference{memory.get()};
    launch(primary, kernelOf("echo", out.data(), uint8_t{}, uint16_t{}, uint64_t{}, std::array<uint32_t, 4>{},
                             reference, &result));
    copy(primary, result, reinterpret_cast<uint32_t &>(out[4]));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAKernelWithIndirectAccess) {
    launch(primary, following(memory.get(), anyMemory));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAnyKernelIfItIsResident) {
    makeResident(memory.get());
    launch(primary, following(memory.get(), 0));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAListThatWasRecordedBeforeItBecameResident) {
    const auto list = record(following(memory.get(), 0));
    makeResident(memory.get());
    appendList(primary, list);
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAGraphThatWasCapturedBeforeItBecameResident) {
    const auto kernel = following(memory.get(), 0);
    const Executable graph = capture([&] { launch(primary, kernel); });
    makeResident(memory.get());
    replay(primary, graph);
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForABranchOfAGraph) {
    replay(primary, capture([&] {
               link(primary, copier);
               copy(copier, result, memory[0]);
               link(copier, primary);
           }));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForWorkBehindARunningKernel) {
    CHECK(zeEventHostSignal(gate));
    auto running = occupy(primary);
    copy(primary, result, memory[0]);
    memory.reset();
    running.reset();
    expectToBeRead(primary, result);
}

TEST_F(FreedMemoryStays, ForACopyWhenItsIpcHandleIsClosed) {
    ze_ipc_mem_handle_t handle{};
    void *opened = nullptr;
    CHECK(zeMemGetIpcHandle(context, memory.get(), &handle));
    CHECK(zeMemOpenIpcHandle(context, device, handle, 0, &opened));
    copy(primary, result, *static_cast<uint32_t *>(opened));
    CHECK(zeMemCloseIpcHandle(context, opened));
    expectToBeReadAfterItsFree();
}

TEST_F(FreedMemoryStays, ForAnotherContextsCopyEvenWhenItsOwnContextIsDestroyed) {
    for (const bool isFreedFirst : {true, false}) {
        zello::Session other;
        auto foreign = other.allocate<uint32_t>(ZE_MEMORY_TYPE_HOST, words);
        foreign[0] = original;
        result = 0;
        CHECK(zeEventHostReset(gate));
        CHECK(zeCommandListAppendMemoryCopyFromContext(primary, &result, other.context, foreign.get(),
                                                       sizeof result, nullptr, 1, &gate));
        if (uint32_t *address = foreign.release(); isFreedFirst)
            CHECK(zeMemFree(other.context, address));
        destroy(other.context);
        expectToBeRead(primary, result);
    }
}

TEST_F(FreedMemoryStays, WhileABlockingFreeWaitsForItsUser) {
    launch(primary, kernelOf("fold_from", &result, 0U, memory.get()));
    auto freeing = std::async(std::launch::async, [&] {
        freeBlocking(memory.release());
        return result;
    });
    EXPECT_EQ(freeing.wait_for(std::chrono::nanoseconds(briefly)), std::future_status::timeout);
    CHECK(zeEventHostSignal(gate));
    EXPECT_EQ(freeing.get(), original);
}

TEST_F(FreedMemoryStays, AfterABlockingFreeThatDoesNotWaitForAHeldKernelWithIndirectAccess) {
    launch(primary, following(memory.get(), anyMemory));
    freeBlocking(memory.release());
    expectToBeRead(primary, result);
}

} // namespace
