#include "sysman/driver.h"

#include "core/platform.h"
#include "entry_points.h"

namespace nadir::sysman {
namespace {

struct Drivers {
    Drivers() {
        for (const auto &driver : core::Platform::get().drivers())
            list.push_back(std::make_unique<Driver>(*driver));
    }
    std::vector<std::unique_ptr<Driver>> list;
    /// For the core driver that stands in when a GPU's runtime fails to start. Only core handles lead to it.
    Lazy<Driver> fallback;
};

constexpr auto extensions = std::to_array<zes_driver_extension_properties_t>({
    {ZES_SYSMAN_DEVICE_MAPPING_EXP_NAME, ZES_SYSMAN_DEVICE_MAPPING_EXP_VERSION_1_0},
    {ZES_POWER_DOMAIN_PROPERTIES_EXP_NAME, ZES_POWER_DOMAIN_PROPERTIES_EXP_VERSION_1_0},
    {ZES_POWER_LIMITS_EXT_NAME, ZES_POWER_LIMITS_EXT_VERSION_1_0},
    {ZES_ENGINE_ACTIVITY_EXT_NAME, ZES_ENGINE_ACTIVITY_EXT_VERSION_1_0},
    {ZES_RAS_GET_STATE_EXP_NAME, ZES_RAS_STATE_EXP_VERSION_1_0},
    {ZES_DEVICE_EXT_STATE_NAME, ZES_DEVICE_EXT_STATE_VERSION_1_0},
});

} // namespace

Driver::Driver(core::Driver &driver) : core_(driver) {
    for (backend::Adapter *card : driver.backend().adapters())
        devices_.push_back(std::make_unique<Device>(driver, *card));
}

Driver *Driver::find(const void *handle) {
    if (Driver *driver = Object::find(handle))
        return driver;
    core::Driver *driver = core::Driver::find(handle);
    if (driver == nullptr)
        return nullptr;
    auto &drivers = perProcess<Drivers>();
    for (const auto &candidate : drivers.list)
        if (&candidate->core_ == driver)
            return candidate.get();
    // A forked child may still hold the handle of one of its parent's drivers.
    if (!core::Platform::get().isFallback(*driver))
        return nullptr;
    return &drivers.fallback.get([&] { return std::make_unique<Driver>(*driver); });
}

void zesInit(zes_init_flags_t) {
    perProcess<Drivers>();
}

void zesDriverGet(uint32_t &count, zes_driver_handle_t *drivers) {
    enumerateHandles(count, drivers, perProcess<Drivers>().list);
}

void zesDriverGetExtensionProperties(Driver &, uint32_t &count,
                                     zes_driver_extension_properties_t *properties) {
    enumerateValues(count, properties, extensions);
}

void zesDeviceGet(Driver &driver, uint32_t &count, zes_device_handle_t *devices) {
    enumerateHandles(count, devices, driver.devices());
}

} // namespace nadir::sysman
