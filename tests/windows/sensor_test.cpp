#include "card_test.h"

#include <thread>

namespace {

using namespace std::chrono_literals;
using testing::FieldsAre;

using Sensors = CardTest;

constexpr uint64_t mebibyte = 1 << 20;

TEST_F(Sensors, GivePowerDomainsAndTheirLimits) {
    zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
    zes_power_properties_t properties{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
    CHECK(zesPowerGetProperties(ask(zesDeviceGetCardPowerDomain, card), &properties));
    EXPECT_EQ(more.domain, ZES_POWER_DOMAIN_CARD);
    EXPECT_EQ(std::tuple(properties.defaultLimit, properties.minLimit, properties.maxLimit),
              std::tuple(190'000, 95'000, 228'000));
    zes_power_sustained_limit_t sustained{};
    zes_power_burst_limit_t burst{};
    zes_power_peak_limit_t peak{};
    CHECK(zesPowerGetLimits(package(), &sustained, &burst, &peak));
    EXPECT_THAT(sustained, FieldsAre(1, 190'000, 28'000));
    EXPECT_THAT(burst, FieldsAre(1, 210'000));
    EXPECT_THAT(peak, FieldsAre(400'000, 250'000));

    const auto domains = enumerate(zesDeviceEnumPowerDomains, integrated);
    ASSERT_EQ(domains.size(), 1);
    EXPECT_FALSE(ask(zesPowerGetProperties, domains[0]).canControl);
    EXPECT_THAT(enumerate(zesPowerGetLimitsExt, domains[0]), testing::IsEmpty());
}

TEST_F(Sensors, CountEnergyThroughARestart) {
    kmd::Value &counter = b580().values.at({kmd::Power, 23, 0}) = {{5, 2, 0, 0}};
    const auto first = ask(zesPowerGetEnergyCounter, package());
    EXPECT_EQ(first.energy, (uint64_t{2} << 32) + 5);
    counter.words = {70, 0, 0, 0};
    const auto second = ask(zesPowerGetEnergyCounter, package());
    EXPECT_EQ(second.energy, first.energy + 70);
    EXPECT_GE(second.timestamp, first.timestamp);
}

TEST_F(Sensors, GiveClocksAndWhyTheyAreHeldBack) {
    const auto domains = enumerate(zesDeviceEnumFrequencyDomains, card);
    ASSERT_EQ(domains.size(), 3);
    const auto state = ask(zesFrequencyGetState, domains[0]);
    EXPECT_EQ(std::tuple(state.currentVoltage, state.request, state.tdp, state.efficient, state.actual),
              std::tuple(0.875, 2850, 2600, 450, 2800));
    const std::map<uint32_t, zes_freq_throttle_reason_flags_t> reasons{
        {0, 0},
        {1 << 0, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
        {1 << 7, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
        {1 << 8, ZES_FREQ_THROTTLE_REASON_FLAG_CURRENT_LIMIT},
        {3 << 10, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP | ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP}};
    for (const auto &[bits, flags] : reasons) {
        valueOf({kmd::Frequency, 30, 0}) = {bits};
        EXPECT_EQ(ask(zesFrequencyGetState, domains[0]).throttleReasons, flags);
    }
    const auto clocks = enumerate(zesFrequencyGetAvailableClocks, domains[0]);
    EXPECT_EQ(std::tuple(clocks.at(0), clocks.at(1), clocks.back()), std::tuple(400, 417, 2850));

    const auto memoryClock = ask(zesFrequencyGetProperties, domains[1]);
    EXPECT_EQ(memoryClock.type, ZES_FREQ_DOMAIN_MEMORY);
    EXPECT_FALSE(memoryClock.canControl);
    EXPECT_EQ(ask(zesFrequencyGetState, domains[1]).actual, 2375);
    EXPECT_EQ(ask(zesFrequencyGetState, domains[1]).request, -1);
    EXPECT_EQ(ask(zesFrequencyGetProperties, domains[2]).max, 1500);
}

TEST_F(Sensors, GiveTemperaturesAndFans) {
    std::map<zes_temp_sensors_t, double> celsius;
    for (auto *sensor : enumerate(zesDeviceEnumTemperatureSensors, card))
        celsius[ask(zesTemperatureGetProperties, sensor).type] = ask(zesTemperatureGetState, sensor);
    EXPECT_THAT(celsius,
                ElementsAre(FieldsAre(ZES_TEMP_SENSORS_GLOBAL, 61), FieldsAre(ZES_TEMP_SENSORS_GPU, 58),
                            FieldsAre(ZES_TEMP_SENSORS_MEMORY, 66)));
    std::vector<int32_t> speeds;
    for (auto *fan : enumerate(zesDeviceEnumFans, card)) {
        CHECK(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, &speeds.emplace_back()));
        EXPECT_EQ(ask(zesFanGetProperties, fan).maxRPM, 3300);
    }
    EXPECT_THAT(speeds, ElementsAre(1200, 1350));
    EXPECT_THAT(enumerate(zesDeviceEnumTemperatureSensors, integrated), testing::IsEmpty());
    EXPECT_THAT(enumerate(zesDeviceEnumFans, integrated), testing::IsEmpty());
}

TEST_F(Sensors, ShowFansThatShareATableAsOne) {
    valueOf({kmd::Fan, 6, 0}) = {0b01};
    EXPECT_EQ(enumerate(zesDeviceEnumFans, card).size(), 1);
    EXPECT_FALSE(b580().fansAreSingle);
}

TEST_F(Sensors, GiveMemoryAndItsTraffic) {
    const auto properties = ask(zesMemoryGetProperties, memory());
    EXPECT_EQ(
        std::tuple(properties.type, properties.physicalSize, properties.busWidth, properties.numChannels),
        std::tuple(ZES_MEM_TYPE_GDDR6, uint64_t{12} << 30, 192, 6));
    EXPECT_EQ(ask(zesMemoryGetState, memory()).free, b580().dedicatedBytes - 1000 * mebibyte);
    kmd::Value &narrow = b580().values.at({kmd::Memory, 10, 0}) = {{UINT32_MAX - 9}};
    b580().values.at({kmd::Memory, 11, 0}) = {{1, 1}};
    EXPECT_THAT(ask(zesMemoryGetBandwidth, memory()),
                FieldsAre(UINT32_MAX - 9, (uint64_t{1} << 32) + 1, 456'000'000'000, testing::Gt(0)));
    narrow.words = {20};
    EXPECT_EQ(ask(zesMemoryGetBandwidth, memory()).readCounter, (uint64_t{1} << 32) + 20);
    EXPECT_EQ(ask(zesMemoryGetProperties, enumerate(zesDeviceEnumMemoryModules, integrated).at(0)).location,
              ZES_MEM_LOC_SYSTEM);
}

TEST_F(Sensors, GiveEachEnginesOwnLoad) {
    const auto loadsOf = [](zes_device_handle_t device, zes_engine_group_t group) {
        std::vector<double> loads;
        for (auto *engine : enumerate(zesDeviceEnumEngineGroups, device)) {
            if (ask(zesEngineGetProperties, engine).type != group)
                continue;
            const auto before = ask(zesEngineGetActivity, engine);
            std::this_thread::sleep_for(5ms);
            const auto after = ask(zesEngineGetActivity, engine);
            loads.push_back(static_cast<double>(after.activeTime - before.activeTime) /
                            static_cast<double>(after.timestamp - before.timestamp));
        }
        return loads;
    };
    EXPECT_THAT(loadsOf(card, ZES_ENGINE_GROUP_COMPUTE_SINGLE),
                ElementsAre(testing::DoubleNear(0.5, 0.01), 0));
    EXPECT_THAT(loadsOf(card, ZES_ENGINE_GROUP_COMPUTE_ALL), ElementsAre(testing::DoubleNear(0.25, 0.01)));
    EXPECT_THAT(loadsOf(card, ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE), ElementsAre(0, 0));
    EXPECT_THAT(loadsOf(card, ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE), ElementsAre());
    EXPECT_THAT(loadsOf(integrated, ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE), ElementsAre(0));
}

TEST_F(Sensors, GiveTheLinkOfTheRootPort) {
    EXPECT_THAT(ask(zesDevicePciGetProperties, card).maxSpeed, FieldsAre(4, 8, 15'753'846'153));
    EXPECT_THAT(ask(zesDevicePciGetState, card).speed, FieldsAre(3, 8, 7'876'923'076));
    EXPECT_THAT(ask(zesDevicePciGetState, integrated).speed, FieldsAre(-1, -1, -1));
}

TEST_F(Sensors, ListProcessesWithTheirMemoryAndEngines) {
    const DWORD self = GetCurrentProcessId();
    b580().processes[self] = {};
    EXPECT_THAT(enumerate(zesDeviceProcessesGetState, card), testing::IsEmpty());
    machine().gpus[1].processes[self] = b580().processes[self] = {{300, 20, 1}, {0, 0, 7, 9}};
    const auto processes = enumerate(zesDeviceProcessesGetState, card);
    ASSERT_EQ(processes.size(), 1);
    EXPECT_EQ(processes[0].processId, self);
    EXPECT_EQ(processes[0].memSize, 301);
    EXPECT_EQ(processes[0].engines, ZES_ENGINE_TYPE_FLAG_DMA | ZES_ENGINE_TYPE_FLAG_COMPUTE);
    EXPECT_EQ(enumerate(zesDeviceProcessesGetState, integrated).at(0).memSize, 321);
}

TEST_F(Sensors, PassOnEvents) {
    const std::array flags{ZES_EVENT_TYPE_FLAG_ENERGY_THRESHOLD_CROSSED,
                           ZES_EVENT_TYPE_FLAG_DEVICE_SLEEP_STATE_EXIT,
                           ZES_EVENT_TYPE_FLAG_DEVICE_SLEEP_STATE_ENTER, ZES_EVENT_TYPE_FLAG_DEVICE_DETACH,
                           ZES_EVENT_TYPE_FLAG_DEVICE_ATTACH};
    for (uint32_t id = 0; id < flags.size(); ++id) {
        CHECK(zesDeviceEventRegister(card, flags[id]));
        SetEvent(b580().events.at(id));
        uint32_t devices = 0;
        zes_event_type_flags_t happened = 0;
        CHECK(zesDriverEventListen(manager, 60'000, 1, &card, &devices, &happened));
        EXPECT_EQ(happened, flags[id]);
    }
    EXPECT_EQ(machine().escapes.size(), 1);
}

TEST_F(Sensors, TakeOneEscapeADomainForAPoll) {
    const auto powers = enumerate(zesDeviceEnumPowerDomains, card);
    const auto clocks = enumerate(zesDeviceEnumFrequencyDomains, card);
    const auto thermometers = enumerate(zesDeviceEnumTemperatureSensors, card);
    const auto fans = enumerate(zesDeviceEnumFans, card);
    const auto engines = enumerate(zesDeviceEnumEngineGroups, card);
    auto *module = memory();
    ask(zesDevicePciGetProperties, card);
    const auto poll = [&] {
        machine().escapes.clear();
        for (auto *power : powers) {
            ask(zesPowerGetEnergyCounter, power);
            CHECK(zesPowerGetLimits(power, nullptr, nullptr, nullptr));
        }
        for (auto *clock : clocks) {
            ask(zesFrequencyGetState, clock);
            ask(zesFrequencyGetRange, clock);
        }
        for (auto *sensor : thermometers)
            ask(zesTemperatureGetState, sensor);
        for (int32_t rpm = 0; auto *fan : fans)
            CHECK(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, &rpm));
        for (auto *engine : engines)
            ask(zesEngineGetActivity, engine);
        ask(zesMemoryGetState, module);
        ask(zesMemoryGetBandwidth, module);
        ask(zesDevicePciGetState, card);
        std::vector<uint32_t> components;
        for (const auto &escape : machine().escapes)
            components.push_back(escape.at(0).key[0]);
        return components;
    };
    // A thread that is held up for 50 ms in the middle of a domain rightly asks again.
    const std::array polls{poll(), poll(), poll(), poll()};
    EXPECT_THAT(polls, testing::Contains(ElementsAre(kmd::Power, kmd::Frequency, kmd::Temperature, kmd::Fan,
                                                     kmd::Activity, kmd::Memory, kmd::Pci))
                           .Times(testing::Ge(3)));
}

TEST_F(Sensors, GiveNoReadingThatIsOld) {
    const auto sensors = enumerate(zesDeviceEnumTemperatureSensors, card);
    ask(zesTemperatureGetState, sensors[0]);
    valueOf({kmd::Temperature, 8, 1}) = {90};
    std::this_thread::sleep_for(80ms);
    EXPECT_EQ(ask(zesTemperatureGetState, sensors[1]), 90);
}

TEST_F(Sensors, ServeManyThreads) {
    const auto fans = enumerate(zesDeviceEnumFans, card);
    std::vector<std::jthread> threads(8);
    for (size_t i = 0; i < threads.size(); ++i)
        threads[i] = std::jthread([&, which = i % 2] {
            uint64_t energy = 0;
            for (int32_t round = 0, rpm = 0; round < 200; ++round) {
                CHECK(zesFanGetState(fans[which], ZES_FAN_SPEED_UNITS_RPM, &rpm));
                ASSERT_EQ(rpm, which == 0 ? 1200 : 1350);
                const uint64_t before =
                    std::exchange(energy, ask(zesPowerGetEnergyCounter, package()).energy);
                ASSERT_LT(energy - before, before != 0 ? uint64_t{1} << 32 : UINT64_MAX);
            }
        });
}

} // namespace
