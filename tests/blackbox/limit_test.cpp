// Past each limit of docs/robustness.md comes a refusal, in a process that has little memory and CPU time.

#include "new_process.h"

#include <sys/mman.h>
#include <sys/resource.h>

namespace {

class Limits : public DeviceTest {
protected:
    /// The compiler inherits both.
    static void cap() {
        const rlimit memory{size_t{1} << 30, size_t{1} << 30};
        const rlimit seconds{10, 10};
        ASSERT_TRUE(setrlimit(RLIMIT_DATA, &memory) == 0 && setrlimit(RLIMIT_CPU, &seconds) == 0);
    }

    ze_result_t build(std::string_view bytes, ze_module_format_t format = ZE_MODULE_FORMAT_IL_SPIRV) const {
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = format,
                                    .inputSize = bytes.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(bytes.data())};
        zello::Owned module(zeModuleDestroy);
        return zeModuleCreate(context, device, &desc, module.address(), nullptr);
    }

    void refuseHugeModules() const {
        constexpr size_t bytes = size_t{8} << 30;
        const std::string_view zeros(
            static_cast<char *>(mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)), bytes);
        EXPECT_REFUSED(build(zeros.substr(0, (256 << 20) + 4)), INVALID_SIZE, "limit");
        EXPECT_REFUSED(build(zeros, ZE_MODULE_FORMAT_NATIVE), INVALID_SIZE, "limit");
    }

    void refuseHugeKernels() const {
        EXPECT_REFUSED(build(zello::readSpirv("too_private")), MODULE_BUILD_FAILURE, "more private memory");
        EXPECT_REFUSED(build(zello::readSpirv("too_local")), MODULE_BUILD_FAILURE, "more local memory");
    }

    void refuseHugeCalls() {
        const auto kernel = zello::createKernel(module("basic"), "add", nullptr, 0);
        const ze_group_count_t groups{UINT32_MAX, UINT32_MAX, UINT32_MAX};
        EXPECT_REFUSED(zeCommandListAppendLaunchKernel(direct, kernel, &groups, nullptr, 0, nullptr),
                       INVALID_ARGUMENT, "group");
        ze_event_handle_t event = nullptr;
        EXPECT_REFUSED(zeCommandListAppendBarrier(direct, nullptr, (1 << 24) + 1, &event), INVALID_SIZE,
                       "numWaitEvents");

        std::vector<ze_base_properties_t> chain(65, {.stype = ZE_STRUCTURE_TYPE_FORCE_UINT32});
        for (size_t link = 1; link < chain.size(); ++link)
            chain[link - 1].pNext = &chain[link];
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                          .pNext = chain.data()};
        EXPECT_REFUSED(zeDeviceGetProperties(device, &properties), INVALID_ARGUMENT, "longer than 64");
        properties.pNext = &chain[1];
        CHECK(zeDeviceGetProperties(device, &properties));
    }
};

TEST_F(Limits, OfModulesAndCallsAreKeptCheaply) {
    needKernels();
    IN_NEW_PROCESS("", cap(); refuseHugeModules(); refuseHugeCalls());
}

TEST_F(Limits, OfKernelsAreKeptCheaply) {
    skipIf(isIntelGpu(), "Intel's compiler has limits of its own");
    IN_NEW_PROCESS("", cap(); refuseHugeKernels());
}

TEST_F(Limits, OfTheSystemOnFilesAreNoSignal) {
    const auto share = [&] {
        const rlimit small{1 << 20, 1 << 20};
        setrlimit(RLIMIT_FSIZE, &small);
        ze_event_pool_desc_t desc{
            .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, .flags = ZE_EVENT_POOL_FLAG_IPC, .count = 1 << 16};
        ze_event_pool_handle_t pool = nullptr;
        EXPECT_REFUSED(zeEventPoolCreate(context, &desc, 0, nullptr, &pool), OUT_OF_HOST_MEMORY, "ulimit -f");
    };
    IN_NEW_PROCESS("", share());
}

// Together they have more than a thread's stack.
TEST_F(Limits, LeaveRoomForTheLargestPrivateArrays) {
    skipIf(!isHost(), "a GPU has less");
    for (const char *flags : {"", "-ze-opt-disable", "-nadir-one-lane"}) {
        const auto out = share<uint32_t>(128);
        run(zello::createKernel(module("most_private", flags), "large", out.data(), 7), {64, 1, 1},
            {2, 1, 1});
        for (size_t item = 0; item < out.size(); ++item)
            ASSERT_EQ(out[item], item + 1) << flags;
    }
}

} // namespace
