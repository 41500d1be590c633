// Which cards are listed, and when CUDA starts. Each case runs in a process of its own, on the stand-ins.

#include "blackbox/new_process.h"
#include "blackbox/sysman_support.h"
#include "nvidia/stand_in/card.h"
#include "nvidia/stand_in/cuda/controls.h"

#include <sys/wait.h>

#include <cstring>

namespace {

using stand_in::hasCudaStarted;
using testing::ElementsAreArray;
using zello::enumerate;

using Buses = std::vector<uint32_t>;

std::vector<zes_device_handle_t> sysmanDevices() {
    CHECK(zesInit(0));
    uint32_t count = 1;
    zes_driver_handle_t driver = nullptr;
    CHECK(zesDriverGet(&count, &driver));
    return enumerate(zesDeviceGet, driver);
}

uint32_t busOf(const ze_device_uuid_t &uuid) {
    for (const stand_in::Card &card : stand_in::cards())
        if (std::memcmp(card.uuid().bytes, uuid.id, sizeof uuid.id) == 0)
            return card.bus;
    return 0;
}

/// Sysman, and then core, list these cards in this order.
void expectCards(const Buses &expected, bool needsCuda = false) {
    Buses buses;
    for (auto *device : sysmanDevices()) {
        buses.push_back(get(zesDevicePciGetProperties, device).address.bus);
        EXPECT_EQ(busOf(get(zesDeviceGetProperties, device).core.uuid), buses.back());
    }
    EXPECT_THAT(buses, ElementsAreArray(expected));
    EXPECT_EQ(hasCudaStarted(), needsCuda);
    buses.clear();
    for (auto *device : zello::Session().devices) {
        buses.push_back(busOf(get(zeDeviceGetProperties, device).uuid));
        EXPECT_EQ(get(zesDevicePciGetProperties, device).address.bus, buses.back());
    }
    EXPECT_THAT(buses, ElementsAreArray(expected));
}

class Discovery : public testing::Test {
protected:
    Discovery() {
        setenv("NADIR_BACKENDS", "nvidia", 1);
        unsetenv("CUDA_VISIBLE_DEVICES");
        unsetenv("CUDA_DEVICE_ORDER");
        stand_in::cards() = {{.bus = 1}, {.bus = 2}, {.bus = 3}};
    }

    /// CUDA numbers the faster cards first.
    static void makeTheFirstCardSlower() { stand_in::card() = {.bus = 1, .deviceId = 0x20b0, .major = 8}; }

    static void expectVisible(const std::string &setting, const Buses &expected, bool needsCuda = false) {
        SCOPED_TRACE(setting);
        IN_NEW_PROCESS("", setenv("CUDA_VISIBLE_DEVICES", setting.c_str(), 1);
                       expectCards(expected, needsCuda));
    }
};

std::string uuidOfCard(size_t index) {
    return stand_in::cards().at(index).uuidText();
}

void monitorAndThenCompute() {
    // The loader's static build makes this call from inside zesInit. The mask makes it sort the cards.
    setenv("ZE_AFFINITY_MASK", "1", 1);
    CHECK(zeInit(0));
    const auto devices = sysmanDevices();
    ASSERT_EQ(devices.size(), 3);
    const zes_device_properties_t before = get(zesDeviceGetProperties, devices[1]);
    get(zesMemoryGetState, enumerate(zesDeviceEnumMemoryModules, devices[1]).at(0));
    get(zesPowerGetEnergyCounter, enumerate(zesDeviceEnumPowerDomains, devices[1]).at(0));
    EXPECT_FALSE(hasCudaStarted());

    EXPECT_EQ(addOnDevice(1, 2), 3);
    EXPECT_EQ(busOf(firstDevice().uuid), 2);
    EXPECT_EQ(get(zesDeviceGetProperties, zello::Session().device).core.coreClockRate,
              before.core.coreClockRate);
}

TEST_F(Discovery, SysmanDoesNotStartCuda) {
    IN_NEW_PROCESS("", monitorAndThenCompute());
}

TEST_F(Discovery, ListsCardsInPciOrderWhoeverStartsCuda) {
    makeTheFirstCardSlower();
    IN_NEW_PROCESS("", expectCards({1, 2, 3}));
    IN_NEW_PROCESS("", cuInit(0); expectCards({1, 2, 3}, true));
}

TEST_F(Discovery, AppliesCudaVisibleDevicesWithoutCuda) {
    expectVisible("1", {2});
    expectVisible("2,0", {1, 3});
    expectVisible("0,-1,2", {1});
    expectVisible("1,3,0", {2});
    expectVisible(uuidOfCard(2) + "," + uuidOfCard(1).substr(0, 8), {2, 3});
}

TEST_F(Discovery, AsksCudaWhereOnlyItKnowsTheAnswer) {
    expectVisible("1, 2", {2, 3}, true);
    expectVisible("0,nonsense,2", {1}, true);
    makeTheFirstCardSlower();
    expectVisible("0", {2}, true);
    expectVisible(uuidOfCard(0), {1});
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    expectVisible("0", {1});
}

TEST_F(Discovery, AsksCudaWhenACardIsPartitioned) {
    stand_in::card().isMigEnabled = true;
    IN_NEW_PROCESS("", expectCards({1, 2, 3}, true));
}

TEST_F(Discovery, ComputesWithoutNvml) {
    stand_in::card().failure = NVML_ERROR_DRIVER_NOT_LOADED;
    IN_NEW_PROCESS("", EXPECT_EQ(addOnDevice(1, 2), 3); EXPECT_EQ(zello::Session().devices.size(), 3));
}

TEST_F(Discovery, KeepsTheCardsThatTheApplicationStartedCudaWith) {
    IN_NEW_PROCESS("", setenv("CUDA_VISIBLE_DEVICES", "2", 1); cuInit(0);
                   setenv("CUDA_VISIBLE_DEVICES", "0", 1); expectCards({3}, true));
}

TEST_F(Discovery, SaysSoIfCudaHidesACardThatWasListed) {
    IN_NEW_PROCESS("", CHECK(zesInit(0)); setenv("CUDA_VISIBLE_DEVICES", "0", 1);
                   const zello::Session session;
                   EXPECT_REFUSED(attempt(zeDeviceGetProperties, session.devices.at(1)), UNINITIALIZED,
                                  "CUDA_VISIBLE_DEVICES"));
}

TEST_F(Discovery, LeavesOutACardThatIsTooOld) {
    stand_in::card().major = 6;
    IN_NEW_PROCESS("compute capability 7.0", expectCards({2, 3}));
}

TEST_F(Discovery, HasNoDriverIfEveryCardIsHidden) {
    for (const char *setting : {"", "-1", "3"}) {
        IN_NEW_PROCESS("has a device", setenv("CUDA_VISIBLE_DEVICES", setting, 1);
                       EXPECT_EQ(zesInit(0), ZE_RESULT_ERROR_UNINITIALIZED));
    }
}

bool hasIntelGpu() {
    std::error_code ignored;
    for (const auto &node : std::filesystem::directory_iterator("/sys/class/drm", ignored))
        if (std::string vendor; std::ifstream(node.path() / "device/vendor") >> vendor && vendor == "0x8086")
            return true;
    return false;
}

void computeOnTheHostAndMonitorTheCards() {
    EXPECT_EQ(get(zesDeviceGetProperties, sysmanDevices().at(0)).core.vendorId, 0x10de);
    EXPECT_EQ(firstDevice().deviceId, NADIR_HOST_DEVICE_ID);
    EXPECT_EQ(get(zesDeviceGetProperties, zello::Session().device).core.deviceId, NADIR_HOST_DEVICE_ID);
    EXPECT_EQ(addOnDevice(1, 2), 3);
}

TEST_F(Discovery, TheHostStandsInIfCudaFailsToStart) {
    if (hasIntelGpu())
        GTEST_SKIP() << "the machine's Intel GPU would come first";
    stand_in::failCudaInit(CUDA_ERROR_SYSTEM_NOT_READY);
    IN_NEW_PROCESS("cuInit has failed", unsetenv("NADIR_BACKENDS"); computeOnTheHostAndMonitorTheCards());
    IN_NEW_PROCESS("cuInit has failed", EXPECT_EQ(sysmanDevices().size(), 3);
                   EXPECT_ANY_THROW(zello::Session()));
}

void forkAfterCudaHasStarted() {
    unsetenv("NADIR_BACKENDS");
    EXPECT_EQ(firstDevice().vendorId, 0x10de);
    const pid_t child = fork();
    if (child == 0) {
        computeOnTheHostAndMonitorTheCards();
        _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = 0;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
}

TEST_F(Discovery, TheHostStandsInAfterAFork) {
    if (hasIntelGpu())
        GTEST_SKIP() << "the machine's Intel GPU would come first";
    IN_NEW_PROCESS("forked after it had started", forkAfterCudaHasStarted());
}

} // namespace
