// The calls with which outside clients start, with their habits. docs/clients.md has the clients themselves.

#include "bare_handle.h"
#include "fabric_test.h"
#include "new_process.h"
#include "support/driver_function.h"

#include <nadir/intel_extensions.h>
#include <sys/mman.h>

namespace {

using zello::enumerate;

/// As from the stack or from malloc.
template <class Structure>
Structure uninitialised() {
    Structure structure;
    std::memset(&structure, 0xa5, sizeof structure);
    return structure;
}

class Client : public DeviceTest {
protected:
    Client() { needSharing(); }

    std::vector<ze_device_handle_t> devicesAndTheirParts() const {
        std::vector<ze_device_handle_t> all = devices;
        for (auto *whole : devices)
            std::ranges::copy(enumerate(zeDeviceGetSubDevices, whole), std::back_inserter(all));
        return all;
    }

    /// MPICH and oneCCL register their own buffers.
    void importAndRelease() const {
        std::vector<char> buffer(10'000);
        CHECK(FROM_DRIVER(zexDriverImportExternalPointer)(driver, buffer.data(), buffer.size()));
        void *base = nullptr;
        CHECK(FROM_DRIVER(zexDriverGetHostPointerBaseAddress)(driver, &buffer[5000], &base));
        EXPECT_EQ(base, buffer.data());
        CHECK(FROM_DRIVER(zexDriverReleaseImportedPointer)(driver, buffer.data()));
    }

    void store(int *memory, int value) const {
        CHECK(zeCommandListAppendMemoryCopy(direct, memory, &value, sizeof value, nullptr, 0, nullptr));
    }

    int load(const void *memory) const {
        int value = 0;
        CHECK(zeCommandListAppendMemoryCopy(direct, &value, memory, sizeof value, nullptr, 0, nullptr));
        return value;
    }
};

/// Its start changes how the process allocates, so each test has a process of its own.
class Mpich : public Client {
protected:
    void start() {
        CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
        EXPECT_EQ(deviceProperties().type, ZE_DEVICE_TYPE_GPU);
        for (auto *each : devicesAndTheirParts()) {
            const auto groups = enumerate(zeDeviceGetCommandQueueGroupProperties, each,
                                          uninitialised<ze_command_queue_group_properties_t>());
            // It takes the first group to compute, and the second to copy.
            EXPECT_NE(groups.at(0).flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE, 0);
            EXPECT_NE(groups.at(1).flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY, 0);
        }
        getHandles = FROM_DRIVER(zexMemGetIpcHandles);
        openHandles = FROM_DRIVER(zexMemOpenIpcHandles);
        importAndRelease();
    }

    ze_ipc_mem_handle_t handleOf(const int *memory) const {
        ze_memory_allocation_properties_t properties{.stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
        CHECK(zeMemGetAllocProperties(own.context, memory, &properties, nullptr));
        EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_DEVICE);
        uint32_t count = 0;
        CHECK(getHandles(own.context, memory, &count, nullptr));
        EXPECT_EQ(count, 1);
        std::array<ze_ipc_mem_handle_t, 2> handles{};
        CHECK(getHandles(own.context, memory, &count, handles.data()));
        return handles[0];
    }

    void openAnotherContextsMemory() const {
        const auto memory = allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
        store(memory.get(), 7);
        ze_ipc_mem_handle_t handle = handleOf(memory.get());
        const int received = dup(descriptorIn(handle));
        std::array handles{withDescriptor(handle, received), handle};
        void *opened = nullptr;
        EXPECT_REFUSED(openHandles(context, device, 2, handles.data(), 0, &opened), INVALID_ARGUMENT,
                       "one IPC handle");
        CHECK(openHandles(context, device, 1, handles.data(), 0, &opened));
        EXPECT_EQ(load(opened), 7);
        CHECK(zeMemCloseIpcHandle(context, opened));
        EXPECT_EQ(close(received), 0);
        CHECK(zeMemPutIpcHandle(own.context, handle));
        uint32_t count = 0;
        EXPECT_REFUSED(getHandles(own.context, &count, &count, nullptr), INVALID_ARGUMENT, "no allocation");
    }

    void mapSmallAllocations() const {
        std::vector<zello::Buffer<int>> memories;
        std::generate_n(std::back_inserter(memories), 4,
                        [&] { return allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1); });
        for (int value = 1; const auto &memory : memories) {
            void *mapped = mmap(nullptr, sizeof value, PROT_READ | PROT_WRITE, MAP_SHARED,
                                descriptorIn(handleOf(memory.get())), 0);
            ASSERT_NE(mapped, MAP_FAILED);
            *static_cast<int *>(mapped) = ++value;
            munmap(mapped, sizeof value);
            EXPECT_EQ(load(memory.get()), value);
        }
    }

    /// It never sees the application's context.
    const zello::Session own;
    decltype(&zexMemGetIpcHandles) getHandles = nullptr;
    decltype(&zexMemOpenIpcHandles) openHandles = nullptr;
};

TEST_F(Mpich, StartsAndOpensAnAllocationOfTheApplication) {
    IN_NEW_PROCESS("", start(); openAnotherContextsMemory());
}

TEST_F(Mpich, CopiesSmallMessagesThroughAMappingOfTheDescriptor) {
    skipIf(isNvidia(), "the CPU cannot map an NVIDIA GPU's memory");
    IN_NEW_PROCESS("", start(); mapSmallAllocations());
}

using OneCcl = Client;

TEST_F(OneCcl, StartsAndFindsWhichDevicesAreLinked) {
    CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    importAndRelease();
    // Below this version it does not ask for the vertices of its own devices.
    EXPECT_GE(get(zeDriverGetProperties, driver, uninitialised<ze_driver_properties_t>()).driverVersion,
              17002026);
    for (auto *each : devicesAndTheirParts()) {
        EXPECT_THAT(enumerate(zesDeviceEnumFabricPorts, each), testing::IsEmpty());
        for (auto *peer : devicesAndTheirParts()) {
            ze_bool_t reaches = 0;
            CHECK(zeDeviceCanAccessPeer(each, peer, &reaches));
            // It opens a peer's memory wherever it finds an edge.
            EXPECT_TRUE(reaches != 0 || edgesBetween(get(zeDeviceGetFabricVertexExp, each),
                                                     get(zeDeviceGetFabricVertexExp, peer))
                                            .empty());
        }
    }
}

using OneDnn = Client;

TEST_F(OneDnn, LearnsWhatItsEngineNeeds) {
    size_t length = 0;
    CHECK(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, nullptr, &length));
    std::string version(++length, 0);
    CHECK(FROM_DRIVER(zeIntelGetDriverVersionString)(driver, version.data(), &length));
    EXPECT_THAT(version.c_str(), testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));

    ze_device_ip_version_ext_t generation{.stype = ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT};
    ze_eu_count_ext_t units{.stype = ZE_STRUCTURE_TYPE_EU_COUNT_EXT, .pNext = &generation};
    get(zeDeviceGetProperties, device, {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &units});
    EXPECT_EQ(generation.ipVersion != 0, isIntelGpu());
    EXPECT_GT(units.numTotalEUs, 0);
    EXPECT_GT(get(zeDeviceGetModuleProperties, device).maxArgumentsSize, 0);
}

} // namespace
