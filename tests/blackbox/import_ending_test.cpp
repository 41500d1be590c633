// The application may unmap its own memory as soon as a release or a free of it has returned.

#include "command_test.h"

#include <nadir/intel_extensions.h>

#include <future>

namespace {

class ImportEnding : public CommandTest {
protected:
    struct alignas(4096) Page {
        std::array<uint32_t, 1024> words{};
    };

    void import(uint32_t &word) const {
        CHECK(FROM_DRIVER(zexDriverImportExternalPointer)(driver, &word, sizeof word));
    }
    ze_result_t release(uint32_t &word) const {
        return FROM_DRIVER(zexDriverReleaseImportedPointer)(driver, &word);
    }

    void map(ze_context_handle_t owner) const {
        const ze_external_memmap_sysmem_ext_desc_t memory{ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC,
                                                          nullptr, page.get(), sizeof(Page)};
        const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, &memory};
        void *mapped = nullptr;
        CHECK(zeMemAllocHost(owner, &desc, sizeof(Page), 0, &mapped));
    }

    /// `running` holds up a command that stores 7 in `target`.
    void expectToWait(
        std::shared_ptr<void> running, const std::function<ze_result_t()> &end,
        const std::function<void()> &meanwhile = [] {}) {
        auto seen = std::async(std::launch::async, [&] {
            CHECK(end());
            return std::atomic_ref(target).load();
        });
        EXPECT_EQ(seen.wait_for(std::chrono::nanoseconds(briefly)), std::future_status::timeout);
        meanwhile();
        running.reset();
        EXPECT_EQ(seen.get(), 7);
        finish(list);
    }

    const std::unique_ptr<Page> page = std::make_unique<Page>();
    uint32_t &target = page->words[0];
    uint32_t &neighbour = page->words[1];
    List list = newList();
};

TEST_F(ImportEnding, WaitsForACommand) {
    import(target);
    auto running = occupy(list);
    store(list, target, 7);
    expectToWait(std::move(running), [&] { return release(target); });
}

TEST_F(ImportEnding, WaitsThoughANeighbourKeepsThePage) {
    import(target);
    import(neighbour);
    auto running = occupy(list);
    store(list, target, 7);
    expectToWait(std::move(running), [&] { return release(target); });
    CHECK(release(neighbour));
}

TEST_F(ImportEnding, WaitsForACommandThatFollowsAnotherList) {
    import(target);
    ze_event_handle_t done = newEvent();
    auto running = occupy(newList(), {done});
    store(list, target, 7, {.waits = {done}});
    expectToWait(std::move(running), [&] { return release(target); });
}

TEST_F(ImportEnding, WaitsForAKernelWithThePointerInAStructure) {
    struct Reference {
        uint32_t *address;
        uint32_t amount;
    };
    const auto out = share<uint64_t>(6);
    import(neighbour);
    neighbour = 7;
    const auto kernel = kernelOf("echo", out.data(), uint8_t{}, uint16_t{}, uint64_t{},
                                 std::array<uint32_t, 4>{}, Reference{&neighbour, 0}, nullptr);
    auto running = occupy(list);
    launch(list, kernel);
    expectToWait(std::move(running), [&] {
        const ze_result_t result = release(neighbour);
        target = static_cast<uint32_t>(out[4]);
        return result;
    });
}

TEST_F(ImportEnding, WaitsForAKernelThatLoadsThePointer) {
    uint32_t &out = newCell();
    import(neighbour);
    neighbour = 7;
    const auto kernel = kernelOf("follow", &out, share<uint32_t *>(1, &neighbour).data());
    auto running = occupy(list);
    launch(list, kernel);
    expectToWait(std::move(running), [&] {
        const ze_result_t result = release(neighbour);
        target = out;
        return result;
    });
}

TEST_F(ImportEnding, DoesNotWaitForAKernelThatCannotReachIt) {
    import(target);
    import(neighbour); // It keeps the page, as CUDA waits for all kernels when it unpins one.
    auto running = occupy(list);
    CHECK(release(target));
    running.reset();
    CHECK(release(neighbour));
}

TEST_F(ImportEnding, InAHostFunctionDoesNotWaitForTheCommandsBehindThat) {
    import(target);
    ze_event_handle_t gate = newEvent();
    store(list, target, 7, {.waits = {gate}});
    std::packaged_task<ze_result_t()> end([&] { return release(target); });
    auto ended = end.get_future();
    CHECK(FROM_DRIVER(zeCommandListAppendHostFunction)(
        list, [](void *task) { (*static_cast<decltype(end) *>(task))(); }, &end, nullptr, nullptr, 0,
        nullptr));
    copy(list, neighbour, target);
    CHECK(zeEventHostSignal(gate));
    finish(list);
    CHECK(ended.get());
    EXPECT_EQ(neighbour, 7);
}

TEST_F(ImportEnding, ComesWithTheFreeOfTheAllocationThatItIsIn) {
    // The second allocation takes the first one's address.
    const ze_host_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    for (const size_t size : {64, 128}) {
        void *memory = nullptr;
        CHECK(zeMemAllocHost(context, &desc, size, 0, &memory));
        CHECK(FROM_DRIVER(zexDriverImportExternalPointer)(driver, memory, size));
        CHECK(zeMemFree(context, memory));
        if (size == 128)
            CHECK(release(*static_cast<uint32_t *>(memory)));
    }
}

TEST_F(ImportEnding, LetsOtherThreadsImportWhileItWaits) {
    import(target);
    auto running = occupy(list);
    store(list, target, 7);
    expectToWait(std::move(running), [&] { return release(target); }, [&] { import(neighbour); });
    CHECK(release(neighbour));
}

TEST_F(ImportEnding, OfAMappingWaitsForAnotherContext) {
    const zello::Session other;
    map(other.context);
    auto running = occupy(list);
    store(list, target, 7);
    expectToWait(std::move(running), [&] { return zeMemFree(other.context, page.get()); });
}

TEST_F(ImportEnding, OfAMappingWaitsForAListThatWasRecordedBefore) {
    const auto recorded = createList(Group::Compute);
    store(recorded, target, 7);
    CHECK(zeCommandListClose(recorded));
    map(context);
    auto running = occupy(list);
    appendList(list, recorded);
    expectToWait(std::move(running), [&] { return zeMemFree(context, page.get()); });
}

TEST_F(ImportEnding, WithinAMappingLeavesTheMapping) {
    map(context);
    import(target);
    CHECK(release(target));
    EXPECT_REFUSED(release(target), INVALID_ARGUMENT, "no range");
    launch(list, kernelOf("fold", &target, 7U));
    finish(list);
    EXPECT_EQ(target, 7);
    CHECK(zeMemFree(context, page.get()));
}

} // namespace
