// The host's sensors, on folders that are laid out as the kernel's documentation describes /sys and /proc.

#include "devices/host/sysman/monitor.h"
#include "expect_error.h"
#include "support/temporary_folder.h"

namespace nadir::host {
namespace {

class HostSensors : public testing::Test {
protected:
    void write(const std::string &folder,
               std::initializer_list<std::pair<const char *, const char *>> files) const {
        for (const auto &[name, contents] : files)
            root.write(folder + "/" + name, std::string(contents) + "\n");
    }

    const TemporaryFolder root;
    const std::unique_ptr<backend::Monitor> monitor = makeMonitor({.cpus = {0, 2}}, root.path());
};

TEST_F(HostSensors, AreNotListedWhereAbsent) {
    write("sys/class/hwmon/hwmon0",
          {{"name", "nvme"}, {"temp1_label", "Composite"}, {"temp1_input", "40000"}});
    EXPECT_TRUE(monitor->findEngines().empty());
    EXPECT_TRUE(monitor->findFrequencies().empty());
    EXPECT_TRUE(monitor->findTemperatures().empty());
    EXPECT_TRUE(monitor->findPower().empty());
}

TEST_F(HostSensors, ActivityIsTheMeanOfOurCpusAndSurvivesOneGoingOffline) {
    const uint64_t tick = 1'000'000 / sysconf(_SC_CLK_TCK);
    write("proc",
          {{"stat",
            "cpu  9 9 9 9 9 9 9\ncpu0 1 2 3 500 60 4 5 7\ncpu1 90 0 0 0 0 0 0\ncpu2 5 0 0 9 9 0 0\nintr 1"}});
    const auto engines = monitor->findEngines();
    EXPECT_EQ(engines.at(0)->activity().activeTime, 10 * tick);
    write("proc", {{"stat", "cpu0 3 2 3 500 60 4 5 7"}});
    EXPECT_EQ(engines.at(0)->activity().activeTime, 11 * tick);
    write("proc", {{"stat", "cpu0 3 2"}});
    EXPECT_ERROR(engines.at(0)->activity(), UNKNOWN, "garbled");
}

TEST_F(HostSensors, FrequencyIsInMegahertz) {
    for (const auto &[cpu, now] : {std::pair{"cpu0", "1000000"}, {"cpu1", "9000000"}, {"cpu2", "2000500"}})
        write(text("sys/devices/system/cpu/{}/cpufreq", cpu), {{"cpuinfo_min_freq", "400000"},
                                                               {"cpuinfo_max_freq", "4700000"},
                                                               {"scaling_min_freq", "800000"},
                                                               {"scaling_max_freq", "3000000"},
                                                               {"scaling_cur_freq", now}});
    const auto domains = monitor->findFrequencies();
    EXPECT_EQ(domains.at(0)->properties().max, 4700);
    EXPECT_EQ(domains.at(0)->range().min, 800);
    EXPECT_EQ(domains.at(0)->state().actual, 1500.25);
}

TEST_F(HostSensors, TemperatureIsTheHottestPackageFoundByLabel) {
    write("sys/class/hwmon/hwmon3", {{"name", "k10temp"},
                                     {"temp1_label", "Tctl"},
                                     {"temp1_input", "88000"},
                                     {"temp2_label", "Tdie"},
                                     {"temp2_input", "61000"}});
    write("sys/class/hwmon/hwmon11",
          {{"name", "k10temp"}, {"temp7_label", "Tdie"}, {"temp7_input", "63500"}});
    const auto sensors = monitor->findTemperatures();
    EXPECT_EQ(sensors.at(0)->celsius(), 63.5);
    std::filesystem::remove(root.path() / "sys/class/hwmon/hwmon11/temp7_input");
    EXPECT_ERROR(sensors.at(0)->celsius(), NOT_AVAILABLE, "temp7_input");
}

TEST_F(HostSensors, EnergyNeverFallsWhenItsCounterWraps) {
    const std::string zone = "sys/class/powercap/intel-rapl:0";
    write(zone, {{"name", "package-0"}, {"max_energy_range_uj", "1000"}, {"energy_uj", "900"}});
    write("sys/class/powercap/intel-rapl-mmio:0", {{"name", "package-0"}, {"energy_uj", "5"}});
    const auto domains = monitor->findPower();
    ASSERT_EQ(domains.size(), 1);
    EXPECT_EQ(domains[0]->energy().energy, 900);
    write(zone, {{"energy_uj", "50"}});
    EXPECT_EQ(domains[0]->energy().energy, 1050);
}

} // namespace
} // namespace nadir::host
