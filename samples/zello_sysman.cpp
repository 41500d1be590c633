// Reads the first device's sensors while it is idle, and again while it runs a kernel.

#include "zello_common.h"

#include <level_zero/zes_api.h>

#include <chrono>
#include <thread>

namespace {

using zello::enumerate;

constexpr std::chrono::milliseconds interval{300};

/// The Sysman device for the session's. Before API 1.9 a core handle is the way to name it.
zes_device_handle_t findSysmanDevice(const zello::Session &session) {
    const auto byUuid =
        zello::findInLoader<decltype(zesDriverGetDeviceByUuidExp)>("zesDriverGetDeviceByUuidExp");
    if (byUuid == nullptr)
        return session.device;
    CHECK(zesInit(0));
    uint32_t count = 1;
    zes_driver_handle_t driver = nullptr;
    CHECK(zesDriverGet(&count, &driver));
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(session.device, &properties));
    zes_uuid_t uuid{};
    std::ranges::copy(properties.uuid.id, uuid.id);
    zes_device_handle_t device = nullptr;
    ze_bool_t onSubdevice = 0;
    uint32_t subdevice = 0;
    CHECK(byUuid(driver, uuid, &device, &onSubdevice, &subdevice));
    return device;
}

/// Some sensors are for root alone.
bool isReadable(ze_result_t result, const char *sensor) {
    if (result != ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
        zello::check(result, sensor);
    else
        std::printf("  %-12s not permitted\n", sensor);
    return result == ZE_RESULT_SUCCESS;
}

/// The first readings of one kind of counter.
template <class Handle, class Counter>
class Rates {
public:
    Rates(const char *sensor, const std::vector<Handle> &handles, ze_result_t (*read)(Handle, Counter *))
        : read_(read) {
        for (Handle handle : handles)
            if (Counter first{}; isReadable(read(handle, &first), sensor))
                starts_.emplace_back(handle, first);
    }

    /// How fast `field` has risen since then, for each microsecond.
    std::vector<std::pair<Handle, double>> of(uint64_t Counter::*field) const {
        std::vector<std::pair<Handle, double>> rates;
        for (const auto &[handle, first] : starts_) {
            Counter last{};
            CHECK(read_(handle, &last));
            zello::require(last.*field >= first.*field && last.timestamp > first.timestamp,
                           "counters never to fall");
            rates.emplace_back(handle, static_cast<double>(last.*field - first.*field) /
                                           static_cast<double>(last.timestamp - first.timestamp));
        }
        return rates;
    }

private:
    ze_result_t (*read_)(Handle, Counter *);
    std::vector<std::pair<Handle, Counter>> starts_;
};

void printLevels(zes_device_handle_t device) {
    for (auto *module : enumerate(zesDeviceEnumMemoryModules, device)) {
        zes_mem_state_t state{.stype = ZES_STRUCTURE_TYPE_MEM_STATE};
        if (!isReadable(zesMemoryGetState(module, &state), "memory"))
            continue;
        zello::require(state.size != 0 && state.free <= state.size, "free memory to be a part of all memory");
        std::printf("  memory       %ju of %ju MiB free\n", uintmax_t{state.free >> 20},
                    uintmax_t{state.size >> 20});
    }
    for (auto *domain : enumerate(zesDeviceEnumFrequencyDomains, device))
        if (zes_freq_state_t state{.stype = ZES_STRUCTURE_TYPE_FREQ_STATE};
            isReadable(zesFrequencyGetState(domain, &state), "frequency"))
            std::printf("  frequency    %.0f MHz\n", state.actual);
    for (auto *sensor : enumerate(zesDeviceEnumTemperatureSensors, device))
        if (double celsius = 0; isReadable(zesTemperatureGetState(sensor, &celsius), "temperature"))
            std::printf("  temperature  %.1f C\n", celsius);
}

/// Prints the readings over the time that `work` takes. Returns the share of it that the busiest engine
/// worked, or -1 if no engine can be read.
double observe(const char *title, zes_device_handle_t device, const std::function<void()> &work) {
    std::printf("%s\n", title);
    const Rates engines("activity", enumerate(zesDeviceEnumEngineGroups, device), zesEngineGetActivity);
    const Rates energy("power", enumerate(zesDeviceEnumPowerDomains, device), zesPowerGetEnergyCounter);
    work();
    double busiest = -1;
    for (const auto &[engine, share] : engines.of(&zes_engine_stats_t::activeTime))
        busiest = std::max(busiest, share);
    if (busiest >= 0)
        std::printf("  activity     %.0f %%\n", 100 * std::min(busiest, 1.0));
    for (const auto &[domain, watts] : energy.of(&zes_power_energy_counter_t::energy))
        std::printf("  power        %.1f W\n", watts);
    printLevels(device);
    return busiest;
}

void sample(const zello::Options &options) {
    setenv("ZES_ENABLE_SYSMAN", "1", 0); // For loaders without zesInit.
    const zello::Session session;
    auto *device = findSysmanDevice(session);
    zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zesDeviceGetProperties(device, &properties));
    std::printf("Device: %s\n", properties.core.name);
    if (options.verbose)
        std::printf("  vendor %s, model %s, driver %s\n", properties.vendorName, properties.modelName,
                    properties.driverVersion);

    constexpr uint32_t count = 1 << 18;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "collatz", steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);

    observe("Idle", device, [] { std::this_thread::sleep_for(interval); });
    const double busy = observe("Running a kernel", device, [&] {
        for (const auto end = std::chrono::steady_clock::now() + interval;
             std::chrono::steady_clock::now() < end;)
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    });
    zello::require(busy != 0, "an engine to be active while the kernel runs");
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
