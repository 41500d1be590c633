// Start-up and settings. Each case runs in a process of its own.

#include "device_test.h"
#include "new_process.h"

#include <level_zero/zes_api.h>
#include <nadir/nadir.h>

#include <sched.h>

namespace {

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

void expectSameSysman(zes_device_handle_t one, zes_device_handle_t other) {
    const auto modules = zello::enumerate(zesDeviceEnumMemoryModules, one);
    const auto others = zello::enumerate(zesDeviceEnumMemoryModules, other);
    EXPECT_EQ(modules.size(), others.size());
    // A loader that intercepts wraps what comes from zesInit in handles of its own.
    if (std::getenv("ZE_ENABLE_LOADER_INTERCEPT") == nullptr) {
        EXPECT_EQ(modules, others);
    }
}

TEST(StartUp, GivesTheSameSysmanWheneverItIsAskedFor) {
    for (const int setAt : {0, 1, 2}) {
        IN_NEW_PROCESS("", unsetenv("ZES_ENABLE_SYSMAN"); if (setAt == 0) setenv("ZES_ENABLE_SYSMAN", "1", 1);
                       const zello::Session session; if (setAt == 1) setenv("ZES_ENABLE_SYSMAN", "1", 1);
                       CHECK(zesInit(0)); uint32_t count = 1; zes_driver_handle_t driver = nullptr;
                       CHECK(zesDriverGet(&count, &driver));
                       expectSameSysman(session.device, zello::enumerate(zesDeviceGet, driver).at(0)));
    }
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

} // namespace
