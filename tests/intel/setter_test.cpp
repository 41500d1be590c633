#include "emulated_test.h"

#include <cmath>

/// The call is refused, and nothing reaches the kernel.
#define EXPECT_NOTHING_WRITTEN(call, code, words)                                                            \
    do {                                                                                                     \
        const uint64_t writes = control::writeCount();                                                       \
        EXPECT_REFUSED(call, code, words);                                                                   \
        EXPECT_EQ(control::writeCount(), writes);                                                            \
    } while (false)

namespace {

using testing::FieldsAre;

ze_result_t setRange(zes_freq_handle_t domain, double min, double max) {
    const zes_freq_range_t range{min, max};
    return zesFrequencySetRange(domain, &range);
}

ze_result_t setLimits(zes_pwr_handle_t domain, std::vector<zes_power_limit_ext_desc_t> limits) {
    auto count = static_cast<uint32_t>(limits.size());
    return zesPowerSetLimitsExt(domain, &count, limits.data());
}

ze_result_t setTimeslice(zes_sched_handle_t scheduler, uint64_t interval, uint64_t yield) {
    zes_sched_timeslice_properties_t slice{.interval = interval, .yieldTimeout = yield};
    ze_bool_t reload = 0;
    return zesSchedulerSetTimesliceMode(scheduler, &slice, &reload);
}

EMULATED_TEST(Setters, MoveTheFrequencyRangePastItselfBothWays, EVERY_MACHINE) {
    const zes_freq_properties_t hardware = get(zesFrequencyGetProperties, clock());
    for (const double min : {400, 1400, 500}) {
        CHECK(setRange(clock(), min, min + 100));
        EXPECT_THAT(get(zesFrequencyGetRange, clock()), FieldsAre(min, min + 100));
    }
    EXPECT_EQ(contentsOf(card.file(onI915 ? "gt/gt0/rps_boost_freq_mhz" : "device/tile0/gt0/freq0/max_freq")),
              "600");
    for (const auto &[min, max] : {std::pair{0.0, 0.0}, {1, 1e9}, {-1, -1}}) {
        CHECK(setRange(clock(), 700, 800));
        CHECK(setRange(clock(), min, max));
        EXPECT_THAT(get(zesFrequencyGetRange, clock()), FieldsAre(hardware.min, hardware.max));
    }
    EXPECT_NOTHING_WRITTEN(setRange(clock(), 900, 800), INVALID_ARGUMENT, "above its max");
    EXPECT_NOTHING_WRITTEN(setRange(clock(), NAN, 800), INVALID_ARGUMENT, "no frequency");
    EXPECT_NOTHING_WRITTEN(setRange(clock(), 500, -7), INVALID_ARGUMENT, "-7");
}

EMULATED_TEST(Setters, WritePowerLimitsInTheKernelsUnits, "b580") {
    auto *domain = power(ZES_POWER_DOMAIN_CARD);
    auto limits = enumerate(zesPowerGetLimitsExt, domain);
    ASSERT_EQ(limits.size(), 3);
    limits[0].limit = 150'000;
    limits[0].interval = 8000;
    limits[1].enabled = 0;
    limits[2].limit = 300'000;
    CHECK(setLimits(domain, limits));
    EXPECT_EQ(contentsOf(card.hwmon("power1_max")), "150000000");
    EXPECT_EQ(contentsOf(card.hwmon("power1_max_interval")), "8000");
    EXPECT_EQ(contentsOf(card.hwmon("power1_cap")), "0");
    EXPECT_EQ(contentsOf(card.hwmon("power1_crit")), "300000000");

    limits[0].limit = 100'000;
    limits[2].limit = -5;
    EXPECT_NOTHING_WRITTEN(setLimits(domain, limits), INVALID_ARGUMENT, "-5 mW");
    auto later = limits[0];
    later.limit = 120'000;
    CHECK(setLimits(domain, {limits[0], later}));
    EXPECT_EQ(contentsOf(card.hwmon("power1_max")), "120000000");
    EXPECT_NOTHING_WRITTEN(zesPowerSetLimitsExt2(domain, UINT32_MAX), INVALID_ARGUMENT, "4095000");
    EXPECT_NOTHING_WRITTEN(setLimits(power(ZES_POWER_DOMAIN_PACKAGE), limits), UNSUPPORTED_FEATURE,
                           "no limit");
}

EMULATED_TEST(Setters, TakeBackWhatTheOldPowerGetterGave, EVERY_MACHINE) {
    auto *domain = power(machine == "b580" ? ZES_POWER_DOMAIN_CARD : ZES_POWER_DOMAIN_PACKAGE);
    zes_power_sustained_limit_t sustained{};
    zes_power_burst_limit_t burst{};
    zes_power_peak_limit_t peak{};
    CHECK(zesPowerGetLimits(domain, &sustained, &burst, &peak));
    sustained.power = 40'000;
    CHECK(zesPowerSetLimits(domain, &sustained, &burst, &peak));
    EXPECT_EQ(get(zesPowerGetLimitsExt2, domain), 40'000);
}

EMULATED_TEST(Setters, GiveAServerCardsPeakLimitInMilliamperes, "max1550x2") {
    auto *domain = power(ZES_POWER_DOMAIN_PACKAGE);
    zes_power_limit_ext_desc_t peak = enumerate(zesPowerGetLimitsExt, domain).back();
    EXPECT_EQ(peak.limitUnit, ZES_LIMIT_UNIT_CURRENT);
    peak.limit = 800'000;
    CHECK(setLimits(domain, {peak}));
    EXPECT_EQ(contentsOf(card.hwmon("curr2_crit")), "800000");
}

EMULATED_TEST(Setters, WriteSchedulerTimesInEachKernelsUnits, "b580", "a380-i915") {
    auto *media = scheduler(ZES_ENGINE_TYPE_FLAG_MEDIA);
    const std::string folder = card.file(onI915 ? "engine/vcs1/" : "device/tile0/gt1/engines/vcs/");
    CHECK(setTimeslice(media, 5000, 200'000));
    EXPECT_EQ(contentsOf(folder + (onI915 ? "timeslice_duration_ms" : "timeslice_duration_us")),
              onI915 ? "5" : "5000");
    EXPECT_EQ(contentsOf(folder + (onI915 ? "preempt_timeout_ms" : "preempt_timeout_us")),
              onI915 ? "200" : "200000");
    zes_sched_timeslice_properties_t factory{};
    CHECK(zesSchedulerGetTimesliceModeProperties(media, 1, &factory));
    EXPECT_EQ(factory.interval, 1000);
    EXPECT_NOTHING_WRITTEN(setTimeslice(media, 0, 200'000), INVALID_ARGUMENT, "interval is 0");
    EXPECT_NOTHING_WRITTEN(setTimeslice(media, 2000, UINT64_MAX), INVALID_ARGUMENT, "yieldTimeout");

    zes_sched_timeout_properties_t watchdog{.watchdogTimeout = 3'000'000};
    ze_bool_t reload = 1;
    CHECK(zesSchedulerSetTimeoutMode(media, &watchdog, &reload));
    EXPECT_EQ(contentsOf(folder + (onI915 ? "heartbeat_interval_ms" : "job_timeout_ms")), "3000");
    EXPECT_EQ(get(zesSchedulerGetCurrentMode, media),
              onI915 ? ZES_SCHED_MODE_TIMEOUT : ZES_SCHED_MODE_TIMESLICE);
    EXPECT_EQ(zesSchedulerSetExclusiveMode(media, &reload),
              onI915 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    EXPECT_EQ(get(zesSchedulerGetCurrentMode, media),
              onI915 ? ZES_SCHED_MODE_EXCLUSIVE : ZES_SCHED_MODE_TIMESLICE);
}

EMULATED_TEST(Setters, UndoTheirFirstWritesWhenTheKernelRefusesALaterOne, "a380-i915") {
    // Only the kernel knows that its firmware takes no more than 100 s.
    EXPECT_REFUSED(setTimeslice(scheduler(ZES_ENGINE_TYPE_FLAG_MEDIA), 7000, 200'000'000), INVALID_ARGUMENT,
                   "preempt_timeout_ms");
    EXPECT_EQ(contentsOf(card.file("engine/vcs0/timeslice_duration_ms")), "1");
    EXPECT_EQ(contentsOf(card.file("engine/vcs1/timeslice_duration_ms")), "1");
}

EMULATED_TEST(Setters, KeepACardFromSuspending, "b580", "a380-i915") {
    auto *standby = all(zesDeviceEnumStandbyDomains).at(0);
    CHECK(zesStandbySetMode(standby, ZES_STANDBY_PROMO_MODE_NEVER));
    EXPECT_EQ(get(zesStandbyGetMode, standby), ZES_STANDBY_PROMO_MODE_NEVER);
    EXPECT_FALSE(card.suspend());
    CHECK(zesStandbySetMode(standby, ZES_STANDBY_PROMO_MODE_DEFAULT));
    EXPECT_TRUE(card.suspend());
}

EMULATED_TEST(Setters, ChooseTheMediaRatio, "a380-i915") {
    auto *media = all(zesDeviceEnumPerformanceFactorDomains).at(0);
    CHECK(zesPerformanceFactorSetConfig(media, 80));
    EXPECT_EQ(contentsOf(card.file("gt/gt0/media_freq_factor")), "256");
    EXPECT_EQ(get(zesPerformanceFactorGetConfig, media), 100);
    EXPECT_NOTHING_WRITTEN(zesPerformanceFactorSetConfig(media, 101), INVALID_ARGUMENT, "from 0 to 100");
}

EMULATED_TEST(Setters, NeedPermissionForEveryFileBeforeTheyWriteOne, EVERY_MACHINE) {
    auto *domain = clock();
    control::refuse(card.file(onI915 ? "gt/gt0/rps_max_freq_mhz" : "device/tile0/gt0/freq0/max_freq"));
    EXPECT_NOTHING_WRITTEN(setRange(domain, 500, 600), INSUFFICIENT_PERMISSIONS, "max_freq");
    control::actAs(control::User::unprivileged);
    EXPECT_NOTHING_WRITTEN(
        zesPowerSetLimitsExt2(power(machine == "b580" ? ZES_POWER_DOMAIN_CARD : ZES_POWER_DOMAIN_PACKAGE),
                              50'000),
        INSUFFICIENT_PERMISSIONS, "_max");
    EXPECT_NOTHING_WRITTEN(setTimeslice(scheduler(ZES_ENGINE_TYPE_FLAG_DMA), 2000, 2000),
                           INSUFFICIENT_PERMISSIONS, "timeslice");
    EXPECT_NOTHING_WRITTEN(
        zesStandbySetMode(all(zesDeviceEnumStandbyDomains).at(0), ZES_STANDBY_PROMO_MODE_NEVER),
        INSUFFICIENT_PERMISSIONS, "control");
    EXPECT_NOTHING_WRITTEN(zesDeviceReset(device(), 1), INSUFFICIENT_PERMISSIONS, "reset");
}

} // namespace
