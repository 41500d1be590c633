// What only the host device's metrics do.

#include "blackbox/metric_test.h"
#include "blackbox/new_process.h"

#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

namespace {

using namespace std::chrono_literals;

class HostMetrics : public MetricTest {
protected:
    void SetUp() override {
        if (!isHost())
            GTEST_SKIP() << "the device is not the host";
        MetricTest::SetUp();
    }

    template <class Work>
    zello::Row measure(Work work) {
        const MetricGroup group = counters(zello::eventBased);
        const zello::Activation activation(*this, group);
        const zello::Query query(*this, group);
        CHECK(zetCommandListAppendMetricQueryBegin(direct, query.handle));
        work();
        CHECK(zetCommandListAppendMetricQueryEnd(direct, query.handle, nullptr, 0, nullptr));
        return group.calculate(query.read()).at(0).at(0);
    }
};

TEST_F(HostMetrics, CountTheFaultsOfFreshPages) {
    constexpr size_t pages = 500;
    constexpr size_t bytes = pages * 4096;
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    const auto fill = [&] {
        const uint8_t one = 1;
        CHECK(zeCommandListAppendMemoryFill(direct, memory, &one, 1, bytes, nullptr, 0, nullptr));
    };
    EXPECT_NEAR(static_cast<double>(measure(fill).at("PageFaults")), pages, 50);
    EXPECT_LT(measure(fill).at("PageFaults"), 50);
    munmap(memory, bytes);
}

TEST_F(HostMetrics, CountTheCpuTimeThatTheProcessSpendsInKernels) {
    appendWork(direct, 1);
    const auto cpuTime = [](clockid_t clock) {
        timespec time{};
        clock_gettime(clock, &time);
        return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
    };
    const auto otherThreads = [&] {
        return cpuTime(CLOCK_PROCESS_CPUTIME_ID) - cpuTime(CLOCK_THREAD_CPUTIME_ID);
    };
    const double before = otherThreads();
    const zello::Row row = measure([&] { appendWork(direct, 200000); });
    const double spent = otherThreads() - before;
    EXPECT_NEAR(static_cast<double>(row.at("CpuTime")), spent, spent / 4);
    EXPECT_FLOAT_EQ(row.at("BusyCpus"), row.at("CpuTime") / row.at("Duration"));
}

TEST_F(HostMetrics, ReportAnOverflowOnceAndGoOn) {
    const MetricGroup group = counters(zello::timeBased);
    zello::Streamer streamer(*this, group, 1s);
    auto list = createList(Group::Compute);
    for (int i = 0; i < 10000; ++i)
        CHECK(zetCommandListAppendMetricStreamerMarker(list, streamer.handle, 1));
    CHECK(zeCommandListClose(list));
    std::vector<ze_command_list_handle_t> lists(22, list); // The buffer has 16 MiB, and a report 80 bytes.
    CHECK(zeCommandQueueExecuteCommandLists(createQueue(Group::Compute, synchronous), lists.size(),
                                            lists.data(), nullptr));
    EXPECT_FALSE(streamer.read().empty());
    EXPECT_TRUE(std::exchange(streamer.dropped, false));
    for (const uint32_t value : {2, 3})
        CHECK(zetCommandListAppendMetricStreamerMarker(direct, streamer.handle, value));
    EXPECT_THAT(group.calculate(streamer.read()).at(0),
                testing::Contains(testing::Contains(testing::Pair("StreamMarker", 3))));
    EXPECT_FALSE(streamer.dropped);
}

bool firstDeviceIsHost() {
    const char *backends = std::getenv("NADIR_BACKENDS");
    return backends == nullptr || std::string_view(backends) == "host";
}

/// It opens the driver itself, as the settings must come first.
class Partitioned : public MetricTest {
public:
    void TestBody() override {
        SetUp();
        // A skip would not be seen from outside this process.
        ASSERT_FALSE(IsSkipped() || HasFailure());
        const MetricGroup group = addresses();
        const auto parts = zello::enumerate(zeDeviceGetSubDevices, device);
        {
            zello::Streamer streamer(*this, group, 100us);
            device = parts.at(1);
            appendWork(createImmediateList(Group::Compute, synchronous), 20000);
            const std::vector<Rows> sets = group.calculate(streamer.read());
            ASSERT_EQ(sets.size(), 2);
            EXPECT_THAT(sets[0], testing::IsEmpty());
            EXPECT_GT(sumOf(sets[1], "Active"), 10);
            EXPECT_THAT(
                [&] { zello::Streamer(*this, addresses(), 1ms); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("has a streamer already")));
            EXPECT_THAT([&] { zello::Activation(*this, group); },
                        testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("another device's")));
        }
        device = devices.front();
        const MetricGroup queried = counters(zello::eventBased);
        const zello::Activation activation(*this, queried);
        const zello::Query query(*this, queried);
        CHECK(zetCommandListAppendMetricQueryBegin(direct, query.handle));
        const auto root = std::exchange(device, parts.at(1));
        appendWork(createImmediateList(Group::Compute, synchronous), 200000);
        device = root;
        CHECK(zetCommandListAppendMetricQueryEnd(direct, query.handle, nullptr, 0, nullptr));
        const std::vector<Rows> sets = queried.calculate(query.read());
        EXPECT_GT(sumOf(sets.at(1), "CpuTime"), 10 * sumOf(sets.at(0), "CpuTime"));
        EXPECT_EQ(calculateExport(queried, exportOf(queried, query.read())), sets);
    }
};

bool isPerfAllowed() {
    perf_event_attr event{
        .type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_TASK_CLOCK};
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    return close(static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0))) == 0;
}

TEST(HostMetricsProcess, GivesEachPartitionItsOwnSet) {
    if (!firstDeviceIsHost())
        GTEST_SKIP() << "the device is not the host";
    if (!isPerfAllowed())
        GTEST_SKIP() << "perf_event_open is forbidden here";
    IN_NEW_PROCESS("^$", setenv("NADIR_HOST_PARTITION", "2", 1);
                   setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1); Partitioned().TestBody());
}

void forbidPerf() {
    std::array<sock_filter, 4> filter{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                       BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                                       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog program{filter.size(), filter.data()};
    ASSERT_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ASSERT_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

class WithoutPerf : public MetricTest {
public:
    void TestBody() override {
        for (const MetricGroup &group : {addresses(), counters(zello::timeBased)})
            EXPECT_THAT([&] { zello::Streamer(*this, group, 1ms); },
                        testing::ThrowsMessage<std::runtime_error>(
                            testing::HasSubstr("perf_event_open, which is forbidden here")));
        appendWork(direct, 1);
        TearDown();
    }
};

TEST(HostMetricsProcess, SaysThatPerfIsForbiddenAndStillComputes) {
    if (!firstDeviceIsHost())
        GTEST_SKIP() << "the device is not the host";
    IN_NEW_PROCESS("^$", setenv("ZET_ENABLE_METRICS", " On", 1); forbidPerf(); WithoutPerf().TestBody());
}

} // namespace
