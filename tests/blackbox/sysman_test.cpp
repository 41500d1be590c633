#include "device_test.h"
#include "sysman_support.h"

#include <level_zero/zes_api.h>

#include <atomic>
#include <ctime>
#include <thread>

namespace {

using zello::enumerate;

class Sysman : public DeviceTest {
protected:
    Sysman() {
        CHECK(zesInit(0));
        uint32_t count = 1;
        CHECK(zesDriverGet(&count, &managers));
        std::ranges::copy(deviceProperties().uuid.id, uuid.id);
        CHECK(zesDriverGetDeviceByUuidExp(managers, uuid, &managed, &onSubdevice, &subdevice));
    }

    zes_driver_handle_t managers = nullptr;
    zes_device_handle_t managed = nullptr;
    zes_uuid_t uuid{};
    ze_bool_t onSubdevice = 1;
    uint32_t subdevice = 0;
};

TEST_F(Sysman, ListsTheSameDriversAndDevicesAsCore) {
    uint32_t coreDrivers = 0;
    uint32_t sysmanDrivers = 0;
    CHECK(zeDriverGet(&coreDrivers, nullptr));
    CHECK(zesDriverGet(&sysmanDrivers, nullptr));
    EXPECT_EQ(sysmanDrivers, coreDrivers);
    EXPECT_THAT(enumerate(zesDeviceGet, managers), testing::Contains(managed));
    EXPECT_FALSE(onSubdevice);

    zes_device_ext_properties_t extension{.stype = ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
    zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &extension};
    CHECK(zesDeviceGetProperties(managed, &properties));
    EXPECT_STREQ(properties.core.name, deviceProperties().name);
    EXPECT_THAT(extension.uuid.id, testing::ElementsAreArray(uuid.id));
    EXPECT_THAT(uuid.id, testing::Contains(testing::Ne(0)));
}

TEST_F(Sysman, TakesACoreHandleForItsDevice) {
    zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zesDeviceGetProperties(device, &properties));
    EXPECT_THAT(properties.core.uuid.id, testing::ElementsAreArray(uuid.id));
    zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    EXPECT_EQ(zesMemoryGetState(enumerate(zesDeviceEnumMemoryModules, device).at(0), &state),
              ZE_RESULT_SUCCESS);
}

TEST_F(Sysman, RefusesAnUnknownUuid) {
    ++uuid.id[7];
    EXPECT_REFUSED(zesDriverGetDeviceByUuidExp(managers, uuid, &managed, &onSubdevice, &subdevice),
                   INVALID_ARGUMENT, "UUID");
}

TEST_F(Sysman, ReportsFreeMemoryWithinTheTotal) {
    zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
    CHECK(zesMemoryGetState(enumerate(zesDeviceEnumMemoryModules, managed).at(0), &state));
    EXPECT_GT(state.free, 0);
    EXPECT_LE(state.free, state.size);
}

TEST_F(Sysman, SeesKernelsAsActivity) {
    needKernels();
    const auto flag = share<int>(1);
    const auto kernel = zello::createKernel(module("basic"), "wait_for_flag", flag.data());
    const auto engines = enumerate(zesDeviceEnumEngineGroups, managed);
    const auto typeOf = [](auto *each) { return get(zesEngineGetProperties, each).type; };
    auto computing = std::ranges::find(engines, ZES_ENGINE_GROUP_COMPUTE_ALL, typeOf);
    // Intel's Xe-LP runs kernels on its render engine.
    if (computing == engines.end())
        computing = std::ranges::find(engines, ZES_ENGINE_GROUP_RENDER_ALL, typeOf);
    ASSERT_NE(computing, engines.end());
    const auto list = createImmediateList(Group::Compute, asynchronous);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, 1);
    const zes_engine_stats_t first = get(zesEngineGetActivity, *computing);
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));

    // The host counts anybody's work, so there the kernel runs until it has itself used three times enough.
    constexpr uint64_t enoughMicroseconds = 100'000;
    const std::clock_t start = std::clock();
    zes_engine_stats_t last = first;
    const auto hasRunEnough = [&] {
        return isHost() ? std::clock() - start >= 3 * CLOCKS_PER_SEC / 10
                        : last.activeTime - first.activeTime >= enoughMicroseconds;
    };
    for (int polls = 0; polls < 1000 && !hasRunEnough(); ++polls) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        const zes_engine_stats_t before = last;
        EXPECT_EQ(zesEngineGetActivity(*computing, &last), ZE_RESULT_SUCCESS);
        EXPECT_GE(last.activeTime, before.activeTime);
        EXPECT_GT(last.timestamp, before.timestamp);
    }
    std::atomic_ref(flag[0]).store(1);
    CHECK(zeCommandListHostSynchronize(list, forever));

    // The host's reading is the mean of its CPUs, each of which counts in ticks.
    const uint64_t active = last.activeTime - first.activeTime;
    const uint64_t cpus = isHost() ? std::thread::hardware_concurrency() : 1;
    EXPECT_GE(active * cpus, enoughMicroseconds);
    EXPECT_LE(active, (last.timestamp - first.timestamp) + enoughMicroseconds / 2);
}

TEST_F(Sysman, ListsOnlySensorsThatCanBeRead) {
    // Returns how many gave a reading. Some sensors are root's, but a refusal proves nothing.
    const auto countRead = [&]<class Handle>(const std::vector<Handle> &handles, auto reading, auto read,
                                             auto isPlausible) {
        return std::ranges::count_if(handles, [&](Handle handle) {
            auto value = reading;
            const ze_result_t result = read(handle, &value);
            if (result == ZE_RESULT_SUCCESS)
                EXPECT_TRUE(isPlausible(value)) << testing::PrintToString(value);
            else
                EXPECT_EQ(result, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS) << lastError();
            return result == ZE_RESULT_SUCCESS;
        });
    };
    const auto hasTime = [](const auto &reading) { return reading.timestamp != 0; };
    const auto engines = countRead(enumerate(zesDeviceEnumEngineGroups, managed), zes_engine_stats_t{},
                                   zesEngineGetActivity, hasTime);
    const auto clocks = countRead(
        enumerate(zesDeviceEnumFrequencyDomains, managed), zes_freq_state_t{.actual = -2},
        zesFrequencyGetState, [](const auto &state) { return state.actual >= -1 && state.actual < 100'000; });
    const auto thermometers =
        countRead(enumerate(zesDeviceEnumTemperatureSensors, managed), 0.0, zesTemperatureGetState,
                  [](double celsius) { return celsius > 0 && celsius < 150; });
    const auto meters = countRead(enumerate(zesDeviceEnumPowerDomains, managed), zes_power_energy_counter_t{},
                                  zesPowerGetEnergyCounter, hasTime);
    countRead(
        enumerate(zesDeviceEnumFans, managed), int32_t{-1},
        [](auto *fan, int32_t *rpm) { return zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, rpm); },
        [](int32_t rpm) { return rpm >= 0; });

    // Empty lists would pass all of the above. A virtual machine may hide every sensor of the host but this.
    EXPECT_GT(engines, 0);
    if (isHost())
        return;
    EXPECT_GT(clocks, 0);
    if ((deviceProperties().flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) == 0) {
        EXPECT_GT(thermometers + meters, 0);
    }
}

TEST_F(Sysman, GivesEveryThreadTheSameHandles) {
    std::array<std::vector<zes_engine_handle_t>, 16> seen;
    {
        std::vector<std::jthread> threads;
        threads.reserve(seen.size());
        for (auto &handles : seen)
            threads.emplace_back([&] { handles = enumerate(zesDeviceEnumEngineGroups, managed); });
    }
    EXPECT_THAT(seen, testing::Each(enumerate(zesDeviceEnumEngineGroups, managed)));
}

} // namespace
