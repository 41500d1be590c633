// What needs no kernel, through the loader, on the stand-ins. Setters are tested nowhere else.

#include "blackbox/metric_test.h"
#include "blackbox/sysman_support.h"
#include "nvidia/stand_in/card.h"
#include "nvidia/stand_in/cuda/controls.h"

#include <cstring>

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using zello::enumerate;

/// The driver keeps what it has found, so each test needs a process of its own, as CTest gives it.
class StandIn : public testing::Test {
protected:
    StandIn() {
        setenv("NADIR_BACKENDS", "nvidia", 1);
        setenv("ZET_ENABLE_METRICS", "1", 1);
        CHECK(zesInit(0));
        session = std::make_unique<zello::Session>();
        device = session->device;
    }

    template <class Handle>
    std::vector<Handle> all(ze_result_t (*enumerator)(zes_device_handle_t, uint32_t *, Handle *)) {
        return enumerate(enumerator, device);
    }

    MetricGroup group(std::string_view name) const {
        const auto found = zello::findGroup(device, [&](const MetricGroup &each) {
            return each.properties.name == name && each.properties.samplingType == zello::timeBased;
        });
        if (!found)
            throw std::runtime_error("the device lacks the metric group");
        return *found;
    }

    stand_in::Card &card = stand_in::card();
    std::unique_ptr<zello::Session> session;
    ze_device_handle_t device = nullptr;
};

TEST_F(StandIn, IsDescribedAsCudaAndNvmlSay) {
    const zes_device_properties_t properties = get(zesDeviceGetProperties, device);
    EXPECT_EQ(std::memcmp(properties.core.uuid.id, card.uuid().bytes, ZE_MAX_DEVICE_UUID_SIZE), 0);
    EXPECT_EQ(properties.core.deviceId, 0x2330);
    EXPECT_EQ(properties.core.coreClockRate, 390);
    EXPECT_EQ(properties.core.maxMemAllocSize, uint64_t{79} << 30);
    EXPECT_EQ(get(zeDeviceGetProperties, device).coreClockRate, 1980);
    EXPECT_EQ(properties.core.numSubslicesPerSlice, 132);
    EXPECT_EQ(properties.core.numThreadsPerEU, 16);
    EXPECT_EQ(properties.core.flags, ZE_DEVICE_PROPERTY_FLAG_ECC);
    EXPECT_STREQ(properties.serialNumber, "1650");
    EXPECT_STREQ(properties.boardNumber, "unknown") << "the library lacks that function";
    const auto compute = get(zeDeviceGetComputeProperties, device);
    EXPECT_THAT((std::array{compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ,
                            compute.maxGroupCountY, compute.maxGroupCountZ}),
                ElementsAre(1024, 512, 64, 65535, 65534));
    EXPECT_THAT(get(zesDevicePciGetProperties, device).address, testing::FieldsAre(1, 0x3b, 2, 0));
    EXPECT_THAT(get(zesDevicePciGetState, device).speed, testing::FieldsAre(4, 8, testing::Gt(15e9)));
    EXPECT_STREQ(get(zesFirmwareGetProperties, all(zesDeviceEnumFirmwares).at(0)).version, "96.00.A5");
}

TEST_F(StandIn, GivesAMoreUrgentQueueAMoreUrgentStream) {
    std::vector<zello::Owned<ze_command_queue_handle_t>> queues;
    std::vector<int> priorities;
    for (const auto priority : {ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW, ZE_COMMAND_QUEUE_PRIORITY_NORMAL,
                                ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH}) {
        const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                           .priority = priority};
        CHECK(zeCommandQueueCreate(session->context, device, &desc,
                                   queues.emplace_back(zeCommandQueueDestroy).address()));
        priorities.push_back(stand_in::streamPriorities().back());
    }
    // In CUDA a lower number is more urgent, and 0 is the least.
    EXPECT_THAT(priorities, ElementsAre(0, -1, -2));
}

TEST_F(StandIn, MakesAnImagesObjectsAtOnceAndGivesThemAllBack) {
    ze_image_desc_t desc{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                         .type = ZE_IMAGE_TYPE_2D,
                         .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM},
                         .width = 8,
                         .height = 8};
    ze_image_handle_t image = nullptr, view = nullptr;
    CHECK(zeImageCreate(session->context, device, &desc, &image));
    EXPECT_THAT(stand_in::countImageObjects(), testing::FieldsAre(1, 12, 1));

    const ze_sampler_desc_t sampler{.stype = ZE_STRUCTURE_TYPE_SAMPLER_DESC,
                                    .filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR};
    const ze_image_bindless_exp_desc_t bindless{ZE_STRUCTURE_TYPE_BINDLESS_IMAGE_EXP_DESC, &sampler,
                                                ZE_IMAGE_BINDLESS_EXP_FLAG_SAMPLED_IMAGE};
    desc.pNext = &bindless;
    CHECK(zeImageViewCreateExt(session->context, device, &desc, image, &view));
    CHECK(zeImageDestroy(image));
    EXPECT_THAT(stand_in::countImageObjects(), testing::FieldsAre(1, 2, 1)) << "one samples, and one fetches";

    CHECK(zeImageDestroy(view));
    // The janitor destroys the array. The test's time-out ends a wait in vain.
    while (stand_in::countImageObjects().arrays != 0)
        std::this_thread::sleep_for(1ms);
    EXPECT_THAT(stand_in::countImageObjects(), testing::FieldsAre(0, 0, 0));
}

TEST_F(StandIn, GivesReadingsInTheSpecificationsUnits) {
    const auto memory = get(zesMemoryGetState, all(zesDeviceEnumMemoryModules).at(0));
    EXPECT_EQ(memory.size, uint64_t{79} << 30);
    EXPECT_EQ(memory.free, uint64_t{70} << 30);
    const auto sensors = all(zesDeviceEnumTemperatureSensors);
    ASSERT_EQ(sensors.size(), 2);
    EXPECT_EQ(get(zesTemperatureGetState, sensors[0]), 41);
    EXPECT_EQ(get(zesTemperatureGetState, sensors[1]), 47);
    EXPECT_EQ(get(zesTemperatureGetProperties, sensors[0]).maxTemperature, 92);
    EXPECT_EQ(get(zesTemperatureGetProperties, sensors[1]).maxTemperature, 95);

    auto *power = all(zesDeviceEnumPowerDomains).at(0);
    EXPECT_EQ(get(zesPowerGetEnergyCounter, power).energy, 5'000'000);
    card.millijoules = 10;
    EXPECT_GE(get(zesPowerGetEnergyCounter, power).energy, 5'000'000) << "NVML's count has started again";

    auto *engine = all(zesDeviceEnumEngineGroups).at(0);
    const auto before = get(zesEngineGetActivity, engine);
    card.percentBusy = 25;
    std::this_thread::sleep_for(2ms);
    const auto after = get(zesEngineGetActivity, engine);
    EXPECT_EQ(after.activeTime - before.activeTime, (after.timestamp - before.timestamp) / 4);
}

TEST_F(StandIn, NamesEachReasonForThrottling) {
    auto *clock = all(zesDeviceEnumFrequencyDomains).at(0);
    for (const auto &[reason, flag] : std::map<unsigned long long, uint32_t>{
             {nvmlClocksEventReasonGpuIdle, 0},
             {nvmlClocksEventReasonApplicationsClocksSetting, ZES_FREQ_THROTTLE_REASON_FLAG_SW_RANGE},
             {nvmlClocksEventReasonSwPowerCap, ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP},
             {nvmlClocksThrottleReasonHwSlowdown, ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP},
             {nvmlClocksEventReasonSwThermalSlowdown, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
             {nvmlClocksThrottleReasonHwThermalSlowdown, ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT},
             {nvmlClocksThrottleReasonHwPowerBrakeSlowdown, ZES_FREQ_THROTTLE_REASON_FLAG_PSU_ALERT}}) {
        card.throttleReasons = reason;
        EXPECT_EQ(get(zesFrequencyGetState, clock).throttleReasons, flag) << reason;
    }
}

TEST_F(StandIn, ListsAnyNumberOfProcesses) {
    for (unsigned id = 1; id <= 40; ++id)
        card.processes.push_back({.pid = id, .usedGpuMemory = id != 2 ? id << 20 : ~0ULL});
    const auto processes = all(zesDeviceProcessesGetState);
    ASSERT_EQ(processes.size(), 40);
    EXPECT_EQ(processes[1].memSize, 0);
    EXPECT_EQ(processes[39].processId, 40);
    EXPECT_EQ(processes[39].memSize, 40 << 20);
}

TEST_F(StandIn, SetsThePowerLimitWithinTheCardsRange) {
    auto *power = all(zesDeviceEnumPowerDomains).at(0);
    const auto limit = [&](int32_t milliwatts) {
        zes_power_limit_ext_desc_t desc = enumerate(zesPowerGetLimitsExt, power).at(0);
        desc.limit = milliwatts;
        uint32_t count = 1;
        return zesPowerSetLimitsExt(power, &count, &desc);
    };
    CHECK(limit(300'000));
    EXPECT_REFUSED(limit(199'999), INVALID_ARGUMENT, "from 200000 to 700000");
    card.mayBeSet = false;
    EXPECT_REFUSED(limit(400'000), INSUFFICIENT_PERMISSIONS, "root");
    EXPECT_EQ(card.milliwattLimit, 300'000);
    EXPECT_EQ(enumerate(zesPowerGetLimitsExt, power).at(0).limit, 300'000);
}

TEST_F(StandIn, LocksAndUnlocksTheClock) {
    const auto clocks = all(zesDeviceEnumFrequencyDomains);
    ASSERT_EQ(clocks.size(), 2);
    EXPECT_THAT(enumerate(zesFrequencyGetAvailableClocks, clocks[0]), ElementsAre(345, 360, 375, 390));
    const auto lock = [](zes_freq_handle_t clock, zes_freq_range_t range) {
        return zesFrequencySetRange(clock, &range);
    };
    CHECK(lock(clocks[0], {360, 5000}));
    EXPECT_EQ(card.lockedMhz, std::pair(360U, 390U));
    EXPECT_THAT(get(zesFrequencyGetRange, clocks[0]), testing::FieldsAre(360, 390));
    CHECK(lock(clocks[0], {-1, -1}));
    EXPECT_EQ(lock(clocks[1], {1000, 2000}), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
    EXPECT_EQ(card.lockedMhz, std::nullopt);
}

TEST_F(StandIn, ChangesEccAtTheNextReset) {
    const zes_device_ecc_desc_t off{.state = ZES_DEVICE_ECC_STATE_DISABLED};
    zes_device_ecc_properties_t state{};
    CHECK(zesDeviceSetEccState(device, &off, &state));
    EXPECT_EQ(card.pendingEcc, NVML_FEATURE_DISABLED);
    EXPECT_EQ(state.currentState, ZES_DEVICE_ECC_STATE_ENABLED);
    EXPECT_EQ(state.pendingState, ZES_DEVICE_ECC_STATE_DISABLED);
    EXPECT_EQ(state.pendingAction, ZES_DEVICE_ACTION_WARM_CARD_RESET);
}

TEST_F(StandIn, CountsErrorsAndClearsThemForThisProcessAlone) {
    auto &inMemory = card.errors[{NVML_MEMORY_ERROR_TYPE_UNCORRECTED, NVML_MEMORY_LOCATION_DRAM}] = 3;
    card.errors[{NVML_MEMORY_ERROR_TYPE_CORRECTED, NVML_MEMORY_LOCATION_SRAM}] = 7;
    const auto sets = all(zesDeviceEnumRasErrorSets);
    const auto counts = [&](size_t set) {
        std::map<zes_ras_error_category_exp_t, uint64_t> byCategory;
        for (const auto &[category, count] : enumerate(zesRasGetStateExp, sets.at(set)))
            byCategory[category] = count;
        return std::pair(byCategory.at(ZES_RAS_ERROR_CATEGORY_EXP_CACHE_ERRORS),
                         byCategory.at(ZES_RAS_ERROR_CATEGORY_EXP_MEMORY_ERRORS));
    };
    EXPECT_THAT(counts(0), testing::Pair(7, 0));
    EXPECT_THAT(counts(1), testing::Pair(0, 3));
    CHECK(zesRasClearStateExp(sets[1], ZES_RAS_ERROR_CATEGORY_EXP_MEMORY_ERRORS));
    EXPECT_EQ(++inMemory, 4);
    EXPECT_THAT(counts(1), testing::Pair(0, 1));
}

TEST_F(StandIn, OffersOnlyWhatAConsumersCardHas) {
    card.isForServers = false;
    EXPECT_EQ(all(zesDeviceEnumTemperatureSensors).size(), 1);
    EXPECT_THAT(all(zesDeviceEnumRasErrorSets), testing::IsEmpty());
    EXPECT_FALSE(get(zesDeviceEccAvailable, device));
    EXPECT_THAT([&] { const zello::Streamer streamer(*session, group("GpuCounters"), 1ms); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("no GPM counters")));
}

TEST_F(StandIn, ThatHasFallenOffTheBusIsLost) {
    auto *sensor = all(zesDeviceEnumTemperatureSensors).at(0);
    card.failure = NVML_ERROR_GPU_IS_LOST;
    EXPECT_REFUSED(attempt(zesTemperatureGetState, sensor), DEVICE_LOST, "nvmlDeviceGetTemperature");
}

TEST_F(StandIn, StreamsGpmRates) {
    const std::map<std::string, unsigned> shares{{"GpuBusy", NVML_GPM_METRIC_GRAPHICS_UTIL},
                                                 {"SmActive", NVML_GPM_METRIC_SM_UTIL},
                                                 {"SmOccupancy", NVML_GPM_METRIC_SM_OCCUPANCY},
                                                 {"IntegerActive", NVML_GPM_METRIC_INTEGER_UTIL},
                                                 {"TensorActive", NVML_GPM_METRIC_ANY_TENSOR_UTIL},
                                                 {"Fp64Active", NVML_GPM_METRIC_FP64_UTIL},
                                                 {"Fp32Active", NVML_GPM_METRIC_FP32_UTIL},
                                                 {"Fp16Active", NVML_GPM_METRIC_FP16_UTIL},
                                                 {"MemoryBandwidthUsed", NVML_GPM_METRIC_DRAM_BW_UTIL}};
    for (const auto &[name, id] : shares)
        card.gpmRates[id] = 5.5 * id;
    card.gpmRates[NVML_GPM_METRIC_PCIE_TX_PER_SEC] = 1000;
    const MetricGroup counters = group("GpuCounters");
    Rows rows;
    for (zello::Streamer streamer(*session, counters, 1ms); rows.empty(); std::this_thread::sleep_for(50ms))
        for (Rows &set : counters.calculate(streamer.read()))
            rows = std::move(set);
    for (const auto &[name, id] : shares)
        EXPECT_NEAR(rows[0].at(name), 5.5 * id, 0.01) << name;
    EXPECT_NEAR(rows[0].at("PciSendRate"), 1048.576, 0.01);
    EXPECT_EQ(rows[0].at("PciReceiveRate"), 0);
    EXPECT_GT(rows[0].at("GpuTime"), 100e6);
}

// An H100 recorded them.
TEST_F(StandIn, DecodesRawDataOfVersion1) {
    const Rows counters = group("GpuCounters").calculate(storedData("gpm-1.raw")).at(0);
    EXPECT_EQ(sumOf(counters, "GpuTime"), 450697343);
    EXPECT_NEAR(sumOf(counters, "GpuBusy"), 259.02, 0.01);
    const Rows samples = group("PcSampling").calculate(storedData("samples-1.raw")).at(0);
    EXPECT_EQ(sumOf(samples, "Active"), 175);
    EXPECT_EQ(sumOf(samples, "NotSelectedStall"), 35);
}

} // namespace
