// What docs/security.md promises. tests/unit has the cache's part, and that of set-uid programs.

#include "device_test.h"
#include "support/temporary_folder.h"

#include <level_zero/zes_api.h>

#include <fcntl.h>
#include <sys/wait.h>

#include <bitset>

namespace {

std::bitset<1024> inheritableDescriptors() noexcept {
    std::bitset<1024> found;
    for (size_t descriptor = 0; descriptor < found.size(); ++descriptor)
        found[descriptor] = fcntl(static_cast<int>(descriptor), F_GETFD) == 0;
    return found;
}

const auto inheritableAtStart = inheritableDescriptors();

class Security : public DeviceTest {
protected:
    ze_ipc_mem_handle_t handleOf(const void *memory) const {
        needSharing();
        ze_ipc_mem_handle_t handle{};
        CHECK(zeMemGetIpcHandle(context, memory, &handle));
        return handle;
    }
};

TEST_F(Security, NoDescriptorOutlivesAnExec) {
    skipIf(isNvidia(), "CUDA has descriptors of its own");
    run(zello::createKernel(module("basic"), "add", share<int>(1).data(), 1), 1);
    const auto pool = createEventPool(1, ZE_EVENT_POOL_FLAG_IPC);
    const auto memory = allocate<char>(ZE_MEMORY_TYPE_DEVICE, 4 << 20);
    handleOf(memory.get());
    ze_external_memory_export_fd_t lent{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD,
                                        .flags = ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF};
    ze_memory_allocation_properties_t properties{.pNext = &lent};
    CHECK(zeMemGetAllocProperties(context, memory.get(), &properties, nullptr));
    zes_engine_stats_t activity{};
    for (auto *engine : zello::enumerate(zesDeviceEnumEngineGroups, device))
        zesEngineGetActivity(engine, &activity);
    zes_freq_state_t clock{};
    for (auto *domain : zello::enumerate(zesDeviceEnumFrequencyDomains, device))
        zesFrequencyGetState(domain, &clock);
    zesDeviceEventRegister(device, ZES_EVENT_TYPE_FLAG_DEVICE_DETACH);
    EXPECT_EQ(inheritableDescriptors(), inheritableAtStart);
}

TEST_F(Security, AnIpcHandleHoldsNothingButItsAllocation) {
    skipIf(!isHost(), "only the host's memory can be read as a file");
    share<char>(100, 'n');
    const auto shared = share<char>(100, 's');
    share<char>(100, 'n');
    const auto handle = std::bit_cast<std::array<int, 16>>(handleOf(shared.data()));
    std::string all(1 << 20, 0);
    all.resize(pread(handle[0], all.data(), all.size(), 0));
    EXPECT_EQ(all, std::string(100, 's') + std::string(getpagesize() - 100, 0));
}

TEST_F(Security, AnIpcHandleOpensForNoOtherUser) {
    skipIf(geteuid() != 0, "only root can become another user");
    skipIf(!isHost(), "another user may have no right to the GPU");
    const ze_ipc_mem_handle_t handle = handleOf(share<char>(100).data());
    const pid_t child = fork();
    if (child == 0) {
        closefrom(3);
        const zello::Session session;
        constexpr uid_t nobody = 65534;
        void *opened = nullptr;
        _exit(setuid(nobody) == 0 && zeMemOpenIpcHandle(session.context, session.device, handle, 0,
                                                        &opened) == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS
                  ? 0
                  : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
}

TEST_F(Security, BuildFlagsRunNothingAndWriteNothing) {
    const TemporaryFolder folder;
    const std::string file = folder.path() / "made";
    module("basic", "-g ; touch " + file + " $(touch " + file + ") `touch " + file + "` > " + file + " -o " +
                        file + " \" -output " + file + " -dump-opt-llvm=" + file +
                        " -igc_opts 'DumpToCustomDir=" + file + ",ShaderDumpEnable=1' @" + file);
    EXPECT_THAT(folder.entries(), testing::IsEmpty());
}

} // namespace
