// The metrics API, on any device.

#include "blackbox/metric_test.h"
#include "support/driver_function.h"

#include <nadir/intel_extensions.h>

#include <set>

namespace {

using namespace std::chrono_literals;
using Metrics = MetricTest;

TEST_F(Metrics, AreOffUntilEnabled) {
    CHECK(zetDeviceDisableMetricsExp(device));
    zet_metric_group_handle_t group = counters(zello::timeBased).handle;
    EXPECT_REFUSED(zetContextActivateMetricGroups(context, device, 1, &group), DEPENDENCY_UNAVAILABLE,
                   "ZET_ENABLE_METRICS=1");
    uint32_t sets = 0;
    CHECK(zetDeviceGetConcurrentMetricGroupsExp(device, 1, &group, nullptr, &sets));
    EXPECT_EQ(sets, 1U);
    CHECK(zetDeviceEnableMetricsExp(device));
    const zello::Streamer streamer(*this, counters(zello::timeBased), 1ms);
    EXPECT_REFUSED(zetDeviceDisableMetricsExp(device), HANDLE_OBJECT_IN_USE, "streamer");
}

TEST_F(Metrics, DescribeEveryGroupAndMetric) {
    for (auto *handle : zello::enumerate(zetMetricGroupGet, device)) {
        const MetricGroup group(handle);
        EXPECT_THAT(group.properties.samplingType, testing::AnyOf(zello::timeBased, zello::eventBased));
        EXPECT_STRNE(group.properties.description, "");
        EXPECT_EQ(group.properties.metricCount, group.metrics.size());
        std::set<std::string> names;
        for (const zet_metric_properties_t &metric : group.metrics) {
            EXPECT_TRUE(names.insert(metric.name).second) << metric.name;
            EXPECT_STRNE(metric.resultUnits, "") << metric.name;
        }
    }
}

TEST_F(Metrics, ActivateOneGroupOfADomain) {
    const MetricGroup timed = counters(zello::timeBased);
    std::array both{timed.handle, counters(zello::eventBased).handle};
    EXPECT_REFUSED(zetContextActivateMetricGroups(context, device, 2, both.data()), INVALID_ARGUMENT,
                   "domain");
    zet_metric_streamer_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
                                    .samplingPeriod = 1000000};
    zet_metric_streamer_handle_t second = nullptr;
    EXPECT_REFUSED(zetMetricStreamerOpen(context, device, timed.handle, &desc, nullptr, &second),
                   NOT_AVAILABLE, "not active");
    EXPECT_REFUSED(zetMetricStreamerOpen(context, device, both[1], &desc, nullptr, &second), INVALID_ARGUMENT,
                   "for queries");
    const zello::Streamer first(*this, timed, 1ms);
    EXPECT_REFUSED(zetMetricStreamerOpen(context, device, timed.handle, &desc, nullptr, &second),
                   HANDLE_OBJECT_IN_USE, "has a streamer already");
}

TEST_F(Metrics, SortGroupsIntoRoundsThatCanBeActiveTogether) {
    auto groups = zello::enumerate(zetMetricGroupGet, device);
    const auto listed = groups;
    uint32_t rounds = 0;
    CHECK(zetDeviceGetConcurrentMetricGroupsExp(device, groups.size(), groups.data(), nullptr, &rounds));
    std::vector<uint32_t> sizes(rounds);
    CHECK(zetDeviceGetConcurrentMetricGroupsExp(device, groups.size(), groups.data(), sizes.data(), &rounds));
    EXPECT_THAT(groups, testing::UnorderedElementsAreArray(listed));
    std::map<uint32_t, uint32_t> domains;
    for (auto *group : listed)
        ++domains[MetricGroup(group).properties.domain];
    EXPECT_EQ(sizes.at(0), domains.size());
    size_t next = 0;
    for (const uint32_t size : sizes)
        CHECK(
            zetContextActivateMetricGroups(context, device, size, &groups[std::exchange(next, next + size)]));
    EXPECT_EQ(next, groups.size());
    CHECK(zetContextActivateMetricGroups(context, device, 0, nullptr));
}

TEST_F(Metrics, SignalTheEventWhileEnoughReportsWait) {
    const MetricGroup group = counters(zello::timeBased);
    const auto pool = createEventPool(1);
    const auto event = zello::createEvent(pool, 0);
    const uint32_t enough = isNvidia() ? 4 : 200;
    zello::Streamer streamer(*this, group, 1ms, enough, event);
    EXPECT_EQ(streamer.desc.notifyEveryNReports, enough);
    for (int round = 0; round < 2; ++round) {
        CHECK(zeEventHostSynchronize(event, forever));
        EXPECT_GE(group.calculate(streamer.read()).at(0).size(), enough);
        EXPECT_EQ(zeEventQueryStatus(event), ZE_RESULT_NOT_READY);
    }
}

TEST_F(Metrics, LoseNoIntervalBetweenReadsOfAnySize) {
    const MetricGroup group = counters(zello::timeBased);
    const auto pool = createEventPool(1);
    const auto event = zello::createEvent(pool, 0);
    zello::Streamer streamer(*this, group, 1ms, 12, event);
    CHECK(zeEventHostSynchronize(event, forever));
    RawData raw;
    for (const uint32_t reports : {1, 3, 8}) {
        const RawData part = streamer.read(reports);
        EXPECT_EQ(group.calculate(part).at(0).size(), reports);
        raw.insert(raw.end(), part.begin(), part.end());
    }
    const Rows rows = group.calculate(raw).at(0);
    ASSERT_EQ(rows.size(), 12);
    for (size_t i = 1; i < rows.size(); ++i) {
        const long double end =
            rows[i - 1].at("QueryBeginTime") + rows[i - 1].at(isHost() ? "Duration" : "GpuTime");
        EXPECT_LE(std::abs(rows[i].at("QueryBeginTime") - end), 1);
    }
    size_t forOne = 0;
    size_t forAll = 0;
    CHECK(zetMetricStreamerReadData(streamer.handle, 1, &forOne, nullptr));
    CHECK(zetMetricStreamerReadData(streamer.handle, UINT32_MAX, &forAll, nullptr));
    EXPECT_GT(forAll / forOne, 10'000);
    size_t size = 50;
    EXPECT_REFUSED(zetMetricStreamerReadData(streamer.handle, 1, &size, raw.data()), INVALID_SIZE, "needs");
}

TEST_F(Metrics, KeepMarkersInOrderAndOnTheMetricClock) {
    const MetricGroup group = counters(zello::timeBased);
    zet_metric_global_timestamps_resolution_exp_t clock{
        .stype = ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP};
    zet_metric_group_properties_t properties{.stype = ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES,
                                             .pNext = &clock};
    CHECK(zetMetricGroupGetProperties(group.handle, &properties));
    const auto now = [&] {
        uint64_t host = 0;
        uint64_t ticks = 0;
        CHECK(zetMetricGroupGetGlobalTimestampsExp(group.handle, true, &host, &ticks));
        return static_cast<long double>(ticks) * std::nano::den / clock.timerResolution;
    };
    const long double before = now();
    zello::Streamer streamer(*this, group, 1ms);
    std::this_thread::sleep_for(5ms); // A GPU's first report only opens an interval.
    for (const uint32_t value : {7U, 0xfffffff0, 9U})
        CHECK(zetCommandListAppendMetricStreamerMarker(direct, streamer.handle, value));
    const Rows rows = group.calculate(readAll(streamer)).at(0);
    const long double after = now();
    std::vector<uint32_t> markers;
    for (const zello::Row &row : rows) {
        EXPECT_THAT(row.at("QueryBeginTime"), testing::AllOf(testing::Ge(before - 1), testing::Le(after)));
        if (row.at("StreamMarker") != 0)
            markers.push_back(static_cast<uint32_t>(row.at("StreamMarker")));
    }
    EXPECT_THAT(markers, testing::ElementsAre(7, 0xfffffff0, 9));
}

TEST_F(Metrics, LetAMarkerOutliveItsStreamer) {
    auto list = createList(Group::Compute);
    const MetricGroup group = counters(zello::timeBased);
    CHECK(zetCommandListAppendMetricStreamerMarker(list, zello::Streamer(*this, group, 1ms).handle, 5));
    CHECK(zeCommandListClose(list));
    const auto queue = createQueue(Group::Compute, synchronous);
    EXPECT_EQ(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr), ZE_RESULT_SUCCESS);
}

TEST_F(Metrics, RunARecordedQueryAgainAfterALateActivation) {
    const MetricGroup group = counters(zello::eventBased);
    const zello::Query query(*this, group);
    EXPECT_REFUSED(zetCommandListAppendMetricQueryBegin(direct, query.handle), NOT_AVAILABLE, "not active");
    auto list = createList(Group::Compute);
    CHECK(zetCommandListAppendMetricQueryBegin(list, query.handle));
    appendWork(list, isNvidia() ? 1'000'000 : 100);
    CHECK(zetCommandListAppendMetricMemoryBarrier(list));
    CHECK(zetCommandListAppendMetricQueryEnd(list, query.handle, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));

    const zello::Activation activation(*this, group);
    const auto queue = createQueue(Group::Compute, synchronous);
    long double last = 0;
    for (int round = 0; round < 3; ++round) {
        RawData room(1 << 16);
        size_t size = room.size();
        EXPECT_EQ(zetMetricQueryGetData(query.handle, &size, room.data()), ZE_RESULT_NOT_READY);
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        const Rows rows = group.calculate(query.read()).at(0);
        ASSERT_EQ(rows.size(), 1);
        EXPECT_GT(rows[0].at(group.busyMetric()), 0);
        EXPECT_GT(rows[0].at("QueryBeginTime"), std::exchange(last, rows[0].at("QueryBeginTime")));
        CHECK(zetMetricQueryReset(query.handle));
    }
}

TEST_F(Metrics, SayThatAQueryRanWithoutItsGroup) {
    const zello::Query query(*this, counters(zello::eventBased));
    auto list = createList(Group::Compute);
    CHECK(zetCommandListAppendMetricQueryBegin(list, query.handle));
    CHECK(zetCommandListAppendMetricQueryEnd(list, query.handle, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(createQueue(Group::Compute, synchronous), 1, list.address(),
                                            nullptr));
    RawData room(1 << 16);
    size_t size = room.size();
    EXPECT_REFUSED(zetMetricQueryGetData(query.handle, &size, room.data()), NOT_AVAILABLE, "not active");
    zet_metric_query_handle_t beyond = nullptr;
    EXPECT_REFUSED(zetMetricQueryCreate(query.pool, 1, &beyond), INVALID_ARGUMENT, "the pool has 1");
}

TEST_F(Metrics, DecodeExportDataWithoutTheGroup) {
    const MetricGroup group = counters(zello::timeBased);
    zello::Streamer streamer(*this, group, 1ms);
    appendWork(direct, 100);
    const RawData raw = readAll(streamer);
    const RawData exported = exportOf(group, raw);
    Rows rows = group.calculate(raw).at(0);
    EXPECT_EQ(calculateExport(group, exported).at(0), rows);
    rows.erase(rows.begin());
    EXPECT_EQ(calculateExport(group, exported, 1).at(0), rows);
}

class IpSampling : public MetricTest {
protected:
    bool suits(const MetricGroup &group) const override { return group.samplesAddresses(); }
    /// It depends on the GPU and on its driver. tests/expected_skips.txt has the machines that must have it.
    bool mayLackGroup() const override { return !isHost(); }
};

TEST_F(IpSampling, SharesSamplesAsKernelsShareTheWork) {
    const MetricGroup group = addresses();
    module("busy");
    zello::Streamer streamer(*this, group, 100us);
    // In turns, so that both meet the same state of the machine.
    const uint32_t rounds = isHost() ? 4000 : isNvidia() ? 100'000 : 400;
    for (int turn = 0; turn < 10; ++turn) {
        appendWork(direct, 9 * rounds, "first");
        appendWork(direct, rounds, "second");
    }
    std::map<std::string, long double> samples;
    for (const Rows &rows : group.calculate(readAll(streamer)))
        for (const zello::Row &row : rows)
            if (const auto location = locate(row.at("IP")))
                samples[location->function] += row.at("Active");
    EXPECT_FALSE(streamer.dropped);
    ASSERT_GT(samples["second"], 50);
    EXPECT_NEAR(static_cast<double>(samples["first"] / samples["second"]), 9, 9.0 / 5);
    RecordProperty("samples", testing::PrintToString(samples));
}

TEST_F(IpSampling, FallsWithinTheKernelsCode) {
    const MetricGroup group = addresses();
    module("busy");
    zello::Streamer streamer(*this, group, 100us);
    appendWork(direct, isHost() ? 50'000 : isNvidia() ? 1'000'000 : 2000, "second");
    const auto kernel = zello::createKernel(module("busy"), "second");
    uint64_t base = 0;
    CHECK(FROM_DRIVER(zexKernelGetBaseAddress)(kernel, &base));
    int found = 0;
    for (const Rows &rows : group.calculate(readAll(streamer))) {
        for (const zello::Row &row : rows) {
            const auto location = locate(row.at("IP"));
            if (!location || location->function != std::string_view("second"))
                continue;
            // As unitrace does: an EU's sample is the low half of the address, in units of 8 bytes.
            const auto address = static_cast<uint64_t>(row.at("IP"));
            EXPECT_EQ(isIntelGpu() ? address * 8 - (base & UINT32_MAX) : address - base, location->offset);
            ++found;
        }
    }
    EXPECT_GT(found, 0);
}

TEST_F(IpSampling, FindsNothingOnAnIdleDevice) {
    appendWork(direct, 10);
    zello::Streamer streamer(*this, addresses(), 100us);
    EXPECT_THAT(readAll(streamer), testing::IsEmpty());
    EXPECT_REFUSED(zetCommandListAppendMetricStreamerMarker(direct, streamer.handle, 1), UNSUPPORTED_FEATURE,
                   "no place for a marker");
    EXPECT_FALSE(locate(8));
}

TEST_F(IpSampling, NamesTheHotSourceLine) {
    if (!isHost())
        GTEST_SKIP() << "only the host knows source lines";
    const MetricGroup group = addresses();
    module("busy");
    zello::Streamer streamer(*this, group, 100us);
    appendWork(direct, 50000, "second");
    std::map<uint32_t, long double> samples;
    for (const Rows &rows : group.calculate(readAll(streamer))) {
        for (const zello::Row &row : rows) {
            if (const auto location = locate(row.at("IP"))) {
                EXPECT_THAT(location->file, testing::EndsWith("busy.cl"));
                samples[location->line] += row.at("Active");
            }
        }
    }
    ASSERT_FALSE(samples.empty());
    EXPECT_EQ(std::ranges::max_element(samples, {}, [](const auto &entry) { return entry.second; })->first,
              13);
}

} // namespace
