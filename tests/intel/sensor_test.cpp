#include "emulated_test.h"

#include <thread>

namespace {

using testing::ElementsAre;

/// Reads every sensor of a device once, and returns the results.
std::vector<ze_result_t> poll(zes_device_handle_t device) {
    std::vector<ze_result_t> results{attempt(zesDeviceGetState, device),
                                     attempt(zesDevicePciGetState, device),
                                     attempt(zesDevicePciGetStats, device)};
    const auto each = [&](auto enumerator, auto... getters) {
        for (auto *handle : enumerate(enumerator, device))
            (results.push_back(attempt(getters, handle)), ...);
    };
    each(zesDeviceEnumMemoryModules, zesMemoryGetState, zesMemoryGetBandwidth);
    each(zesDeviceEnumFrequencyDomains, zesFrequencyGetState, zesFrequencyGetRange);
    each(zesDeviceEnumTemperatureSensors, zesTemperatureGetState);
    each(zesDeviceEnumPowerDomains, zesPowerGetEnergyCounter, zesPowerGetLimitsExt2);
    each(zesDeviceEnumSchedulers, zesSchedulerGetCurrentMode);
    each(zesDeviceEnumStandbyDomains, zesStandbyGetMode);
    each(zesDeviceEnumPerformanceFactorDomains, zesPerformanceFactorGetConfig);
    each(zesDeviceEnumEngineGroups, zesEngineGetActivity);
    int32_t rpm = 0;
    for (auto *fan : enumerate(zesDeviceEnumFans, device))
        results.push_back(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, &rpm));
    uint32_t count = 0;
    results.push_back(zesDeviceProcessesGetState(device, &count, nullptr));
    return results;
}

/// The driver takes a card that it has seen awake to stay so for a millisecond.
void letTheDriverNotice() {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

size_t countDescriptors() {
    return static_cast<size_t>(std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}));
}

auto worksOrIsNotOffered() {
    return testing::AnyOf(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

EMULATED_TEST(Sensors, AllAnswerSixteenThreadsFromTheFirstEnumerationOn, EVERY_MACHINE, "max1550x2-i915") {
    std::vector<std::jthread> threads(16);
    for (std::jthread &thread : threads)
        thread =
            std::jthread([gpu = device()] { EXPECT_THAT(poll(gpu), testing::Each(worksOrIsNotOffered())); });
}

EMULATED_TEST(Sensors, OpenNoMoreFilesAfterTheFirstPoll, EVERY_MACHINE) {
    poll(device());
    const size_t descriptors = countDescriptors();
    for (int round = 0; round < 20; ++round)
        poll(device());
    EXPECT_EQ(countDescriptors(), descriptors);
}

EMULATED_TEST(Sensors, AreFoundByLabelWhateverTheirNumbers, "b580") {
    for (const std::string suffix : {"_label", "_input", "_crit"})
        control::renameFile(card.hwmon("temp3" + suffix), "temp17" + suffix);
    control::renameFile(card.hwmon("fan1_input"), "fan5_input");
    control::setFile(card.hwmon("temp17_input"), "71500\n");
    control::setFile(card.hwmon("fan5_input"), "1234\n");
    EXPECT_EQ(get(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_MEMORY)), 71.5);
    EXPECT_EQ(get(zesTemperatureGetProperties, thermometer(ZES_TEMP_SENSORS_MEMORY)).maxTemperature, 105);
    EXPECT_EQ(all(zesDeviceEnumFans).size(), 2);
    EXPECT_EQ(rpm(1), 1234);
}

EMULATED_TEST(Sensors, FailAloneAndOnlyWhileTheirFileIsBad, "b580") {
    auto *memory = thermometer(ZES_TEMP_SENSORS_MEMORY);
    for (const char *garbled : {"warm\n", "\n", "12 13\n", "99999999999999999999999\n"}) {
        control::setFile(card.hwmon("temp3_input"), garbled);
        EXPECT_REFUSED(attempt(zesTemperatureGetState, memory), UNKNOWN, "temp3_input");
        EXPECT_EQ(attempt(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), ZE_RESULT_SUCCESS);
    }
    control::removeFile(card.hwmon("temp3_input"));
    EXPECT_REFUSED(attempt(zesTemperatureGetState, memory), NOT_AVAILABLE, "temp3_input");
    control::setFile(card.hwmon("temp3_input"), "-5000\n");
    EXPECT_EQ(get(zesTemperatureGetState, memory), -5);
}

EMULATED_TEST(Sensors, NameTheReasonsForThrottling, "b580", "a380-i915") {
    const std::string start =
        card.file(onI915 ? "gt/gt0/throttle_reason_" : "device/tile0/gt0/freq0/throttle/reason_");
    EXPECT_EQ(get(zesFrequencyGetState, clock()).throttleReasons, 0);
    control::setFile(onI915 ? start + "status" : card.file("device/tile0/gt0/freq0/throttle/status"), "1\n");
    control::setFile(start + "pl2", "1\n");
    control::setFile(start + "prochot", "1\n");
    EXPECT_EQ(get(zesFrequencyGetState, clock()).throttleReasons,
              ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP | ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT);
}

EMULATED_TEST(Sensors, ListClocksFromTheLeastToTheGreatest, "a380-i915") {
    const std::vector<double> clocks = enumerate(zesFrequencyGetAvailableClocks, clock());
    ASSERT_EQ(clocks.size(), 130);
    EXPECT_THAT((std::array{clocks[0], clocks[1], clocks[2], clocks[128], clocks[129]}),
                ElementsAre(300, 317, 333, 2433, 2450));
}

EMULATED_TEST(Sensors, NeverLetEnergyFall, "b580", "a380-i915") {
    control::freezeClock();
    control::wrapCounter(card.hwmon(onI915 ? "energy1_input" : "energy2_input"), 4'290'000'000,
                         uint64_t{1} << 32);
    card.load({.engine = "rcs0"});
    uint64_t last = get(zesPowerGetEnergyCounter, power(ZES_POWER_DOMAIN_PACKAGE)).energy;
    EXPECT_EQ(last, 4'290'000'000);
    for (int second = 0; second < 5; ++second) {
        control::advanceClock(std::chrono::seconds(1));
        const uint64_t now = get(zesPowerGetEnergyCounter, power(ZES_POWER_DOMAIN_PACKAGE)).energy;
        EXPECT_GT(now, last);
        last = now;
    }
}

EMULATED_TEST(Sensors, SayWhichTileTheyAreOn, "max1550x2") {
    const auto places = [&](auto enumerator, auto getProperties) {
        std::vector<int> tiles;
        for (auto *handle : all(enumerator))
            tiles.push_back(get(getProperties, handle).onSubdevice != 0
                                ? static_cast<int>(get(getProperties, handle).subdeviceId)
                                : -1);
        return tiles;
    };
    EXPECT_THAT(places(zesDeviceEnumMemoryModules, zesMemoryGetProperties), ElementsAre(0, 1));
    EXPECT_THAT(places(zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties), ElementsAre(0, 1));
    EXPECT_THAT(places(zesDeviceEnumTemperatureSensors, zesTemperatureGetProperties),
                ElementsAre(0, 1, 0, 1, 0, 1));
    EXPECT_THAT(places(zesDeviceEnumSchedulers, zesSchedulerGetProperties), ElementsAre(0, 0, 1, 1));
    EXPECT_THAT(places(zesDeviceEnumPowerDomains, zesPowerGetProperties), ElementsAre(-1));

    // The second card's second tile has the sixth region.
    control::setWord("/sys/class/intel_pmt/telem6/telem", 52, 97);
    EXPECT_EQ(get(zesTemperatureGetState, enumerate(zesDeviceEnumTemperatureSensors, device(1)).at(3)), 97);
    EXPECT_NE(get(zesTemperatureGetState, enumerate(zesDeviceEnumTemperatureSensors, device(1)).at(2)), 97);
    EXPECT_NE(get(zesTemperatureGetState, all(zesDeviceEnumTemperatureSensors).at(3)), 97);
}

EMULATED_TEST(Sensors, AnswerTrulyOrRefuseWithoutPrivileges, EVERY_MACHINE) {
    control::actAs(control::User::unprivileged);
    EXPECT_THAT(poll(device()), testing::Each(testing::AnyOf(worksOrIsNotOffered(),
                                                             ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)));
    EXPECT_EQ(attempt(zesFrequencyGetState, clock()), ZE_RESULT_SUCCESS);
    EXPECT_EQ(attempt(zesEngineGetActivity, engine(ZES_ENGINE_GROUP_ALL)), ZE_RESULT_SUCCESS);
    EXPECT_EQ(attempt(zesFirmwareGetProperties, all(zesDeviceEnumFirmwares).back()), ZE_RESULT_SUCCESS);
    zes_ras_state_t errors{};
    EXPECT_EQ(all(zesDeviceEnumRasErrorSets).size(), machine == "max1550x2" ? 2 : 0);
    for (auto *set : all(zesDeviceEnumRasErrorSets))
        EXPECT_REFUSED(zesRasGetState(set, 0, &errors), INSUFFICIENT_PERMISSIONS, "drm-ras");
    auto *memory = all(zesDeviceEnumMemoryModules).at(0);
    if (onI915) {
        EXPECT_REFUSED(attempt(zesMemoryGetState, memory), INSUFFICIENT_PERMISSIONS, "CAP_PERFMON");
    } else {
        EXPECT_LT(get(zesMemoryGetState, memory).free, get(zesMemoryGetState, memory).size);
        EXPECT_REFUSED(attempt(zesMemoryGetBandwidth, memory), INSUFFICIENT_PERMISSIONS, "telem");
    }
}

EMULATED_TEST(Sensors, DoNotWakeASuspendedCard, "b580", "a380-i915") {
    control::refusePmu(); // xe does not suspend while the PMU is open.
    poll(device());
    const uint64_t energy = get(zesPowerGetEnergyCounter, power(ZES_POWER_DOMAIN_PACKAGE)).energy;
    ASSERT_TRUE(card.suspend());
    letTheDriverNotice();
    poll(device());
    EXPECT_EQ(card.wakeUpCauses(), "");
    EXPECT_EQ(get(zesPowerGetEnergyCounter, power(ZES_POWER_DOMAIN_PACKAGE)).energy, energy);
    EXPECT_EQ(get(zesFrequencyGetState, clock()).actual, 0);
    EXPECT_REFUSED(attempt(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)),
                   DEVICE_IN_LOW_POWER_STATE, "suspended");
    card.resume();
    EXPECT_EQ(attempt(zesTemperatureGetState, thermometer(ZES_TEMP_SENSORS_GPU)), ZE_RESULT_SUCCESS);
}

EMULATED_TEST(Sensors, DoNotOpenThePmuOfASuspendedCard, "b580") {
    auto *all = engine(ZES_ENGINE_GROUP_ALL);
    ASSERT_TRUE(card.suspend());
    letTheDriverNotice();
    EXPECT_EQ(get(zesEngineGetActivity, all).activeTime, 0);
    EXPECT_EQ(card.wakeUpCauses(), "");
}

EMULATED_TEST(Sensors, FailWhileTheirCardIsGoneAndWorkWhenItIsBack, "max1550x2", "max1550x2-i915") {
    const std::vector<ze_result_t> before = poll(device());
    card.unplug();
    letTheDriverNotice();
    EXPECT_THAT(poll(device()), testing::Each(testing::Ne(ZE_RESULT_SUCCESS)));
    EXPECT_REFUSED(attempt(zesFrequencyGetState, clock()), DEVICE_LOST, "gone");
    EXPECT_EQ(poll(device(1)), before);
    card.plug();
    EXPECT_EQ(poll(device()), before);
}

EMULATED_TEST(Sensors, FollowTheirFoldersToOtherNumbers, "a380-i915") {
    const std::vector<ze_result_t> before = poll(device());
    card.unplug();
    card.plug();
    const auto folderOf = [](const std::filesystem::path &file) { return canonical(file.parent_path()); };
    const std::filesystem::path hwmon = folderOf(card.hwmon("name"));
    control::renameFile(folderOf(card.file("dev")), "card9");
    control::renameFile(hwmon, "hwmon99");
    letTheDriverNotice();
    EXPECT_EQ(poll(device()), before);
}

EMULATED_TEST(Sensors, DescribeThePciBars, "b580") {
    const auto bars = enumerate(zesDevicePciGetBars, device());
    ASSERT_EQ(bars.size(), 2);
    EXPECT_EQ(bars[0].size, 16 << 20);
    EXPECT_EQ(bars[1].index, 2);
    EXPECT_EQ(bars[1].type, ZES_PCI_BAR_TYPE_MEM);
    EXPECT_EQ(bars[1].size, uint64_t{16} << 30);

    std::array<zes_pci_bar_properties_1_2_t, 2> more{};
    std::array<zes_pci_bar_properties_t, 2> chained{};
    for (size_t i = 0; i < chained.size(); ++i) {
        more[i].stype = ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES_1_2;
        chained[i].pNext = &more[i];
    }
    uint32_t count = chained.size();
    CHECK(zesDevicePciGetBars(device(), &count, chained.data()));
    EXPECT_FALSE(more[0].resizableBarSupported);
    EXPECT_TRUE(more[1].resizableBarEnabled);
}

EMULATED_TEST(Sensors, CountAndClearHardwareErrorsOfTheirOwnCard, "max1550x2") {
    card.addErrors("correctable-errors", "core-compute", 3);
    card.addErrors("correctable-errors", "soc-internal", 2);
    auto *correctable = find(zesDeviceEnumRasErrorSets, zesRasGetProperties,
                             [](const auto &set) { return set.type == ZES_RAS_ERROR_TYPE_CORRECTABLE; });
    zes_ras_state_t state{};
    for (auto *other : enumerate(zesDeviceEnumRasErrorSets, device(1))) {
        CHECK(zesRasGetState(other, 0, &state));
        EXPECT_THAT(state.category, testing::Each(0));
    }
    CHECK(zesRasGetState(correctable, 1, &state));
    EXPECT_THAT(state.category, ElementsAre(0, 0, 0, 3, 2, 0, 0));
    EXPECT_THAT(enumerate(zesRasGetStateExp, correctable),
                testing::Contains(testing::FieldsAre(ZES_RAS_ERROR_CATEGORY_EXP_COMPUTE_ERRORS, 0)));
    EXPECT_EQ(get(zesDeviceGetEccState, device()).currentState, ZES_DEVICE_ECC_STATE_ENABLED);
}

} // namespace
