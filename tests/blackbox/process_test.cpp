// Start-up, settings, fork and exit. Each case runs in a process of its own.

#include "device_test.h"
#include "new_process.h"
#include "support/temporary_folder.h"

#include <level_zero/zes_api.h>
#include <nadir/nadir.h>

#include <sched.h>
#include <sys/wait.h>

#include <csignal>

namespace {

using testing::HasSubstr;

/// Builds and runs a kernel, from initialising on.
int addOnDevice(int x, int y) {
    const zello::Session session;
    const auto cell = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 512);
    std::fill_n(cell.get(), 512, x);
    const auto module = session.createModule("samples");
    const auto ones = session.allocate<int>(ZE_MEMORY_TYPE_SHARED, 512);
    std::fill_n(ones.get(), 512, 1);
    const auto kernel = zello::createKernel(module, "scale_and_add", cell.get(), ones.get(), y);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, 512);
    CHECK(zeCommandListAppendLaunchKernel(session.createImmediateList(Group::Compute, synchronous), kernel,
                                          &groups, nullptr, 0, nullptr));
    return cell[511];
}

ze_device_properties_t firstDevice() {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(zello::Session().device, &properties));
    return properties;
}

uint32_t countDrivers(ze_init_driver_type_flags_t flags) {
    ze_init_driver_type_desc_t desc{.stype = ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC, .flags = flags};
    uint32_t count = 0;
    return zeInitDrivers(&count, nullptr, &desc) == ZE_RESULT_SUCCESS ? count : 0;
}

void expectSysmanAlone() {
    CHECK(zesInit(0));
    uint32_t count = 1;
    zes_driver_handle_t driver = nullptr;
    CHECK(zesDriverGet(&count, &driver));
    EXPECT_FALSE(
        zello::enumerate(zesDeviceEnumMemoryModules, zello::enumerate(zesDeviceGet, driver).at(0)).empty());
}

TEST(StartUp, WorksInAnyOrder) {
    const std::array<std::function<void()>, 3> steps{
        expectSysmanAlone, [] { EXPECT_EQ(addOnDevice(1, 2), 3); },
        [] { EXPECT_GT(countDrivers(ZE_INIT_DRIVER_TYPE_FLAG_GPU), 0); }};
    std::array order{0, 1, 2};
    do {
        IN_NEW_PROCESS("", for (const int step : order) steps[step]());
    } while (std::ranges::next_permutation(order).found);
}

TEST(StartUp, OffersSysmanThroughCoreHandlesWithoutZesInit) {
    IN_NEW_PROCESS("", setenv("ZES_ENABLE_SYSMAN", "1", 1); EXPECT_FALSE(
                       zello::enumerate(zesDeviceEnumMemoryModules, zello::Session().device).empty()));
}

TEST(StartUp, IsNoNpuDriver) {
    IN_NEW_PROCESS("", EXPECT_EQ(countDrivers(ZE_INIT_DRIVER_TYPE_FLAG_NPU), 0));
    IN_NEW_PROCESS("", EXPECT_EQ(zeInit(ZE_INIT_FLAG_VPU_ONLY), ZE_RESULT_ERROR_UNINITIALIZED));
}

TEST(StartUp, ReadsSettingsAsPeopleTypeThem) {
    for (const char *backends : {"host", " Host, ", "HOST;host\r\n"}) {
        IN_NEW_PROCESS("", setenv("NADIR_BACKENDS", backends, 1); setenv("NADIR_HOST_ISA", " AVX-512", 1);
                       EXPECT_EQ(firstDevice().deviceId, NADIR_HOST_DEVICE_ID);
                       EXPECT_EQ(countDrivers(ZE_INIT_DRIVER_TYPE_FLAG_GPU), 1));
    }
}

TEST(StartUp, NamesTheSettingAndTheEntryThatAreWrong) {
    IN_NEW_PROCESS("NADIR_BACKENDS: \"hots\" is not one of host, intel, nvidia",
                   setenv("NADIR_BACKENDS", "host,hots", 1);
                   EXPECT_EQ(zeInit(0), ZE_RESULT_ERROR_UNINITIALIZED));
}

TEST(StartUp, GivesTheHostOnlyTheCpusOfTheAffinityMask) {
    IN_NEW_PROCESS("", cpu_set_t one{}; CPU_SET(sched_getcpu(), &one); sched_setaffinity(0, sizeof one, &one);
                   setenv("NADIR_BACKENDS", "host", 1); EXPECT_EQ(firstDevice().numSubslicesPerSlice, 1);
                   EXPECT_EQ(addOnDevice(1, 2), 3));
}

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

/// The folder is made once, by the test's own process, and its children find it in the environment.
class Cache : public testing::Test {
protected:
    Cache() {
        if (std::getenv(variable) == nullptr)
            setenv(variable, folder.emplace().path().c_str(), 1);
    }
    ~Cache() override { unsetenv(variable); }

    static void build() {
        setenv("NADIR_LOG", "debug", 1);
        setenv("NADIR_CACHE_DIR", std::getenv(variable), 1);
        EXPECT_EQ(addOnDevice(1, 2), 3);
    }

    static constexpr const char *variable = "TEST_CACHE_FOLDER";
    std::optional<TemporaryFolder> folder;
    const testing::Matcher<const std::string &> compiles = HasSubstr("compiling");
};

TEST_F(Cache, SparesTheNextProcessTheCompiler) {
    IN_NEW_PROCESS(compiles, build());
    IN_NEW_PROCESS(Not(compiles), build());
    IN_NEW_PROCESS(compiles, setenv("NADIR_BUILD_FLAGS", "-cl-opt-disable", 1); build());
}

TEST_F(Cache, MendsACutEntry) {
    IN_NEW_PROCESS(compiles, build());
    if (folder)
        std::filesystem::resize_file(folder->entries().at(0), 100);
    IN_NEW_PROCESS(compiles, build());
    IN_NEW_PROCESS(Not(compiles), build());
}

TEST_F(Cache, IsDoneWithoutWhereItCannotBeKept) {
    IN_NEW_PROCESS(compiles, setenv(variable, "/dev/null/cache", 1); build());
}

TEST_F(Cache, IsFilledInAnApplicationThatIgnoresItsChildren) {
    IN_NEW_PROCESS(compiles, std::signal(SIGCHLD, SIG_IGN); close(STDIN_FILENO); build());
}

} // namespace
