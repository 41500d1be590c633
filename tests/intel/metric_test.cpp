// OA counters and EU stalls, against what the emulated GPU has executed.

#include "support/temporary_folder.h"
#include "work_test.h"
#include "zello_profiler.h"

#include <thread>

namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;
using zello::MetricGroup;
using zello::sumOf;

/// Before the driver starts.
void enableMetrics(const char *sets = OWN_METRIC_SETS) {
    setenv("ZET_ENABLE_METRICS", "1", 1);
    setenv("NADIR_METRICS_DIR", sets, 1);
}

struct Profiler : Bench {
    MetricGroup named(std::string_view name, zet_metric_group_sampling_type_flag_t sampling) const {
        const auto found = zello::findGroup(device, [&](const MetricGroup &group) {
            return group.properties.name == name && group.properties.samplingType == sampling;
        });
        if (!found)
            throw std::runtime_error("the device lacks the metric group");
        return *found;
    }

    /// Groups of one work-item, each of which is a thread.
    void runThreads(ze_command_list_handle_t list, uint32_t count, uint32_t rounds = 1) const {
        const auto kernel = zello::createKernel(busy, "first", out.get(), rounds);
        CHECK(zeKernelSetGroupSize(kernel, 1, 1, 1));
        const ze_group_count_t groups{count, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    }

    ze_result_t tryToStream(const MetricGroup &group) const {
        const zello::Activation activation(*this, group);
        zet_metric_streamer_desc_t desc{.stype = ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
                                        .samplingPeriod = 1'000'000};
        zello::Owned<zet_metric_streamer_handle_t> streamer{zetMetricStreamerClose};
        return zetMetricStreamerOpen(context, device, group.handle, &desc, nullptr, streamer.address());
    }

    const zello::Owned<ze_module_handle_t> busy = createModule("busy");
    const zello::Buffer<uint32_t> out = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 4096);
    const zello::Owned<ze_command_list_handle_t> direct = createImmediateList(Group::Compute, synchronous);
};

/// Until the GPU has handed over a report from after now.
zello::RawData readToNow(zello::Streamer &streamer) {
    std::this_thread::sleep_for(10ms);
    return streamer.read();
}

// The emulator's counters start just before they wrap.
EMULATED_TEST(OaCounters, CountEachQuerysThreadsAlone, "b580", "a380-i915", "a380-xe", "mtl-i915", "mtl-xe",
              "lnl", "ptl", "tgl-i915", "tgl-xe") {
    enableMetrics();
    const Profiler profiler;
    const MetricGroup group = profiler.named("Work", zello::eventBased);
    const zello::Activation activation(profiler, group);
    const zello::Query outer(profiler, group);
    const zello::Query inner(profiler, group);
    auto list = profiler.createList(Group::Compute);
    profiler.runThreads(list, 3);
    CHECK(zetCommandListAppendMetricQueryBegin(list, outer.handle));
    profiler.runThreads(list, 20);
    CHECK(zetCommandListAppendMetricQueryBegin(list, inner.handle));
    profiler.runThreads(list, 100);
    CHECK(zetCommandListAppendMetricQueryEnd(list, inner.handle, nullptr, 0, nullptr));
    CHECK(zetCommandListAppendMetricQueryEnd(list, outer.handle, nullptr, 0, nullptr));
    profiler.runThreads(list, 7);
    CHECK(zeCommandListClose(list));
    CHECK(zeCommandQueueExecuteCommandLists(profiler.createQueue(Group::Compute, synchronous), 1,
                                            list.address(), nullptr));
    EXPECT_EQ(sumOf(group.calculate(inner.read()).at(0), "Threads"), 100);
    EXPECT_EQ(sumOf(group.calculate(outer.read()).at(0), "Threads"), 120);
    EXPECT_EQ(card.faults(), "");
}

EMULATED_TEST(OaCounters, StreamThreadsBetweenTheirMarkers, "b580", "a380-i915", "mtl-i915", "lnl",
              "tgl-i915") {
    enableMetrics();
    const Profiler profiler;
    const MetricGroup group = profiler.named("Work", zello::timeBased);
    zello::Streamer streamer(profiler, group, 500us);
    std::this_thread::sleep_for(5ms);
    for (const uint32_t threads : {50, 8}) {
        profiler.runThreads(profiler.direct, threads);
        CHECK(zetCommandListAppendMetricStreamerMarker(profiler.direct, streamer.handle, threads));
        std::this_thread::sleep_for(5ms); // On i915 the marker waits for the next report.
    }
    std::map<long double, long double> threadsBefore;
    long double threads = 0;
    const auto sets = group.calculate(readToNow(streamer));
    for (const zello::Row &row : sets.at(0)) {
        threads += row.at("Threads");
        if (row.at("StreamMarker") != 0)
            threadsBefore[row.at("StreamMarker")] = std::exchange(threads, 0);
    }
    EXPECT_THAT(threadsBefore, ElementsAre(std::pair(8, 8), std::pair(50, 50)));
}

EMULATED_TEST(OaCounters, SayThatReportsWereLostAndGoOn, "b580", "a380-i915") {
    enableMetrics();
    const Profiler profiler;
    const MetricGroup group = profiler.named("Work", zello::timeBased);
    control::freezeClock();
    zello::Streamer streamer(profiler, group, 100us);
    const std::chrono::nanoseconds period(streamer.desc.samplingPeriod);
    control::advanceClock(1min); // Far more than the kernel's buffer holds.
    readToNow(streamer);
    EXPECT_TRUE(std::exchange(streamer.dropped, false));
    control::advanceClock(10 * period);
    const zello::Rows rows = group.calculate(readToNow(streamer)).at(0);
    EXPECT_FALSE(streamer.dropped);
    EXPECT_GE(rows.size(), 7);
    for (const zello::Row &row : rows)
        EXPECT_NEAR(static_cast<double>(row.at("GpuTime")), static_cast<double>(period.count()), 1);
}

EMULATED_TEST(OaCounters, SayWhatAnOrdinaryUserNeeds, "b580", "a380-i915") {
    enableMetrics();
    control::actAs(control::User::unprivileged);
    const Profiler profiler;
    const MetricGroup group = profiler.named("Work", zello::timeBased);
    const std::string sysctl = onI915 ? "i915.perf_stream_paranoid" : "xe.observation_paranoid";
    EXPECT_REFUSED(profiler.tryToStream(group), INSUFFICIENT_PERMISSIONS, "sysctl dev." + sysctl + "=0");
    control::setFile("/proc/sys/dev/" + std::string(sysctl).replace(sysctl.find('.'), 1, "/"), "0");
    EXPECT_EQ(profiler.tryToStream(group), ZE_RESULT_SUCCESS);
    EXPECT_TRUE(std::filesystem::is_empty(card.file("metrics"))) << "a configuration was left in the kernel";
}

EMULATED_TEST(OaCounters, SayWhichFileIsMissing, "a380-i915") {
    const TemporaryFolder empty;
    enableMetrics(empty.path().c_str());
    uint32_t count = 0;
    EXPECT_REFUSED(zetMetricGroupGet(coreDevices().at(0), &count, nullptr), DEPENDENCY_UNAVAILABLE,
                   "copy oa-acmgt1.xml from src/intel/perf of Mesa's source");
}

EMULATED_TEST(OaCounters, EndWhenTheCardIsUnplugged, "b580", "a380-i915") {
    enableMetrics();
    const Profiler profiler;
    zello::Streamer streamer(profiler, profiler.named("Work", zello::timeBased), 1ms);
    card.unplug();
    const auto readTwice = [&] {
        streamer.read(); // What had arrived is not lost.
        streamer.read();
    };
    EXPECT_THAT(readTwice, testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("has ended")));
}

EMULATED_TEST(OaCounters, OfACapturedTigerLakeAreStreamed, "capture:tigerlake") {
    enableMetrics(METRIC_SETS);
    const zello::Session session;
    EXPECT_TRUE(zello::findCounters(session.device, zello::eventBased));
    const auto group = zello::findCounters(session.device, zello::timeBased);
    if (!group)
        FAIL() << "there is no ComputeBasic";
    control::freezeClock();
    card.load({.engine = "rcs0", .busy = 0.25});
    zello::Streamer streamer(session, *group, 1ms);
    control::advanceClock(100ms);
    const zello::Rows rows = group->calculate(readToNow(streamer)).at(0);
    ASSERT_GT(rows.size(), 50);
    EXPECT_NEAR(static_cast<double>(sumOf(rows, "GpuBusy") / rows.size()), 25, 0.1);
}

// The fixture is what format version 1 wrote around a launch of 100 threads.
EMULATED_TEST(OaCounters, OfVersion1Decode, "b580", "a380-i915") {
    enableMetrics();
    control::actAs(control::User::unprivileged);
    const Profiler profiler;
    for (const auto &[kind, sampling] :
         {std::pair("stream", zello::timeBased), {"query", zello::eventBased}}) {
        std::ifstream file(std::string(OWN_METRIC_SETS "/") + machine + "-" + kind + "-1.raw",
                           std::ios::binary);
        const zello::RawData raw(std::istreambuf_iterator<char>(file), {});
        EXPECT_EQ(sumOf(profiler.named("Work", sampling).calculate(raw).at(0), "Threads"), 100) << kind;
    }
}

EMULATED_TEST(EuStalls, HaveASetForEachTile, "max1550x2") {
    enableMetrics();
    Profiler profiler;
    const MetricGroup group = profiler.named("EuStallSampling", zello::timeBased);
    zello::Streamer streamer(profiler, group, 1us);
    profiler.runThreads(profiler.direct, 8, 2000);
    const std::vector<zello::Rows> both = group.calculate(readToNow(streamer));
    ASSERT_EQ(both.size(), 2);
    EXPECT_GT(sumOf(both[0], "Active"), 0);
    EXPECT_GT(sumOf(both[1], "Active"), 0);
    EXPECT_TRUE(std::ranges::is_sorted(both[0], {}, [](const zello::Row &row) { return row.at("IP"); }));

    profiler.device = enumerate(zeDeviceGetSubDevices, profiler.device).at(1);
    const auto onSecondTile = profiler.createImmediateList(Group::Compute, synchronous);
    profiler.runThreads(onSecondTile, 8, 2000);
    EXPECT_THAT(group.calculate(readToNow(streamer)), ElementsAre(IsEmpty(), testing::Not(IsEmpty())));
    profiler.device = coreDevices().at(0);
}

} // namespace
