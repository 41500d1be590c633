#include "cli/level_zero.h"

#include "base/error.h"
#include "cli/installation.h"
#include "cli/linux/libraries.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nadir/nadir.h>

namespace nadir::cli {
namespace {

Device describeDevice(ze_driver_handle_t driver, ze_device_handle_t handle, const std::string &number) {
    Device device{driver, handle, number, {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2}};
    check(ZE(zeDeviceGetProperties)(handle, &device.properties), driver);
    for (auto *part : listOf(ZE(zeDeviceGetSubDevices), handle))
        device.parts.push_back(describeDevice(driver, part, text("{}.{}", number, device.parts.size())));
    return device;
}

} // namespace

void *findInLoader(const char *function) {
    static void *const loader = openLibrary(ownLoader());
    void *address = dlsym(loader, function);
    if (address == nullptr)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION, "{} lacks {}", quote(ownLoader().native()), function);
    return address;
}

void check(ze_result_t result, ze_driver_handle_t driver) {
    if (result == ZE_RESULT_SUCCESS)
        return;
    const char *sentence = nullptr;
    if (driver != nullptr)
        ZE(zeDriverGetLastErrorDescription)(driver, &sentence);
    throw Error(result, sentence != nullptr && *sentence != '\0' ? sentence : describeResult(result));
}

std::string describeResult(ze_result_t result) {
    switch (result) {
    case ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS:
        return "not permitted";
    case ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE:
        return "suspended";
    case ZE_RESULT_ERROR_DEVICE_LOST:
        return "device lost";
    case ZE_RESULT_ERROR_NOT_AVAILABLE:
    case ZE_RESULT_ERROR_UNSUPPORTED_FEATURE:
        return "not available";
    default:
        return text("error {:#x}", static_cast<uint32_t>(result));
    }
}

const char *nameOf(uint32_t value, std::initializer_list<const char *> names) {
    return value < names.size() ? names.begin()[value] : "other";
}

std::vector<std::string> namesOfFlags(uint32_t flags, std::initializer_list<const char *> names) {
    std::vector<std::string> found;
    for (uint32_t bit = 0; bit < names.size(); ++bit)
        if ((flags >> bit & 1) != 0)
            found.emplace_back(nameOf(bit, names));
    return found;
}

std::string describeUuid(const uint8_t (&id)[ZE_MAX_DEVICE_UUID_SIZE]) {
    std::string digits = text("{:02x}", fmt::join(id, ""));
    for (const size_t at : {20, 16, 12, 8})
        digits.insert(at, "-");
    return digits;
}

std::vector<Driver> findDrivers() {
    const auto handles =
        ZE(zeInit)(0) == ZE_RESULT_SUCCESS ? listOf(ZE(zeDriverGet)) : std::vector<ze_driver_handle_t>();
    if (handles.empty())
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "no driver has a device; nadir doctor says why");
    std::vector<Driver> drivers;
    size_t number = 0;
    for (auto *handle : handles) {
        Driver &driver = drivers.emplace_back(Driver{handle});
        for (auto *device : listOf(ZE(zeDeviceGet), handle))
            driver.devices.push_back(describeDevice(handle, device, std::to_string(number++)));
    }
    return drivers;
}

std::string backendOf(const Device &device) {
    constexpr uint32_t intel = 0x8086;
    if (device.properties.vendorId != intel)
        return "nvidia";
    return device.properties.deviceId == NADIR_HOST_DEVICE_ID ? "host" : "intel";
}

} // namespace nadir::cli
