#include "opencl/platform.h"

#include "base/lazy.h"
#include "base/list_of.h"
#include "base/settings.h"
#include "opencl/features.h"
#include "opencl/thunk.h"
#include "os_interface/process.h"

namespace nadir::opencl {
namespace {

struct Platforms {
    Platforms() {
        try {
            open();
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            // The loader drops a library without a word. The next call tries again.
            log(LogLevel::Error, error.what());
            refuse(CL_PLATFORM_NOT_FOUND_KHR, "{}", error.what());
        }
    }

    void open() {
        const std::vector<ze_driver_handle_t> drivers = openDrivers();
        // The driver has said what is wrong with its settings, if anything is.
        if (drivers.empty())
            return;
        const Settings settings = Settings::read(os::environmentVariable);
        setLogLevel(settings.logLevel);
        for (auto *driver : drivers)
            if (auto platform = std::make_unique<Platform>(driver, settings.hostIsOpenClGpu);
                !platform->devices().empty())
                all.push_back(std::move(platform));
    }

    std::vector<std::unique_ptr<Platform>> all;
};

/// For a function that counts handles, or fills an array with them.
void checkRoom(cl_uint room, const void *handles, const cl_uint *count) {
    if (handles != nullptr ? room == 0 : count == nullptr)
        refuse(CL_INVALID_VALUE, "there is room neither for a handle nor for their number");
}

void clGetPlatformIDs(cl_uint room, cl_platform_id *handles, cl_uint *count) {
    checkRoom(room, handles, count);
    const auto &platforms = Platform::all();
    if (count != nullptr)
        *count = static_cast<cl_uint>(platforms.size());
    if (platforms.empty())
        refuse(CL_PLATFORM_NOT_FOUND_KHR, "no device runs kernels; `nadir doctor` says why");
    for (size_t i = 0; handles != nullptr && i < room && i < platforms.size(); ++i)
        handles[i] = platforms[i]->handle();
}

/// Those that each of its devices has.
std::vector<cl_name_version> extensionsOfAll(const Platform &platform) {
    std::vector<cl_name_version> common = extensionsOf(platform.devices().front()->facts());
    for (const Ref<Device> &device : platform.devices())
        std::erase_if(common, [own = extensionsOf(device->facts())](const cl_name_version &extension) {
            return !hasName(own, extension.name);
        });
    return common;
}

void clGetPlatformInfo(cl_platform_id handle, cl_platform_info name, Query query) {
    const Platform &platform = Platform::orDefault(handle);
    switch (name) {
    case CL_PLATFORM_PROFILE:
        return query.giveText("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
        return query.giveText(versionText);
    case CL_PLATFORM_NUMERIC_VERSION:
        return query.give<cl_version>(openClVersion);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return query.giveText("Nadir");
    case CL_PLATFORM_EXTENSIONS:
        return query.giveText(namesOf(extensionsOfAll(platform)));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
        return query.giveAll(extensionsOfAll(platform));
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
        return query.give<cl_ulong>(1);
    default:
        refuseQuery(name);
    }
}

void clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint room, cl_device_id *handles,
                    cl_uint *count) {
    const Platform &platform = Platform::orDefault(handle);
    checkRoom(room, handles, count);
    // Programs go on with this count after CL_DEVICE_NOT_FOUND.
    if (count != nullptr)
        *count = 0;
    const std::vector<Ref<Device>> devices = platform.devicesOfType(type);
    if (count != nullptr)
        *count = static_cast<cl_uint>(devices.size());
    for (size_t i = 0; handles != nullptr && i < room && i < devices.size(); ++i)
        handles[i] = devices[i]->handle();
}

// Compilers run in processes of their own, which end with their build.
void clUnloadCompiler() {}
void clUnloadPlatformCompiler(Platform &) {}

} // namespace

const std::vector<std::unique_ptr<Platform>> &Platform::all() {
    return perProcess<Platforms>().all;
}

Platform &Platform::orDefault(cl_platform_id handle) {
    return handle == nullptr && !all().empty() ? *all().front() : objectOf<Platform>(handle);
}

Platform::Platform(ze_driver_handle_t driver, bool hostIsGpu) : driver_(driver) {
    // The first call opens the devices, and may run out of memory. That must not look like having none.
    uint32_t count = 0;
    check(ze.DeviceGet(driver, &count, nullptr));
    for (auto *handle : listOf(ze.DeviceGet, driver))
        if (auto device = make<Device>(*this, handle, hostIsGpu);
            device->facts().module.spirvVersionSupported != 0)
            devices_.push_back(std::move(device));
}

std::vector<Ref<Device>> Platform::devicesOfType(cl_device_type type) const {
    constexpr cl_device_type known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                     CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    if (type == 0 || (type != CL_DEVICE_TYPE_ALL && (type & ~known) != 0))
        refuse(CL_INVALID_DEVICE_TYPE, "{:#x} is no type of device", type);
    std::vector<Ref<Device>> found;
    for (const Ref<Device> &device : devices_)
        if ((type & device->type()) != 0 ||
            ((type & CL_DEVICE_TYPE_DEFAULT) != 0 && device == devices_.front()))
            found.push_back(device);
    if (found.empty())
        refuse(CL_DEVICE_NOT_FOUND, "the platform has no device of type {:#x}{}", type,
               (type & CL_DEVICE_TYPE_GPU) != 0 ? "; `nadir run --host-as-gpu` offers the host as one" : "");
    return found;
}

void bindPlatforms(EntryPoints &entries) {
    BIND(clGetPlatformIDs);
    BIND(clGetPlatformInfo);
    BIND(clGetDeviceIDs);
    BIND(clUnloadCompiler);
    BIND(clUnloadPlatformCompiler);
    // Loaders look these up by name, before they have a handle.
    BIND_EXTENSION_AS(clIcdGetPlatformIDsKHR, clGetPlatformIDs);
    BIND_EXTENSION(clGetPlatformInfo);
}

} // namespace nadir::opencl
