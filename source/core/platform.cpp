#include "core/platform.h"

#include "backend/registry.h"
#include "base/structures.h"
#include "core/context.h"
#include "entry_points.h"
#include "os_interface/process.h"

namespace nadir::core {

Platform &Platform::get() {
    return perProcess<Platform>();
}

Platform::Platform() {
    try {
        settings_ = Settings::read(os::environmentVariable);
        setLogLevel(settings_.logLevel);
        for (auto &backend : backend::openBackends(settings_))
            drivers_.push_back(std::make_unique<Driver>(*this, std::move(backend)));
        if (drivers_.empty())
            fail(ZE_RESULT_ERROR_UNINITIALIZED, "none of the back ends in NADIR_BACKENDS has a device");
    } catch (const Error &error) {
        // Without a driver handle, the application cannot ask for the reason.
        log(LogLevel::Error, error.what());
        throw;
    }
}

const Hierarchy &Platform::hierarchy() {
    return hierarchy_.get([&] {
        std::vector<backend::Backend *> backends(drivers_.size());
        std::ranges::transform(drivers_, backends.begin(),
                               [](const auto &driver) { return &driver->backend(); });
        try {
            return std::make_unique<Hierarchy>(settings_, backends);
        } catch (const Error &error) {
            log(LogLevel::Error, error.what());
            throw;
        }
    });
}

void zeInit(ze_init_flags_t flags) {
    if (flags != 0 && (flags & ZE_INIT_FLAG_GPU_ONLY) == 0)
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "flags ask for NPU drivers only, and Nadir is a GPU driver");
    Platform::get().hierarchy();
}

void zeDriverGet(uint32_t &count, ze_driver_handle_t *drivers) {
    Platform::get().hierarchy();
    enumerateHandles(count, drivers, Platform::get().drivers());
}

void zeInitDrivers(uint32_t &count, ze_driver_handle_t *drivers, ze_init_driver_type_desc_t &desc) {
    if ((desc.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU) != 0)
        core::zeDriverGet(count, drivers);
    else
        count = 0;
}

// The runtime (zer) functions speak of the first driver.

void zerGetLastErrorDescription(const char *&description) {
    description = lastError();
}

ze_context_handle_t zerGetDefaultContext() {
    return Platform::get().drivers().front()->defaultContext().handle();
}

uint32_t zerTranslateDeviceHandleToIdentifier(Device &device) {
    const auto &devices = Platform::get().drivers().front()->devices();
    const auto found = std::ranges::find(devices, &device);
    if (found == devices.end())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "hDevice is not one of the first driver's root devices");
    return static_cast<uint32_t>(found - devices.begin());
}

ze_device_handle_t zerTranslateIdentifierToDeviceHandle(uint32_t identifier) {
    const auto &devices = Platform::get().drivers().front()->devices();
    if (identifier >= devices.size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "identifier is {}, but there are {} devices", identifier,
             devices.size());
    return devices[identifier]->handle();
}

} // namespace nadir::core
