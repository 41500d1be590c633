// The command as a client of the loader. It opens its own at run time, as the system's may be old or missing.
#pragma once

#include "base/list_of.h"
#include "base/text.h"

#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

/// The loader's function of that name.
#define ZE(function) reinterpret_cast<decltype(&(function))>(::nadir::cli::findInLoader(#function))

namespace nadir::cli {

void *findInLoader(const char *function);

/// Throws an Error with the driver's own sentence, where it has one.
void check(ze_result_t result, ze_driver_handle_t driver = nullptr);

/// A few words for a result that is no success.
std::string describeResult(ze_result_t result);

/// The name of an enumerator that counts from 0.
const char *nameOf(uint32_t value, std::initializer_list<const char *> names);
/// The names of the bits that are set, from the lowest.
std::vector<std::string> namesOfFlags(uint32_t flags, std::initializer_list<const char *> names);

std::string describeUuid(const uint8_t (&id)[ZE_MAX_DEVICE_UUID_SIZE]);

template <class Address>
std::string describePciAddress(const Address &at) {
    return text("{:04x}:{:02x}:{:02x}.{:x}", at.domain, at.bus, at.device, at.function);
}

struct Device {
    ze_driver_handle_t driver;
    ze_device_handle_t handle;
    /// "1" or "1.0". The numbers run on from one driver to the next.
    std::string number;
    ze_device_properties_t properties;
    std::vector<Device> parts;
};

struct Driver {
    ze_driver_handle_t handle;
    std::vector<Device> devices;
};

/// Throws an Error if there is none.
std::vector<Driver> findDrivers();

/// Of a device of Nadir's: its word in NADIR_BACKENDS.
std::string backendOf(const Device &device);

} // namespace nadir::cli
