#include "card_test.h"

namespace {

using Setters = CardTest;

zes_fan_speed_table_t tableOf(std::initializer_list<std::pair<uint32_t, int32_t>> points) {
    zes_fan_speed_table_t table{};
    for (const auto &[celsius, percent] : points)
        table.table[table.numPoints++] = {celsius, {percent, ZES_FAN_SPEED_UNITS_PERCENT}};
    return table;
}

TEST_F(Setters, SendPowerLimitsInOneEscape) {
    const zes_power_sustained_limit_t sustained{1, 150'000, 8000};
    const zes_power_burst_limit_t burst{1, 180'000};
    const zes_power_peak_limit_t peak{350'000, 200'000};
    auto *whole = ask(zesDeviceGetCardPowerDomain, card);
    ask(zesPowerGetEnergyCounter, whole);
    CHECK(zesPowerSetLimits(whole, &sustained, &burst, &peak));
    EXPECT_THAT(lastEscape(),
                ElementsAre(setter({kmd::Power, 15, 1}, {150'000}), setter({kmd::Power, 17, 1}, {8000}),
                            setter({kmd::Power, 16, 1}, {180'000}), setter({kmd::Power, 18, 1}, {350'000}),
                            setter({kmd::Power, 19, 1}, {200'000})));
    EXPECT_EQ(ask(zesPowerGetLimitsExt2, whole), 150'000);
    EXPECT_EQ(ask(zesPowerGetLimitsExt2, package()), 190'000);
}

TEST_F(Setters, ChangeNoLimitIfOneIsRefused) {
    const zes_power_sustained_limit_t sustained{1, 150'000, 8000};
    zes_power_burst_limit_t burst{1, 900'000};
    EXPECT_REFUSED(zesPowerSetLimits(package(), &sustained, &burst, nullptr), INVALID_ARGUMENT,
                   "burst power limit");
    burst.power = -5;
    EXPECT_REFUSED(zesPowerSetLimits(package(), &sustained, &burst, nullptr), INVALID_ARGUMENT, "-5 mW");
    EXPECT_THAT(valueOf({kmd::Power, 15, 0}), ElementsAre(190'000));
    EXPECT_THAT(valueOf({kmd::Power, 17, 0}), ElementsAre(28'000));
}

TEST_F(Setters, SendAnEnergyThreshold) {
    EXPECT_FALSE(ask(zesPowerGetEnergyThreshold, package()).enable);
    CHECK(zesPowerSetEnergyThreshold(package(), 24.5));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Power, 20, 0}, {25})));
    EXPECT_THAT(ask(zesPowerGetEnergyThreshold, package()), testing::FieldsAre(1, 25, GetCurrentProcessId()));
    EXPECT_REFUSED(zesPowerSetEnergyThreshold(package(), 1e30), INVALID_ARGUMENT, "the most is");
}

TEST_F(Setters, SendAFrequencyRange) {
    ask(zesFrequencyGetState, clock());
    zes_freq_range_t range{600, 2016.7};
    CHECK(zesFrequencySetRange(clock(), &range));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Frequency, 32, 0}, {600, 2017})));
    EXPECT_THAT(ask(zesFrequencyGetRange, clock()), testing::FieldsAre(600, 2017));
    range = {-1, -1};
    CHECK(zesFrequencySetRange(clock(), &range));
    EXPECT_THAT(valueOf({kmd::Frequency, 32, 0}), ElementsAre(400, 2850));
    EXPECT_REFUSED(zesFrequencySetRange(enumerate(zesDeviceEnumFrequencyDomains, card).at(1), &range),
                   UNSUPPORTED_FEATURE, "control");
}

TEST_F(Setters, Overclock) {
    const auto can = ask(zesFrequencyOcGetCapabilities, clock());
    EXPECT_EQ(std::tuple(can.isOcSupported, can.maxOcFrequency, can.maxOcVoltage), std::tuple(1, 3400, 1.2));
    CHECK(zesFrequencyOcSetMode(clock(), ZES_OC_MODE_OVERRIDE));
    CHECK(zesFrequencyOcSetVoltageTarget(clock(), 1.1, -0.025));
    CHECK(zesFrequencyOcSetFrequencyTarget(clock(), 3100));
    EXPECT_THAT(lastEscape(),
                ElementsAre(setter({kmd::Frequency, 22, 0}, {0}), setter({kmd::Frequency, 21, 0}, {1}),
                            setter({kmd::Frequency, 20, 0}, {0xffffffe7}),
                            setter({kmd::Frequency, 19, 0}, {1100}),
                            setter({kmd::Frequency, 18, 0}, {3100})));
    double volts = 0;
    double offset = 0;
    CHECK(zesFrequencyOcGetVoltageTarget(clock(), &volts, &offset));
    EXPECT_EQ(std::pair(volts, offset), std::pair(1.1, -0.025));
    EXPECT_EQ(ask(zesFrequencyOcGetMode, clock()), ZES_OC_MODE_OVERRIDE);

    CHECK(zesFrequencyOcSetMode(clock(), ZES_OC_MODE_OFF));
    EXPECT_EQ(ask(zesFrequencyOcGetFrequencyTarget, clock()), 2850);
    EXPECT_THAT(valueOf({kmd::Frequency, 19, 0}), ElementsAre(1050));
    EXPECT_THAT(valueOf({kmd::Frequency, 20, 0}), ElementsAre(0));
}

TEST_F(Setters, RefuseOverclockingThatTheCardCannotDo) {
    EXPECT_REFUSED(zesFrequencyOcSetFrequencyTarget(clock(), 3401), INVALID_ARGUMENT, "3400 MHz");
    EXPECT_REFUSED(zesFrequencyOcSetVoltageTarget(clock(), 1100, 0), INVALID_ARGUMENT, "1.2 V");
    EXPECT_REFUSED(zesFrequencyOcSetMode(clock(), ZES_OC_MODE_FIXED), UNSUPPORTED_ENUMERATION, "fixed");
    EXPECT_REFUSED(
        zesFrequencyOcSetFrequencyTarget(enumerate(zesDeviceEnumFrequencyDomains, integrated).at(0), 1),
        UNSUPPORTED_FEATURE, "overclocking");
    machine().failures[{kmd::Set, {kmd::Frequency, 18, 0}}] = 6;
    EXPECT_REFUSED(zesFrequencyOcSetVoltageTarget(clock(), 1.2, 0), INSUFFICIENT_PERMISSIONS, "locked");
    EXPECT_THAT(valueOf({kmd::Frequency, 19, 0}), ElementsAre(1050));
}

TEST_F(Setters, SendLimitsOfCurrentAndHeat) {
    CHECK(zesFrequencyOcSetIccMax(clock(), 200));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Frequency, 24, 0}, {200})));
    CHECK(zesFrequencyOcSetTjMax(clock(), 90));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Frequency, 23, 0}, {90})));
    EXPECT_EQ(ask(zesFrequencyOcGetTjMax, clock()), 90);
    CHECK(zesFrequencyOcSetIccMax(clock(), 0));
    EXPECT_EQ(ask(zesFrequencyOcGetIccMax, clock()), 180);
    EXPECT_REFUSED(zesFrequencyOcSetTjMax(clock(), 1e12), INVALID_ARGUMENT, "too much");
}

TEST_F(Setters, SendAFanTableToOneFan) {
    const auto fans = enumerate(zesDeviceEnumFans, card);
    const auto table = tableOf({{40, 20}, {60, 50}, {85, 100}});
    CHECK(zesFanSetSpeedTableMode(fans[1], &table));
    const auto point = [](uint32_t word) { return setter({kmd::Fan, 4, 0}, {word}); };
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Fan, 7, 0}, {1}), setter({kmd::Fan, 8, 0}, {1}),
                                          setter({kmd::Fan, 3, 0}, {4}), point(0x00140028), point(0x0032003c),
                                          point(0x00640055), point(0x00640055)));
    const auto config = ask(zesFanGetConfig, fans[1]);
    EXPECT_EQ(config.mode, ZES_FAN_SPEED_MODE_TABLE);
    EXPECT_EQ(std::pair(config.speedTable.table[1].temperature, config.speedTable.table[1].speed.speed),
              std::pair(60U, 50));
    EXPECT_EQ(ask(zesFanGetConfig, fans[0]).mode, ZES_FAN_SPEED_MODE_DEFAULT);
    CHECK(zesFanSetDefaultMode(fans[1]));
    EXPECT_THAT(b580().fans[1].table, testing::IsEmpty());
}

TEST_F(Setters, KeepTheFanTableIfANewOneIsRefused) {
    auto *fan = enumerate(zesDeviceEnumFans, card).at(0);
    const kmd::Words before = b580().fans[0].table = {0x00140028, 0x00640055};
    auto table = tableOf({{30, 10}, {20, 90}});
    EXPECT_REFUSED(zesFanSetSpeedTableMode(fan, &table), INVALID_ARGUMENT, "colder");
    table = tableOf({{30, 10}, {70'000, 90}});
    EXPECT_REFUSED(zesFanSetSpeedTableMode(fan, &table), INVALID_ARGUMENT, "70000 degrees");
    table.numPoints = 11;
    EXPECT_REFUSED(zesFanSetSpeedTableMode(fan, &table), INVALID_ARGUMENT, "1 to 10");
    table = tableOf({{30, 10}, {70, 90}});
    machine().failures[{kmd::Set, {kmd::Fan, 4, 0}}] = 3;
    EXPECT_REFUSED(zesFanSetSpeedTableMode(fan, &table), NOT_AVAILABLE, "in time");
    EXPECT_EQ(b580().fans[0].table, before);
}

TEST_F(Setters, SendAPerformanceFactor) {
    auto *media = enumerate(zesDeviceEnumPerformanceFactorDomains, card).at(0);
    EXPECT_EQ(ask(zesPerformanceFactorGetConfig, media), 100);
    CHECK(zesPerformanceFactorSetConfig(media, 40));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Performance, 2, 2}, {128})));
    EXPECT_EQ(ask(zesPerformanceFactorGetConfig, media), 50);
}

TEST_F(Setters, ResetTheCardAndGoOnWithTheSameHandles) {
    auto *sensor = thermometer();
    CHECK(zesDeviceReset(card, 1));
    EXPECT_THAT(lastEscape(), ElementsAre(setter({kmd::Global, 1, 0}, {1})));
    EXPECT_EQ(ask(zesTemperatureGetState, sensor), 61);
}

} // namespace
