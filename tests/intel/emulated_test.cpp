#include "emulated_test.h"

#include <spawn.h>
#include <sys/wait.h>

void runOnEach(std::initializer_list<std::string> machines) {
    const testing::TestInfo &test = *testing::UnitTest::GetInstance()->current_test_info();
    // A sanitizer's runtime is for the test, and not for the emulator.
    const char *preload = std::getenv("TEST_PRELOAD");
    for (const std::string &machine : machines) {
        const size_t colon = machine.find(':');
        const std::string capture = CAPTURES "/" + machine.substr(colon + 1);
        if (colon != std::string::npos && !std::filesystem::exists(capture))
            GTEST_SKIP() << capture << " is not there";
        std::vector<std::string> words{
            EMULATOR,
            colon != std::string::npos ? "--sysfs" : "--machine",
            colon != std::string::npos ? capture : machine.substr(0, machine.find('/')),
            "--",
            "env",
            std::string("LD_PRELOAD=") + (preload != nullptr ? preload : ""),
            std::filesystem::canonical("/proc/self/exe"),
            "--gtest_brief=1",
            std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name()};
        std::vector<char *> arguments(words.size() + 1);
        std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
        setenv("TEST_MACHINE", machine.c_str(), 1);
        pid_t child = 0;
        ASSERT_EQ(posix_spawn(&child, EMULATOR, nullptr, nullptr, arguments.data(), environ), 0);
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0) << "on " << machine;
    }
}

std::string contentsOf(const std::string &path) {
    std::ifstream file(path);
    std::string line;
    zello::require(static_cast<bool>(std::getline(file, line)), "to read " + path);
    return line;
}

Emulated::Emulated() {
    setenv("NADIR_BACKENDS", "intel", 1);
    control::actAs(control::User::root);
    if (const size_t slash = machine.find('/'); slash != std::string::npos)
        card.setDeviceId(std::stoi(machine.substr(slash + 1), nullptr, 16));
}

std::vector<ze_device_handle_t> Emulated::coreDevices() {
    CHECK(zeInit(0));
    uint32_t count = 1;
    CHECK(zeDriverGet(&count, &zello::currentDriver));
    return enumerate(zeDeviceGet, zello::currentDriver);
}

zes_driver_handle_t Emulated::driver() {
    CHECK(zesInit(0));
    coreDevices(); // A core driver gives the descriptions of errors.
    uint32_t count = 1;
    zes_driver_handle_t first = nullptr;
    CHECK(zesDriverGet(&count, &first));
    return first;
}

zes_engine_handle_t Emulated::engine(zes_engine_group_t type, std::optional<uint32_t> tile) {
    return find(zesDeviceEnumEngineGroups, zesEngineGetProperties, [&](const auto &engine) {
        return engine.type == type && (engine.onSubdevice != 0 ? tile == engine.subdeviceId : !tile);
    });
}

zes_temp_handle_t Emulated::thermometer(zes_temp_sensors_t type) {
    return find(zesDeviceEnumTemperatureSensors, zesTemperatureGetProperties,
                [&](const auto &sensor) { return sensor.type == type; });
}

zes_freq_handle_t Emulated::clock(zes_freq_domain_t type) {
    return find(zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties,
                [&](const auto &domain) { return domain.type == type; });
}

zes_sched_handle_t Emulated::scheduler(zes_engine_type_flags_t engines) {
    return find(zesDeviceEnumSchedulers, zesSchedulerGetProperties,
                [&](const auto &scheduler) { return scheduler.engines == engines; });
}

zes_pwr_handle_t Emulated::power(zes_power_domain_t domain) {
    for (auto *handle : all(zesDeviceEnumPowerDomains)) {
        zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
        get(zesPowerGetProperties, handle, {.pNext = &more});
        if (more.domain == domain)
            return handle;
    }
    throw std::runtime_error("the device has no such power domain");
}

int32_t Emulated::rpm(size_t fan) {
    int32_t speed = -1;
    CHECK(zesFanGetState(all(zesDeviceEnumFans).at(fan), ZES_FAN_SPEED_UNITS_RPM, &speed));
    return speed;
}
