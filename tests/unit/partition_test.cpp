#include "devices/host/partition.h"
#include "expect_error.h"
#include "support/temporary_folder.h"

#include <numeric>

namespace nadir::host {
namespace {

/// Two nodes of two caches of two cores. CPUs n and n + 8 are one core's, as Linux numbers them.
std::vector<os::Place> locateOnServer(std::vector<unsigned> cpus = {}) {
    const TemporaryFolder root;
    root.write("sys/devices/system/node/node0/cpulist", "0-3,8-11\n");
    root.write("sys/devices/system/node/node1/cpulist", "4-7,12-15\n");
    root.write("sys/devices/system/node/node2/cpulist", "\n");
    for (unsigned cpu = 0; cpu < 16; ++cpu) {
        const std::string folder = text("sys/devices/system/cpu/cpu{}/", cpu);
        const unsigned core = cpu % 8;
        const unsigned cache = core / 2 * 2;
        root.write(folder + "topology/thread_siblings_list", text("{},{}\n", core, core + 8));
        root.write(folder + "cache/index2/shared_cpu_list", text("{},{}\n", core, core + 8));
        root.write(folder + "cache/index3/shared_cpu_list",
                   text("{}-{},{}-{}\n", cache, cache + 1, cache + 8, cache + 9));
    }
    if (cpus.empty()) {
        cpus.resize(16);
        std::iota(cpus.begin(), cpus.end(), 0);
    }
    return os::locateCpus(cpus, root.path());
}

std::string draw(const Partition &partition) {
    std::string picture;
    for (const Partition &part : partition.parts)
        picture += "(" + draw(part) + ")";
    if (partition.parts.empty())
        for (const unsigned cpu : partition.cpus())
            picture += text("{:x}", cpu);
    return picture;
}

std::string draw(std::vector<os::Place> places, std::string_view setting) {
    return draw(divide(std::move(places), parsePartition(setting)));
}

TEST(Partition, FollowsNodesThenCachesByDefault) {
    EXPECT_EQ(draw(locateOnServer(), ""), "((0819)(2a3b))((4c5d)(6e7f))");
    EXPECT_EQ(draw(locateOnServer({0, 1, 2}), ""), "(01)(2)");
    EXPECT_EQ(draw(locateOnServer({0, 9}), ""), "09");
    EXPECT_EQ(draw(os::locateCpus(std::vector{0U, 1U}, "/nowhere"), ""), "01");
}

TEST(Partition, KeepsCoresWholeWhileItCanAndSharesCpusWhenItMust) {
    EXPECT_EQ(draw(locateOnServer(), "3"), "(0819)(2a3b4c)(5d6e7f)");
    EXPECT_EQ(draw(locateOnServer({0, 1, 8, 9}), "2x2"), "((0)(8))((1)(9))");
    EXPECT_EQ(draw(locateOnServer({0, 1}), "2x2"), "((0)(0))((1)(1))");
    EXPECT_EQ(draw(locateOnServer({0, 4}), "off"), "04");
}

TEST(Partition, RefusesWhatIsNoShape) {
    for (const char *setting : {"2x", "x2", "2x0", "two", "-2", "2.5", "64x64", "99999999999999999999"})
        EXPECT_ERROR(parsePartition(setting), UNINITIALIZED, "NADIR_HOST_PARTITION");
}

} // namespace
} // namespace nadir::host
