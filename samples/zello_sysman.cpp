// Reads every Sysman domain of every device. Then it runs a kernel on the first, and sees that as activity.

#include "sysman_report.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <thread>

namespace {

using zello::enumerate;
using zello::Line;

constexpr std::chrono::milliseconds interval{300};

template <class Driver>
std::vector<Driver> listDrivers(ze_result_t (*query)(uint32_t *, Driver *)) {
    uint32_t count = 0;
    CHECK(query(&count, nullptr));
    std::vector<Driver> drivers(count);
    CHECK(query(&count, drivers.data()));
    return drivers;
}

/// Under a loader without zesInit, core handles stand for them.
std::vector<zes_device_handle_t> findDevices() {
    const bool hasInit = zello::findInLoader<decltype(zesInit)>("zesInit") != nullptr;
    if (hasInit)
        CHECK(zesInit(0));
    std::vector<zes_device_handle_t> devices;
    for (auto *driver :
         listDrivers(hasInit ? zello::findInLoader<decltype(zesDriverGet)>("zesDriverGet") : zeDriverGet))
        for (auto *device : enumerate(
                 hasInit ? zello::findInLoader<decltype(zesDeviceGet)>("zesDeviceGet") : zeDeviceGet, driver))
            devices.push_back(device);
    return devices;
}

/// The first readings of one kind of counter.
template <class Handle, class Counter>
class Rates {
public:
    Rates(const std::vector<Handle> &handles, ze_result_t (*read)(Handle, Counter *)) : read_(read) {
        for (Handle handle : handles)
            read(handle, &starts_[handle]); // A failure comes again in since().
    }

    /// How much `field` has risen since then in each microsecond, if it can be read.
    std::optional<double> since(Line &line, Handle handle, uint64_t Counter::*field) const {
        const Counter &first = starts_.at(handle);
        Counter last{};
        if (!line.got(read_(handle, &last), "counter"))
            return std::nullopt;
        zello::require(last.*field >= first.*field && last.timestamp > first.timestamp,
                       "counters never to fall");
        return static_cast<double>(last.*field - first.*field) /
               static_cast<double>(last.timestamp - first.timestamp);
    }

private:
    ze_result_t (*read_)(Handle, Counter *);
    std::map<Handle, Counter> starts_;
};

/// Prints the readings over the time that `work` takes. Returns the share of it that the busiest engine
/// worked, or -1 if no engine can be read.
double observe(zes_device_handle_t device, bool everyEngine, const std::function<void()> &work) {
    const Rates activity(enumerate(zesDeviceEnumEngineGroups, device), zesEngineGetActivity);
    const Rates energy(enumerate(zesDeviceEnumPowerDomains, device), zesPowerGetEnergyCounter);
    work();
    double busiest = -1;
    zello::printEach("activity", device, zesDeviceEnumEngineGroups, zesEngineGetProperties,
                     [&](Line &line, auto *engine, const auto &properties) {
                         const bool isGroup = properties.type <= ZES_ENGINE_GROUP_COPY_ALL ||
                                              properties.type == ZES_ENGINE_GROUP_RENDER_ALL;
                         if (!everyEngine && !isGroup)
                             return;
                         line.add(zello::nameOf(properties.type));
                         if (const auto share =
                                 activity.since(line, engine, &zes_engine_stats_t::activeTime)) {
                             line.add(100 * std::min(*share, 1.0), " %");
                             busiest = std::max(busiest, *share);
                         }
                     });
    zello::printEach(
        "power", device, zesDeviceEnumPowerDomains, zesPowerGetProperties,
        [&](Line &line, auto *domain, const auto &) {
            zes_power_ext_properties_t more{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
            zes_power_properties_t properties{.stype = ZES_STRUCTURE_TYPE_POWER_PROPERTIES, .pNext = &more};
            CHECK(zesPowerGetProperties(domain, &properties));
            line.add(zello::nameOf(more.domain, {"unknown", "card", "package", "stack", "memory", "GPU"}));
            if (const auto watts = energy.since(line, domain, &zes_power_energy_counter_t::energy))
                line.add(*watts, " W");
        });
    zello::printLevels(device);
    return busiest;
}

void observeUnderLoad(const zello::Session &session, zes_device_handle_t device, bool everyEngine) {
    constexpr uint32_t count = 1 << 14;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "collatz", steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto list = session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    std::cout << "The first device, running a kernel\n";
    const double busy = observe(device, everyEngine, [&] {
        for (const auto end = std::chrono::steady_clock::now() + interval;
             std::chrono::steady_clock::now() < end;)
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, nullptr, 0, nullptr));
    });
    zello::require(busy != 0, "an engine to be active while the kernel runs");
}

void sample(const zello::Options &options) {
    zello::setVariable("ZES_ENABLE_SYSMAN", "1"); // For loaders without zesInit.
    const zello::Session session;
    const std::vector<zes_device_handle_t> devices = findDevices();
    // Sysman ignores ZE_AFFINITY_MASK, so its first device need not be the one that runs the kernel.
    ze_device_properties_t core{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(session.device, &core));
    zes_device_handle_t loaded = devices.at(0);
    for (auto *device : devices) {
        zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        CHECK(zesDeviceGetProperties(device, &properties));
        if (std::ranges::equal(properties.core.uuid.id, core.uuid.id))
            loaded = device;
        std::cout << "Device: " << properties.core.name << '\n';
        if (options.verbose)
            Line("identity")
                .add(properties.vendorName)
                .add(properties.modelName)
                .add(properties.driverVersion);
        zello::printHealth(device);
        zello::printPci(device);
        observe(device, options.verbose, [] { std::this_thread::sleep_for(interval); });
        zello::printSettings(device);
        zello::printUsers(device);
    }
    ze_device_module_properties_t modules{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    CHECK(zeDeviceGetModuleProperties(session.device, &modules));
    if (modules.spirvVersionSupported != 0)
        observeUnderLoad(session, loaded, options.verbose);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
