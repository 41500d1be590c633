#include "core/platform.h"

#include "backend/registry.h"
#include "base/structures.h"
#include "core/context.h"
#include "entry_points.h"
#include "os_interface/process.h"

namespace nadir::core {
namespace {

/// Whether zeInit or zeInitDrivers has been called. A forked child inherits it, as the loader does not
/// forward the child's own zeInit.
std::atomic<bool> isCoreInitialized{false};

} // namespace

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

const std::vector<Driver *> &Platform::computeDrivers() {
    return computeDrivers_.get([&] { return std::make_unique<std::vector<Driver *>>(startCompute()); });
}

std::vector<Driver *> Platform::startCompute() {
    std::vector<Driver *> started;
    std::optional<Error> failure;
    for (const auto &driver : drivers_) {
        try {
            driver->backend().startCompute();
            started.push_back(driver.get());
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            failure = error;
        }
    }
    if (!failure)
        return started;
    if (std::ranges::none_of(started, [](Driver *driver) { return driver->backend().features().kernels; })) {
        if (auto backend = backend::openFallbackBackend(settings_)) {
            fallback_ = std::make_unique<Driver>(*this, std::move(backend));
            started.insert(started.begin(), fallback_.get());
        }
    }
    log(started.empty() ? LogLevel::Error : LogLevel::Warning, failure->what());
    if (started.empty())
        throw Error(ZE_RESULT_ERROR_UNINITIALIZED, failure->what());
    return started;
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
    isCoreInitialized = true;
}

void zeDriverGet(uint32_t &count, ze_driver_handle_t *drivers) {
    Platform &platform = Platform::get();
    platform.hierarchy();
    // Loader 1.33 asks for a handle even inside zesInit, to look for extensions. That must not start compute.
    if (isCoreInitialized)
        enumerateHandles(count, drivers, platform.computeDrivers());
    else
        enumerateHandles(count, drivers, platform.drivers());
}

void zeInitDrivers(uint32_t &count, ze_driver_handle_t *drivers, ze_init_driver_type_desc_t &desc) {
    if ((desc.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU) == 0) {
        count = 0;
        return;
    }
    core::zeInit(0);
    core::zeDriverGet(count, drivers);
}

// The runtime (zer) functions speak of the first driver.

void zerGetLastErrorDescription(const char *&description) {
    description = lastError();
}

ze_context_handle_t zerGetDefaultContext() {
    return Platform::get().computeDrivers().front()->defaultContext().handle();
}

uint32_t zerTranslateDeviceHandleToIdentifier(Device &device) {
    const auto &devices = Platform::get().computeDrivers().front()->devices();
    const auto found = std::ranges::find(devices, &device);
    if (found == devices.end())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "hDevice is not one of the first driver's root devices");
    return static_cast<uint32_t>(found - devices.begin());
}

ze_device_handle_t zerTranslateIdentifierToDeviceHandle(uint32_t identifier) {
    const auto &devices = Platform::get().computeDrivers().front()->devices();
    if (identifier >= devices.size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "identifier is {}, but there are {} devices", identifier,
             devices.size());
    return devices[identifier]->handle();
}

} // namespace nadir::core
