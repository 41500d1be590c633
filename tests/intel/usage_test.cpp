// Engines, processes, virtual functions, events and resets.

#include "emulated_test.h"
#include "os_interface/linux/descriptor.h"

#include <i915_drm.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <xe_drm.h>

#include <csignal>
#include <thread>

namespace {

using nadir::os::Descriptor;
using testing::ElementsAre;
using namespace std::chrono_literals;

Descriptor openNode(const control::Card &card) {
    return Descriptor(open(card.renderNode().c_str(), O_RDWR));
}

/// The share of an emulated second that passed in activity. xe's PMU gives a ratio, which the driver applies
/// to the real time between its samples; every other source gives a time.
double shareOf(zes_engine_stats_t before, zes_engine_stats_t after, bool isRatio) {
    return static_cast<double>(after.activeTime - before.activeTime) /
           (isRatio ? static_cast<double>(after.timestamp - before.timestamp) : 1e6);
}

void passASecond() {
    control::advanceClock(1s);
    std::this_thread::sleep_for(5ms); // Handles share a sample that is younger than a millisecond.
}

double busyShare(zes_engine_handle_t engine, bool isRatio) {
    const zes_engine_stats_t before = get(zesEngineGetActivity, engine);
    passASecond();
    return shareOf(before, get(zesEngineGetActivity, engine), isRatio);
}

auto isAbout(double share) {
    return testing::DoubleNear(share, 0.002);
}

/// A child that has the card open until it is killed.
struct OtherUser {
    explicit OtherUser(const control::Card &card) {
        const Descriptor node = openNode(card);
        id = fork();
        if (id == 0)
            for (;;)
                pause();
    }
    OtherUser(const OtherUser &) = delete;
    OtherUser &operator=(const OtherUser &) = delete;
    ~OtherUser() {
        kill(id, SIGKILL);
        waitpid(id, nullptr, 0);
    }
    pid_t id;
};

EMULATED_TEST(Engines, ShowTheirLoadAloneAndAsTheMeanOfAGroup, "b580", "a380-i915") {
    control::freezeClock();
    card.load({.engine = "vcs0", .busy = 0.6});
    EXPECT_THAT(busyShare(engine(ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE), !onI915), isAbout(0.6));
    EXPECT_THAT(busyShare(engine(ZES_ENGINE_GROUP_MEDIA_ALL), !onI915), isAbout(0.6 / 4));
    EXPECT_EQ(busyShare(engine(ZES_ENGINE_GROUP_COPY_ALL), !onI915), 0);
}

EMULATED_TEST(Engines, ShowTheirLoadOnItsOwnTile, "max1550x2") {
    control::freezeClock();
    card.load({.engine = "ccs0", .busy = 0.5, .tile = 1});
    EXPECT_EQ(busyShare(engine(ZES_ENGINE_GROUP_COMPUTE_SINGLE, 0), true), 0);
    EXPECT_THAT(busyShare(engine(ZES_ENGINE_GROUP_COMPUTE_SINGLE, 1), true), isAbout(0.5));
}

EMULATED_TEST(Engines, FallBackToTheirClientsAndCountEachOnce, "b580", "a380-i915") {
    control::freezeClock();
    control::refusePmu();
    auto *render = engine(ZES_ENGINE_GROUP_RENDER_SINGLE);
    {
        const Descriptor client = openNode(card);
        const Descriptor duplicate(dup(client.get()));
        card.load({.engine = "rcs0", .busy = 0.25, .client = client.get()});
        EXPECT_THAT(busyShare(render, false), isAbout(0.25));
    }
    EXPECT_THAT(shareOf({}, get(zesEngineGetActivity, render), false), isAbout(0.25));
    EXPECT_REFUSED(attempt(zesEngineGetActivity, engine(ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE)),
                   INSUFFICIENT_PERMISSIONS, "whole class");
}

EMULATED_TEST(Engines, AreSharedOutToVirtualFunctions, "b580") {
    EXPECT_TRUE(all(zesDeviceEnumEnabledVFExp).empty());
    std::ofstream(card.file("device/sriov_numvfs")) << 2;
    control::setFile(card.file("device/sriov_admin/vf2/profile/vram_quota"), "5368709120\n");
    const auto functions = all(zesDeviceEnumEnabledVFExp);
    ASSERT_EQ(functions.size(), 2);
    const zes_vf_exp2_capabilities_t second = get(zesVFManagementGetVFCapabilitiesExp2, functions[1]);
    EXPECT_EQ(second.address.function, 2);
    EXPECT_EQ(second.vfDeviceMemSize, 5368709120);

    card.load({.engine = "ccs0", .busy = 0.5, .function = 2});
    auto *compute = engine(ZES_ENGINE_GROUP_COMPUTE_SINGLE);
    const auto before = enumerate(zesEngineGetActivityExt, compute);
    enumerate(zesVFManagementGetVFEngineUtilizationExp2, functions[1]);
    passASecond();
    const auto shares = enumerate(zesEngineGetActivityExt, compute);
    ASSERT_EQ(shares.size(), 3);
    EXPECT_EQ(shares[1].activeTime, 0);
    EXPECT_THAT(shareOf(before[2], shares[2], true), isAbout(0.5));
    for (const auto &use : enumerate(zesVFManagementGetVFEngineUtilizationExp2, functions[1]))
        EXPECT_EQ(use.activeCounterValue != 0, use.vfEngineType == ZES_ENGINE_GROUP_COMPUTE_SINGLE);
}

EMULATED_TEST(Processes, AreCountedOnceWithTheirMemoryAndEngines, "b580", "a380-i915") {
    control::freezeClock();
    const uint64_t free = get(zesMemoryGetState, all(zesDeviceEnumMemoryModules).at(0)).free;
    const Descriptor client = openNode(card);
    const Descriptor duplicate(dup(client.get()));
    constexpr uint64_t size = 8 << 20;
    if (onI915) {
        const drm_i915_gem_memory_class_instance local{I915_MEMORY_CLASS_DEVICE, 0};
        const drm_i915_gem_create_ext_memory_regions regions{
            .base = {.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS},
            .num_regions = 1,
            .regions = reinterpret_cast<uintptr_t>(&local)};
        drm_i915_gem_create_ext create{.size = size, .extensions = reinterpret_cast<uintptr_t>(&regions)};
        ASSERT_EQ(ioctl(client.get(), DRM_IOCTL_I915_GEM_CREATE_EXT, &create), 0);
    } else {
        drm_xe_gem_create create{.size = size, .placement = 1 << 1, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WC};
        ASSERT_EQ(ioctl(client.get(), DRM_IOCTL_XE_GEM_CREATE, &create), 0);
    }
    card.load({.engine = "bcs0", .client = client.get()});
    control::advanceClock(1s);

    const auto processes = enumerate(zesDeviceProcessesGetState, device());
    ASSERT_EQ(processes.size(), 1);
    EXPECT_EQ(processes[0].processId, getpid());
    EXPECT_EQ(processes[0].memSize, size);
    EXPECT_EQ(processes[0].engines, ZES_ENGINE_TYPE_FLAG_DMA);
    EXPECT_EQ(get(zesMemoryGetState, all(zesDeviceEnumMemoryModules).at(0)).free, free - size);
}

EMULATED_TEST(Processes, IncludeTheCallerOnceItUsesTheCard, "b580", "a380-i915") {
    EXPECT_THAT(enumerate(zesDeviceProcessesGetState, device()), testing::IsEmpty());
    constexpr size_t size = 32 << 20;
    const zello::Session session;
    const auto memory = session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, size);
    const auto processes = enumerate(zesDeviceProcessesGetState, device());
    ASSERT_EQ(processes.size(), 1);
    EXPECT_EQ(processes[0].processId, getpid());
    EXPECT_GE(processes[0].memSize, size);
}

EMULATED_TEST(Processes, AreListedOnTheirOwnCardWhileTheyLive, "max1550x2") {
    const auto count = [&](size_t index) {
        return enumerate(zesDeviceProcessesGetState, device(index)).size();
    };
    {
        const OtherUser first(control::Card(1));
        const OtherUser second(control::Card(1));
        EXPECT_EQ(count(0), 0);
        EXPECT_EQ(count(1), 2);
        uint32_t room = 1;
        zes_process_state_t process{};
        EXPECT_REFUSED(zesDeviceProcessesGetState(device(1), &room, &process), INVALID_SIZE, "2 processes");
    }
    EXPECT_EQ(count(1), 0);
}

EMULATED_TEST(Reset, WaitsForOtherUsersUnlessForcedAndThenTheCardWorks, "b580", "a380-i915") {
    const OtherUser other(card);
    auto *sensor = thermometer(ZES_TEMP_SENSORS_GPU);
    get(zesEngineGetActivity, engine(ZES_ENGINE_GROUP_ALL));
    card.wedge();
    EXPECT_REFUSED(zesDeviceReset(device(), 0), HANDLE_OBJECT_IN_USE, std::to_string(other.id));
    EXPECT_EQ(card.resets(), 0);
    EXPECT_EQ(get(zesDeviceGetState, device()).reset, ZES_RESET_REASON_FLAG_WEDGED);

    CHECK(zesDeviceReset(device(), 1));
    EXPECT_EQ(get(zesDeviceGetState, device()).reset, 0);
    EXPECT_EQ(attempt(zesTemperatureGetState, sensor), ZE_RESULT_SUCCESS);
    EXPECT_EQ(attempt(zesEngineGetActivity, engine(ZES_ENGINE_GROUP_ALL)), ZE_RESULT_SUCCESS);
    EXPECT_EQ(attempt(zesMemoryGetState, all(zesDeviceEnumMemoryModules).at(0)), ZE_RESULT_SUCCESS);
}

EMULATED_TEST(Reset, OfAChosenKindLeavesTheMethodsAsTheyWere, "b580") {
    zes_reset_properties_t properties{.resetType = ZES_RESET_TYPE_WARM};
    CHECK(zesDeviceResetExt(device(), &properties));
    EXPECT_GT(card.resets(), 0);
    EXPECT_EQ(contentsOf(card.file("device/reset_method")), "flr bus");
    properties.resetType = ZES_RESET_TYPE_COLD;
    EXPECT_REFUSED(zesDeviceResetExt(device(), &properties), UNSUPPORTED_FEATURE, "cold reset");
}

EMULATED_TEST(Events, ReachTheDeviceThatRegisteredForThem, "max1550x2") {
    std::array devices{device(0), device(1)};
    const auto listen = [&](uint64_t milliseconds) {
        std::array<zes_event_type_flags_t, 2> events{};
        uint32_t count = 0;
        CHECK(zesDriverEventListenEx(driver(), milliseconds, 2, devices.data(), &count, events.data()));
        EXPECT_EQ(count, std::ranges::count_if(events, std::identity()));
        return events;
    };
    CHECK(zesDeviceEventRegister(devices[0], ZES_EVENT_TYPE_FLAG_DEVICE_RESET_REQUIRED));
    CHECK(zesDeviceEventRegister(devices[1],
                                 ZES_EVENT_TYPE_FLAG_DEVICE_DETACH | ZES_EVENT_TYPE_FLAG_DEVICE_ATTACH));
    control::Card(1).wedge();
    EXPECT_THAT(listen(20), ElementsAre(0, 0));
    card.wedge();
    EXPECT_THAT(listen(forever), ElementsAre(ZES_EVENT_TYPE_FLAG_DEVICE_RESET_REQUIRED, 0));
    control::Card(1).unplug();
    EXPECT_THAT(listen(forever), ElementsAre(0, ZES_EVENT_TYPE_FLAG_DEVICE_DETACH));
    control::Card(1).plug();
    EXPECT_THAT(listen(forever), ElementsAre(0, ZES_EVENT_TYPE_FLAG_DEVICE_ATTACH));

    // Taking the registrations back ends an endless wait, whenever that has begun.
    const std::jthread ender([&](const std::stop_token &stop) {
        while (!stop.stop_requested())
            for (const zes_event_type_flags_t wanted : {1, 0})
                for (auto *device : devices)
                    zesDeviceEventRegister(device, wanted), std::this_thread::sleep_for(2ms);
    });
    EXPECT_THAT(listen(forever), ElementsAre(0, 0));
}

} // namespace
