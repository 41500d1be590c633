// What a handle gives away, and what it holds on to, when a GPU keeps allocations in slabs. The host passes
// the same tests with pages of their own.

#include "bare_handle.h"
#include "support/usage.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include <set>

namespace {

constexpr std::array everyType{ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_SHARED};

class SharedSlab : public DeviceTest {
protected:
    static constexpr char given = 'g';
    static constexpr char secret = 's';

    SharedSlab() { needSharing(); }

    void fill(char *memory, size_t size, char value) const {
        CHECK(zeCommandListAppendMemoryFill(copier_, memory, &value, 1, size, nullptr, 0, nullptr));
    }

    zello::Buffer<char> filled(ze_memory_type_t type, size_t size, char value) const {
        auto memory = allocate<char>(type, size);
        fill(memory.get(), size, value);
        return memory;
    }

    std::string read(const void *memory, size_t size) const {
        std::string bytes(size, 0);
        CHECK(zeCommandListAppendMemoryCopy(copier_, bytes.data(), memory, size, nullptr, 0, nullptr));
        return bytes;
    }

    ze_ipc_mem_handle_t handleOf(const void *memory) const {
        ze_ipc_mem_handle_t handle{};
        CHECK(zeMemGetIpcHandle(context, memory, &handle));
        return handle;
    }

    zello::Buffer<char> open(const ze_ipc_mem_handle_t &handle) const {
        void *memory = nullptr;
        CHECK(zeMemOpenIpcHandle(context, device, handle, 0, &memory));
        return {static_cast<char *>(memory), [this](char *start) { zeMemCloseIpcHandle(context, start); }};
    }

    /// All that a process can import when it is passed the handle's descriptor, and has no other rights.
    std::string behindDescriptorOf(const ze_ipc_mem_handle_t &handle) const {
        const int descriptor = descriptorIn(handle);
        struct stat file{};
        zello::require(fstat(descriptor, &file) == 0, "a handle to start with a descriptor");
        // A lease holds the handle, and nothing else.
        if (ze_ipc_mem_handle_t label{}; file.st_size == sizeof label) {
            EXPECT_EQ(pread(descriptor, &label, sizeof label, 0), sizeof label);
            EXPECT_EQ(descriptorIn(label), -1);
            EXPECT_THAT(std::span(label.data).subspan(4, 8), testing::ElementsAreArray(&handle.data[4], 8));
            const ze_external_memory_import_fd_t import{ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, nullptr,
                                                        ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD, descriptor};
            const ze_host_mem_alloc_desc_t desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, &import};
            void *none = nullptr;
            EXPECT_REFUSED(zeMemAllocHost(context, &desc, 0, 0, &none), INVALID_ARGUMENT,
                           "zeMemOpenIpcHandle");
            return {};
        }
        // Another context knows nothing of the allocations at these addresses.
        const zello::Session receiver;
        ze_ipc_mem_handle_t whole{};
        CHECK(zeMemGetIpcHandleFromFileDescriptorExp(receiver.context, descriptor, &whole));
        void *memory = nullptr;
        CHECK(zeMemOpenIpcHandle(receiver.context, device, whole, 0, &memory));
        std::string bytes(file.st_size, 0);
        CHECK(zeCommandListAppendMemoryCopy(receiver.createImmediateList(Group::CopyOnly, synchronous),
                                            bytes.data(), memory, bytes.size(), nullptr, 0, nullptr));
        return bytes;
    }

    static size_t countOf(char value, const std::string &bytes) { return std::ranges::count(bytes, value); }

private:
    const zello::Owned<ze_command_list_handle_t> copier_ = createImmediateList(Group::CopyOnly, synchronous);
};

TEST_F(SharedSlab, ADescriptorGivesNoNeighbourNeitherEarlierNorLater) {
    for (const auto type : everyType) {
        for (const size_t size : {100, 60'000, 1 << 20}) {
            const auto earlier = filled(type, size, secret);
            const auto shared = filled(type, size, given);
            const ze_ipc_mem_handle_t handle = handleOf(shared.get());
            const auto later = filled(type, size, secret);
            EXPECT_EQ(countOf(secret, behindDescriptorOf(handle)), 0) << type << ", " << size;

            // It opens all the same, and whoever has opened it gives no more away.
            const auto opened = open(handle);
            EXPECT_EQ(countOf(given, read(opened.get(), size)), size);
            const ze_ipc_mem_handle_t passedOn = handleOf(opened.get());
            EXPECT_EQ(countOf(given, read(open(passedOn).get(), size)), size);
            EXPECT_EQ(countOf(secret, behindDescriptorOf(passedOn)), 0) << type << ", " << size;
        }
    }
}

TEST_F(SharedSlab, TheDescriptorOfALoneAllocationGivesItAndNothingThatWasFreedOrComesLater) {
    for (const auto type : everyType) {
        // The large one is given the memory of a larger one that was freed.
        for (const size_t size : {100, (2 << 20) + 100}) {
            // Where a card has two tiles, each has its turn.
            for (int round = 0; round < 2; ++round)
                std::ignore =
                    std::pair(filled(type, size + size / 8, secret), filled(type, size + size / 8, secret));
            const auto shared = filled(type, size, given);
            const ze_ipc_mem_handle_t handle = handleOf(shared.get());
            const auto later = filled(type, size, secret);
            const std::string reached = behindDescriptorOf(handle);
            EXPECT_EQ(countOf(given, reached), size) << type << ", " << size;
            EXPECT_EQ(countOf(0, reached), reached.size() - size) << type << ", " << size;
        }
    }
}

TEST_F(SharedSlab, AnOldHandleNeverStandsForANewAllocation) {
    for (const auto type : everyType) {
        const std::array neighbours{allocate<char>(type, 100), allocate<char>(type, 100)};
        for (const auto &neighbour : neighbours)
            handleOf(neighbour.get());
        const ze_ipc_mem_handle_t old = handleOf(allocate<char>(type, 100).get());
        const auto next = allocate<char>(type, 100);
        handleOf(next.get());
        void *opened = nullptr;
        EXPECT_REFUSED(zeMemOpenIpcHandle(context, device, old, 0, &opened), INVALID_ARGUMENT, "has freed");
    }
}

TEST_F(SharedSlab, WhatIsStillOpenIsNotUsedAgain) {
    for (const auto type : everyType) {
        const std::array neighbours{allocate<char>(type, 100), allocate<char>(type, 100)};
        auto shared = filled(type, 100, given);
        const auto opened = open(handleOf(shared.get()));
        shared.reset();
        handleOf(neighbours[0].get());
        const auto next = filled(type, 100, secret);
        EXPECT_EQ(read(opened.get(), 100), std::string(100, given));
    }
}

TEST_F(SharedSlab, MemoryAndDescriptorsComeBackBetweenAllocationsThatStay) {
    constexpr size_t size = 60'000;
    constexpr size_t rounds = 300;
    for (const auto type : everyType) {
        std::vector<zello::Buffer<char>> staying;
        staying.reserve(2 + rounds);
        for (int tile = 0; tile < 2; ++tile)
            staying.push_back(allocate<char>(type, 64));
        const Usage before = Usage::now();
        std::set<uintptr_t> places;
        for (size_t round = 0; round < rounds; ++round) {
            auto shared = allocate<char>(type, size);
            staying.push_back(allocate<char>(type, 64));
            places.insert(reinterpret_cast<uintptr_t>(staying.back().get()) / size);
            auto opened = open(handleOf(shared.get()));
            // Either side may be the first to let go.
            (round < rounds / 2 ? shared : opened).reset();
        }
        EXPECT_LE(Usage::settledTo(before).descriptors, before.descriptors) << type;
        // They would lie far apart if the ranges between them were lost. The host gives each a page.
        if (!isHost()) {
            EXPECT_LT(places.size(), rounds / 10) << type;
        }
    }
}

TEST_F(SharedSlab, AnotherUserOpensByDescriptorOnlyWhatHasNoNeighbours) {
    skipIf(geteuid() != 0, "only root can become another user");
    needForking();
    const auto alone = filled(ZE_MEMORY_TYPE_HOST, 100, given);
    const ze_ipc_mem_handle_t ofAlone = handleOf(alone.get());
    const std::array neighbours{filled(ZE_MEMORY_TYPE_HOST, 100, secret),
                                filled(ZE_MEMORY_TYPE_HOST, 100, given)};
    const ze_ipc_mem_handle_t ofNeighbour = handleOf(neighbours[1].get());
    const bool hasSlabs = !isHost();
    // The child inherits the descriptors, as if they had been passed to it.
    const pid_t child = fork();
    if (child == 0) {
        const zello::Session session;
        session.allocate<char>(ZE_MEMORY_TYPE_HOST, 1); // It opens the GPU while it may.
        constexpr uid_t nobody = 65534;
        EXPECT_EQ(setuid(nobody), 0);
        void *opened = nullptr;
        EXPECT_EQ(zeMemOpenIpcHandle(session.context, session.device, ofAlone, 0, &opened),
                  ZE_RESULT_SUCCESS);
        EXPECT_TRUE(opened != nullptr && static_cast<char *>(opened)[99] == given);
        for (const auto &handle : {ofNeighbour, bare<ze_ipc_mem_handle_t>(descriptorIn(ofNeighbour))}) {
            const ze_result_t result =
                zeMemOpenIpcHandle(session.context, session.device, handle, 0, &opened);
            if (hasSlabs)
                EXPECT_REFUSED(result, INSUFFICIENT_PERMISSIONS, "ze_external_memory_export_desc_t");
            else
                EXPECT_EQ(result, ZE_RESULT_SUCCESS);
        }
        _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

} // namespace
