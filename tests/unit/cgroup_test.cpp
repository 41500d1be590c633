#include "devices/host/cpu.h"
#include "os_interface/linux/cgroup.h"
#include "support/temporary_folder.h"

namespace nadir::os {
namespace {

TEST(Cgroup, TakesTheTightestQuotaOfAllAncestors) {
    const ::TemporaryFolder root;
    root.write("proc/self/cgroup", "0::/jobs/mine\n");
    root.write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
    EXPECT_EQ(readCpuQuota(root.path()), std::nullopt);
    root.write("sys/fs/cgroup/cpu.max", "400000 100000\n");
    root.write("sys/fs/cgroup/jobs/cpu.max", "75000 50000\n");
    EXPECT_EQ(readCpuQuota(root.path()), 1.5);
}

TEST(Cgroup, ReadsVersion1InAContainerThatSeesOnlyItsOwnGroup) {
    const ::TemporaryFolder root;
    root.write("proc/self/cgroup", "5:cpuset:/other\n3:cpu,cpuacct:/docker/abc\n0::/\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(readCpuQuota(root.path()), std::nullopt);
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
    EXPECT_EQ(readCpuQuota(root.path()), 2);
}

TEST(Cgroup, LimitsMemoryAndCountsInactiveCacheAsFree) {
    const ::TemporaryFolder root;
    root.write("proc/self/cgroup", "0::/job\n");
    root.write("sys/fs/cgroup/job/memory.max", "1000\n");
    root.write("sys/fs/cgroup/job/memory.current", "700\n");
    root.write("sys/fs/cgroup/job/memory.stat", "active_file 50\ninactive_file 100\n");
    SystemMemory memory{.physicalBytes = 8000, .usableBytes = 8000, .availableBytes = 6000};
    applyMemoryLimits(root.path(), memory);
    EXPECT_EQ(memory.usableBytes, 1000);
    EXPECT_EQ(memory.availableBytes, 400);
}

TEST(Cgroup, QuotaAndAffinityBothLimitTheThreads) {
    const auto threads = [](std::optional<double> quota) {
        return host::usefulThreads({.cpus = {0, 2, 4, 6}, .cpuQuota = quota});
    };
    EXPECT_EQ(threads(std::nullopt), 4);
    EXPECT_EQ(threads(16), 4);
    EXPECT_EQ(threads(1.5), 2);
    EXPECT_EQ(threads(0.01), 1);
}

} // namespace
} // namespace nadir::os
