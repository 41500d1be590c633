// Captures of real machines. Each expectation is copied from a file of the capture.

#include "emulated_test.h"

namespace {

using testing::FieldsAre;

EMULATED_TEST(Capture, OfAnArcB580GivesTheValuesInItsFiles, "capture:b580-6.16") {
    EXPECT_EQ(get(zesDeviceGetProperties, device()).core.deviceId, 0xE20B);
    EXPECT_THAT(get(zesDevicePciGetProperties, device()).address, FieldsAre(0, 0x0B, 0, 0));

    EXPECT_EQ(get(zesPowerGetEnergyCounter, all(zesDeviceEnumPowerDomains).at(0)).energy, 29523753173);
    const auto limits = enumerate(zesPowerGetLimitsExt, power(ZES_POWER_DOMAIN_CARD));
    ASSERT_EQ(limits.size(), 1);
    EXPECT_EQ(limits[0].level, ZES_POWER_LEVEL_PEAK);
    EXPECT_EQ(limits[0].limit, 380'000);

    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), 46);
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_MEMORY)), 48);
    EXPECT_THAT((std::array{rpm(0), rpm(1), rpm(2)}), testing::ElementsAre(0, 418, 0));

    const zes_freq_state_t main = get(zesFrequencyGetState, clock());
    EXPECT_THAT((std::array{main.actual, main.request, main.efficient, main.tdp}),
                testing::ElementsAre(400, 400, 400, 2667));
    EXPECT_THAT(get(zesFrequencyGetRange, clock()), FieldsAre(400, 2850));
    EXPECT_THAT(get(zesFrequencyGetRange, clock(ZES_FREQ_DOMAIN_MEDIA)), FieldsAre(1200, 1500));
    EXPECT_EQ(get(zesFrequencyGetProperties, clock(ZES_FREQ_DOMAIN_MEDIA)).min, 400);

    zes_sched_timeslice_properties_t slice{};
    CHECK(zesSchedulerGetTimesliceModeProperties(scheduler(ZES_ENGINE_TYPE_FLAG_COMPUTE), 0, &slice));
    EXPECT_EQ(slice.interval, 1000);
    EXPECT_EQ(slice.yieldTimeout, 640'000);
    EXPECT_STREQ(get(zesFirmwareGetProperties, all(zesDeviceEnumFirmwares).at(0)).version, "203.0.0.1261");
}

EMULATED_TEST(Capture, OfAnArcB580GivesTheValuesInItsTelemetry, "capture:b580-6.16") {
    EXPECT_EQ(get(zesDevicePciGetStats, device()).rxCounter, 0xE3'0675'EB7C);
    // 0x8E80 times 100 Mbit/s, which is what the card is sold with.
    EXPECT_EQ(get(zesMemoryGetBandwidth, all(zesDeviceEnumMemoryModules).at(0)).maxBandwidth,
              456'000'000'000);
    // hwmon's counter for the card is stuck at 0. The word at 52 is in units of 2^-14 J.
    EXPECT_EQ(get(zesPowerGetEnergyCounter, power(ZES_POWER_DOMAIN_CARD)).energy,
              uint64_t{0x309bd3e4} * 1'000'000 >> 14);
    // Without hwmon's temperatures, as before Linux 6.15, the same come from there.
    for (const char *file : {"temp2_input", "temp2_label", "temp3_input", "temp3_label"})
        control::removeFile(card.hwmon(file));
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), 46);
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_MEMORY)), 48);
}

EMULATED_TEST(Capture, OfAnArcB580IsAsHotAsTheHottestSensorThatCanBeRead, "capture:b580-6.16") {
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_VOLTAGE_REGULATOR)), 64);
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GLOBAL)), 64);
    control::failAccess("/sys/class/intel_pmt/telem2/telem");
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GLOBAL)), 48);
}

EMULATED_TEST(Capture, OfAnArcA380GivesTheValuesInItsFiles, "capture:a380-i915") {
    EXPECT_EQ(get(zesDeviceGetProperties, device()).core.deviceId, 0x56A5);
    // From the clinfo of the same machine.
    EXPECT_EQ(get(zesDeviceGetProperties, device()).core.numSlices, 1);
    EXPECT_EQ(get(zesDeviceGetProperties, device()).core.numSubslicesPerSlice, 8);
    auto *package = power(ZES_POWER_DOMAIN_PACKAGE);
    EXPECT_EQ(get(zesPowerGetEnergyCounter, package).energy, 25637161804);
    EXPECT_EQ(get(zesPowerGetProperties, package).defaultLimit, -1); // It is rated at 0.
    zes_power_sustained_limit_t sustained{};
    CHECK(zesPowerGetLimits(package, &sustained, nullptr, nullptr));
    EXPECT_THAT(sustained, FieldsAre(1, 55'000, 28'000));

    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), 55);
    EXPECT_EQ(rpm(0), 0);
    const zes_freq_state_t state = get(zesFrequencyGetState, clock());
    EXPECT_THAT((std::array{state.actual, state.request, state.efficient, state.currentVoltage}),
                testing::ElementsAre(600, 600, 600, 0.603));
    EXPECT_THAT(get(zesFrequencyGetRange, clock()), FieldsAre(300, 2450));
    EXPECT_EQ(get(zesPerformanceFactorGetConfig, all(zesDeviceEnumPerformanceFactorDomains).at(0)), 50);
    EXPECT_EQ(get(zesStandbyGetMode, all(zesDeviceEnumStandbyDomains).at(0)), ZES_STANDBY_PROMO_MODE_DEFAULT);
}

EMULATED_TEST(Capture, OfATigerLakeGivesTheValuesInItsFiles, "capture:tigerlake") {
    const ze_device_properties_t core = get(zesDeviceGetProperties, device()).core;
    EXPECT_EQ(core.deviceId, 0x9A49);
    EXPECT_NE(core.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED, 0);
    EXPECT_THAT(get(zesDevicePciGetState, device()).speed, FieldsAre(-1, -1, -1));
    const zes_freq_state_t state = get(zesFrequencyGetState, clock());
    EXPECT_THAT((std::array{state.actual, state.request, state.efficient, state.tdp}),
                testing::ElementsAre(0, 1100, 600, -1));
    EXPECT_THAT(get(zesFrequencyGetRange, clock()), FieldsAre(1100, 1300));
    EXPECT_EQ(get(zesFrequencyGetProperties, clock()).min, 100);
    EXPECT_TRUE(all(zesDeviceEnumPowerDomains).empty());
    EXPECT_TRUE(all(zesDeviceEnumTemperatureSensors).empty());

    auto *memory = all(zesDeviceEnumMemoryModules).at(0);
    EXPECT_EQ(get(zesMemoryGetProperties, memory).location, ZES_MEM_LOC_SYSTEM);
    const uint64_t size = get(zesMemoryGetState, memory).size;
    const std::vector<char> taken(64 << 20, 1);
    EXPECT_EQ(get(zesMemoryGetState, memory).size, size);
}

} // namespace
