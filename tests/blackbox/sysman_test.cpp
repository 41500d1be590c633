#include "device_test.h"

#include <level_zero/zes_api.h>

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
    auto *engine = enumerate(zesDeviceEnumEngineGroups, managed).at(0);
    auto *basic = module("basic");
    const auto values = share<int>(isHost() ? 1 << 20 : 1 << 14);
    const auto kernel = zello::createKernel(basic, "add", values.data(), 1);
    zes_engine_stats_t first{};
    CHECK(zesEngineGetActivity(engine, &first));
    for (zes_engine_stats_t last = first; last.activeTime < first.activeTime + 20'000;) {
        run(kernel, values.size());
        const zes_engine_stats_t before = last;
        CHECK(zesEngineGetActivity(engine, &last));
        ASSERT_GE(last.activeTime, before.activeTime);
        ASSERT_GT(last.timestamp, before.timestamp);
    }
}

TEST_F(Sysman, ListsOnlySensorsThatCanBeRead) {
    const auto reads = testing::AnyOf(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
    const auto readAll = [&]<class Handle, class Reading>(const std::vector<Handle> &handles,
                                                          ze_result_t (*read)(Handle, Reading *)) {
        Reading reading{};
        for (Handle handle : handles)
            EXPECT_THAT(read(handle, &reading), reads) << lastError();
    };
    readAll(enumerate(zesDeviceEnumEngineGroups, managed), zesEngineGetActivity);
    readAll(enumerate(zesDeviceEnumFrequencyDomains, managed), zesFrequencyGetState);
    readAll(enumerate(zesDeviceEnumTemperatureSensors, managed), zesTemperatureGetState);
    readAll(enumerate(zesDeviceEnumPowerDomains, managed), zesPowerGetEnergyCounter);
    readAll(enumerate(zesDeviceEnumFans, managed), zesFanGetProperties);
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
