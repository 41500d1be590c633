#include "profiler/driver.h"

#include "base/log.h"
#include "base/text.h"
#include "os_interface/process.h"
#include "profiler/records.h"

#include <dlfcn.h>

namespace nadir::profiler {
namespace {

const Driver *openDriver() {
    void *library = dlopen(os::environmentVariable(driverVariable).c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (library == nullptr) {
        log(LogLevel::Error, text("the driver does not load: {}", dlerror()));
        return nullptr;
    }
    auto *driver = new Driver{library};
    const auto fill = [driver](const char *name, void *table) {
        if (const Driver::Getter getter = driver->findGetter(name))
            getter(ZE_API_VERSION_CURRENT, table);
    };
#define FILL(api, table) fill(#api "Get" #table "ProcAddrTable", &driver->api.table)
    FILL(ze, Driver), FILL(ze, Device), FILL(ze, Context), FILL(ze, CommandQueue), FILL(ze, CommandList);
    FILL(ze, CommandListExp), FILL(ze, EventPool), FILL(ze, Event), FILL(ze, Module), FILL(ze, Kernel);
    FILL(zet, DeviceExp), FILL(zet, Context), FILL(zet, Metric), FILL(zet, MetricGroup);
    FILL(zet, MetricGroupExp), FILL(zet, MetricStreamer);
#undef FILL
    return driver;
}

/// Empty unless `wanted` is `device` or a part of it.
std::string numberWithin(ze_device_handle_t device, const std::string &number, ze_device_handle_t wanted) {
    if (device == wanted)
        return number;
    size_t index = 0;
    for (auto *part : listOf(ze().Device.pfnGetSubDevices, device))
        if (std::string found = numberWithin(part, text("{}.{}", number, index++), wanted); !found.empty())
            return found;
    return "";
}

} // namespace

const Driver *Driver::get() {
    static const Driver *const driver = openDriver();
    return driver;
}

Driver::Getter Driver::findGetter(const char *name) const {
    return reinterpret_cast<Getter>(dlsym(library, name));
}

Place placeOf(ze_device_handle_t device) {
    size_t index = 0;
    for (auto *driver : listOf(ze().Driver.pfnGet))
        for (auto *root : listOf(ze().Device.pfnGet, driver))
            if (std::string number = numberWithin(root, std::to_string(index++), device); !number.empty())
                return {driver, root, number};
    return {.number = "?"};
}

} // namespace nadir::profiler
