#include "card_test.h"

#include <random>

namespace {

class Failures : public CardTest {
protected:
    using Block = std::span<uint32_t>;

    /// The block has a status, a count and a size; then each reply has an id, a component, a code, a size and
    /// data. The replies are one word each, from the three temperature sensors.
    void expectRefused(std::function<void(Block)> garble, ze_result_t result, const char *words) const {
        machine().garbleNext = std::move(garble);
        double celsius = -1;
        EXPECT_EQ(zesTemperatureGetState(sensor, &celsius), result) << words;
        EXPECT_THAT(lastError(), testing::HasSubstr(words));
        EXPECT_EQ(celsius, -1);
        EXPECT_EQ(ask(zesTemperatureGetState, sensor), 61);
    }

    zes_temp_handle_t sensor = thermometer();
};

TEST_F(Failures, AShortReply) {
    expectRefused([](Block block) { block[2] -= 4; }, ZE_RESULT_ERROR_UNKNOWN, "4 bytes are missing");
    expectRefused([](Block block) { block[1] = 2; }, ZE_RESULT_ERROR_UNKNOWN, "2 replies to 3 requests");
    valueOf({kmd::Power, 23, 0}) = {1};
    b580().values.at({kmd::Power, 23, 0}).rates.clear();
    zes_power_energy_counter_t energy{};
    EXPECT_REFUSED(zesPowerGetEnergyCounter(package(), &energy), UNKNOWN, "in 4 bytes; it needs 8");
}

TEST_F(Failures, AnOversizedReply) {
    expectRefused([](Block block) { block[2] = 2049; }, ZE_RESULT_ERROR_UNKNOWN, "claims 2049 bytes");
    expectRefused([](Block block) { block[2] += 4; }, ZE_RESULT_ERROR_UNKNOWN, "follow the last reply");
    expectRefused([](Block block) { block[6] = UINT32_MAX; }, ZE_RESULT_ERROR_UNKNOWN, "the most is 128");
    expectRefused([](Block block) { block[1] = UINT32_MAX; }, ZE_RESULT_ERROR_UNKNOWN,
                  "replies to 3 requests");
}

TEST_F(Failures, ReorderedReplies) {
    auto *domain = clock();
    machine().garbleNext = [](Block block) {
        std::ranges::swap_ranges(block.subspan(3, 5), block.subspan(8, 5));
    };
    zes_freq_state_t state{};
    EXPECT_REFUSED(zesFrequencyGetState(domain, &state), UNKNOWN, "has the reply to request 26");
    EXPECT_EQ(ask(zesFrequencyGetState, domain).actual, 2800);
}

TEST_F(Failures, AFailedReply) {
    expectRefused([](Block block) { block[0] = 1; }, ZE_RESULT_ERROR_NOT_AVAILABLE, "status 1");
    expectRefused([](Block block) { block[5] = 1; }, ZE_RESULT_ERROR_UNKNOWN, "cannot read the temperature");
    machine().failures[{kmd::Get, {kmd::Temperature, 8, 1}}] = 3;
    const auto sensors = enumerate(zesDeviceEnumTemperatureSensors, card);
    EXPECT_EQ(ask(zesTemperatureGetState, sensors[0]), 61);
    EXPECT_EQ(ask(zesTemperatureGetState, sensors[2]), 66);
    EXPECT_THAT(machine().failures, testing::IsEmpty());
}

TEST_F(Failures, ATimeOutDoesNotHideASensor) {
    machine().failures[{kmd::Get, {kmd::Fan, 0, 0}}] = 3;
    uint32_t count = 0;
    EXPECT_REFUSED(zesDeviceEnumFans(card, &count, nullptr), NOT_AVAILABLE, "in time");
    EXPECT_EQ(enumerate(zesDeviceEnumFans, card).size(), 2);
}

TEST_F(Failures, CountsThatNoGpuHas) {
    b580().engines[4].resize(5000);
    b580().fans.resize(5000);
    uint32_t count = 0;
    EXPECT_REFUSED(zesDeviceEnumEngineGroups(card, &count, nullptr), UNKNOWN, "5000 engines");
    EXPECT_REFUSED(zesDeviceEnumFans(card, &count, nullptr), UNKNOWN, "5000 fans");
}

TEST_F(Failures, ARefusedPermission) {
    constexpr uint32_t accessDenied = 0xC0000022;
    machine().nextEscapeStatus = accessDenied;
    expectRefused(nullptr, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, "administrator");
    machine().statisticsStatus = accessDenied;
    uint32_t count = 0;
    EXPECT_REFUSED(zesDeviceProcessesGetState(card, &count, nullptr), INSUFFICIENT_PERMISSIONS, "statistics");
    machine().statisticsStatus = 0;
    EXPECT_GT(ask(zesMemoryGetState, memory()).free, 0);
}

TEST_F(Failures, AMissingAdapter) {
    auto *device = enumerate(zeDeviceGet, driver).at(0);
    auto *module = memory();
    b580().isPresent = false;
    double celsius = 0;
    zes_mem_state_t state{};
    uint32_t count = 0;
    EXPECT_REFUSED(zesTemperatureGetState(sensor, &celsius), DEVICE_LOST, "gone");
    EXPECT_REFUSED(zesMemoryGetState(module, &state), DEVICE_LOST, "gone");
    EXPECT_REFUSED(zesDeviceProcessesGetState(card, &count, nullptr), DEVICE_LOST, "gone");
    EXPECT_REFUSED(zeDeviceGetStatus(device), DEVICE_LOST, "gone");
    EXPECT_EQ(enumerate(zesDeviceEnumPowerDomains, integrated).size(), 1);
    b580().isPresent = true;
    EXPECT_EQ(ask(zesTemperatureGetState, sensor), 61);
}

TEST_F(Failures, RandomDamageFailsOneCallAtMost) {
    std::mt19937 random(1);
    int refusals = 0;
    for (int round = 0; round < 5000; ++round) {
        machine().garbleNext = [&](Block block) { block[random() % 18] ^= 1U << random() % 32; };
        double celsius = 0;
        refusals += zesTemperatureGetState(sensor, &celsius) != ZE_RESULT_SUCCESS ? 1 : 0;
        ASSERT_EQ(ask(zesTemperatureGetState, sensor), 61);
    }
    EXPECT_GT(refusals, 3000);
}

} // namespace
