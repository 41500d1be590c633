// Stored metric data. The fixtures are what format version 1 wrote on a host with two partitions.

#include "blackbox/metric_test.h"

#include <random>

namespace {

/// Calculating needs no right to measure.
class MetricData : public MetricTest {
protected:
    void SetUp() override {
        if (!isHost())
            GTEST_SKIP() << "the device is not the host";
        CHECK(zetDeviceEnableMetricsExp(device));
    }

    ze_result_t count(std::span<const uint8_t> raw) const {
        uint32_t values = 0;
        return zetMetricGroupCalculateMetricValues(counters(zello::timeBased).handle, metricValues,
                                                   raw.size(), raw.data(), &values, nullptr);
    }

    ze_result_t decodeExport(std::span<const uint8_t> exported) const {
        zet_metric_calculate_exp_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_CALCULATE_EXP_DESC};
        std::array<uint32_t, 4> counts{};
        std::array<zet_typed_value_t, 100> values{};
        uint32_t setCount = counts.size();
        uint32_t valueCount = values.size();
        return zetMetricGroupCalculateMetricExportDataExp(driver, metricValues, exported.size(),
                                                          exported.data(), &desc, &setCount, &valueCount,
                                                          counts.data(), values.data());
    }
};

TEST_F(MetricData, OfVersion1Decodes) {
    const std::vector<Rows> intervals = counters(zello::timeBased).calculate(storedData("counters-1.raw"));
    ASSERT_THAT(intervals, testing::ElementsAre(testing::SizeIs(4), testing::SizeIs(4)));
    EXPECT_EQ(sumOf(intervals[0], "Duration"), 25768684);
    EXPECT_EQ(sumOf(intervals[1], "CpuTime"), 9409091);
    EXPECT_EQ(sumOf(intervals[1], "StreamMarker"), 42);

    const MetricGroup group = addresses();
    const std::vector<Rows> sums = group.calculate(storedData("samples-1.raw"));
    ASSERT_EQ(sums.size(), 2);
    EXPECT_EQ(sumOf(sums[0], "Active"), 6);
    EXPECT_EQ(sumOf(sums[1], "Active"), 5);
    EXPECT_EQ(calculateExport(group, storedData("samples-1.export")), sums);
}

TEST_F(MetricData, OfAllSetsIsSummedByTheCallForOneSet) {
    const RawData raw = storedData("samples-1.raw");
    std::vector<zet_typed_value_t> values(1000);
    uint32_t valueCount = values.size();
    CHECK(zetMetricGroupCalculateMetricValues(addresses().handle, metricValues, raw.size(), raw.data(),
                                              &valueCount, values.data()));
    uint64_t samples = 0;
    for (uint32_t i = 0; i < valueCount; i += 2) {
        EXPECT_TRUE(i == 0 || values[i].value.ui64 > values[i - 2].value.ui64);
        samples += values[i + 1].value.ui64;
    }
    EXPECT_EQ(samples, 6 + 5);
}

TEST_F(MetricData, ThatIsWrongIsRefusedWithTheCause) {
    RawData raw = storedData("counters-1.raw");
    EXPECT_REFUSED(count(std::span(raw).first(0)), INVALID_SIZE, "empty");
    EXPECT_REFUSED(count(std::span(raw).first(20)), INVALID_SIZE, "cut");
    EXPECT_REFUSED(count(std::span(raw).first(raw.size() - 1)), INVALID_SIZE, "cut");
    EXPECT_REFUSED(count(std::span(raw).subspan(4)), INVALID_ARGUMENT, "misaligned");
    EXPECT_REFUSED(count(RawData(512)), INVALID_ARGUMENT, "another driver's");
    EXPECT_REFUSED(count(storedData("samples-1.raw")), INVALID_ARGUMENT, "another metric group");
    EXPECT_REFUSED(decodeExport(raw), INVALID_ARGUMENT, "raw data");
    const auto changed = [&](size_t offset, uint8_t value) {
        RawData copy = raw;
        copy.at(offset) = value;
        return copy;
    };
    EXPECT_REFUSED(count(changed(8, 2)), UNSUPPORTED_VERSION, "version 2");
    EXPECT_REFUSED(count(changed(39, 0xff)), INVALID_ARGUMENT, "runs");
    EXPECT_REFUSED(count(changed(48, 2)), INVALID_ARGUMENT, "of set 2");
    EXPECT_REFUSED(count(changed(63, 0xff)), INVALID_ARGUMENT, "do not lie between");
    EXPECT_REFUSED(count(changed(64, raw[64] - 1)), INVALID_ARGUMENT, "no whole number");
    raw.resize(raw.size() + 100);
    EXPECT_EQ(count(raw), ZE_RESULT_SUCCESS);
    raw.insert(raw.begin(), 0);
    EXPECT_EQ(count(std::span(raw).subspan(1)), ZE_RESULT_SUCCESS) << "its address does not matter";
}

TEST_F(MetricData, ThatIsDamagedAnywhereDecodesOrIsRefused) {
    const RawData whole = exportOf(counters(zello::timeBased), storedData("counters-1.raw"));
    for (size_t size = 1; size < whole.size(); size += 7)
        ASSERT_EQ(decodeExport(RawData(whole.data(), whole.data() + size)), ZE_RESULT_ERROR_INVALID_SIZE)
            << size;
    std::mt19937 random(1);
    for (int round = 0; round < 5000; ++round) {
        RawData damaged = whole;
        damaged[random() % damaged.size()] = random();
        ASSERT_THAT(decodeExport(damaged),
                    testing::AnyOf(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_INVALID_SIZE,
                                   ZE_RESULT_ERROR_INVALID_ARGUMENT, ZE_RESULT_ERROR_UNSUPPORTED_VERSION));
    }
}

} // namespace
