// A card as data. A built-in machine and a capture give the same thing, so one code path serves both.
#pragma once

#include "machine/gpu.h"

#include <filesystem>
#include <map>

namespace nadir::emulator {

/// Contents by relative path.
using Files = std::map<std::string, std::string>;

struct PciAddress {
    unsigned domain = 0;
    unsigned bus = 0;
    unsigned device = 0;
    unsigned function = 0;

    std::string name() const;
    auto operator<=>(const PciAddress &) const = default;
};

enum class Driver : std::uint8_t { xe, i915 };

struct Description {
    Driver driver = Driver::xe;
    PciAddress address;
    std::uint16_t deviceId = 0;
    std::uint8_t revision = 0;
    /// The N of cardN.
    unsigned minor = 0;
    Gpu gpu;
    /// What is under /sys/class/drm/cardN, with `device` as a folder.
    Files files;
    /// What is under the card's separate management function, if it has one.
    Files managementFiles;
    /// A capture's counters keep their values until a load is scripted.
    bool countsWhenIdle = false;

    std::string_view driverName() const { return driver == Driver::xe ? "xe" : "i915"; }
};

inline constexpr auto machineNames = std::to_array<std::string_view>(
    {"b580", "a380-i915", "a380-xe", "max1550x2", "mtl-i915", "mtl-xe", "arl-i915", "lnl", "ptl", "nvl",
     "tgl-i915", "tgl-xe", "dg1-i915", "max1550x2-i915", "flex170-i915"});

/// Both throw std::runtime_error with a message for the user.
std::vector<Description> describeMachine(std::string_view name);
std::vector<Description> readCapture(const std::filesystem::path &folder);

/// Changes the PCI device id, in each file that shows it too. The GPU stays what it is.
void changeDeviceId(Description &card, std::uint16_t id);

} // namespace nadir::emulator
