// What Intel's kernel-mode driver (KMD) can be asked. Values are 32 bits wide, unless a comment says more.
#pragma once

#include "os_interface/windows/kmd_escape.h"

namespace nadir::intel::kmd {

struct Request : os::KmdRequest {
    /// For messages.
    const char *name;
};

using Requests = std::vector<Request>;

struct Item {
    uint32_t component;
    uint32_t id;
    const char *name;

    Request get(uint32_t domain = 0, std::vector<uint32_t> data = {}) const {
        return {{id, Request::Command::Get, component, domain, std::move(data)}, name};
    }
    Request set(uint32_t domain, std::vector<uint32_t> data) const {
        return {{id, Request::Command::Set, component, domain, std::move(data)}, name};
    }
};

/// In milliwatts and milliseconds. The domains are the package and the card.
namespace power {
inline constexpr Item domains{1, 0, "number of power domains"};
inline constexpr Item hasThreshold{1, 1, "support for an energy threshold"};
inline constexpr Item hasSustained{1, 3, "state of the sustained power limit"};
inline constexpr Item hasBurst{1, 4, "state of the burst power limit"};
inline constexpr Item rated{1, 11, "rated power"};
inline constexpr Item leastLimit{1, 12, "least power limit"};
inline constexpr Item mostLimit{1, 13, "highest power limit"};
inline constexpr Item sustained{1, 15, "sustained power limit"};
inline constexpr Item burst{1, 16, "burst power limit"};
inline constexpr Item interval{1, 17, "power limit's interval"};
inline constexpr Item peakOnMains{1, 18, "peak power limit"};
inline constexpr Item peakOnBattery{1, 19, "battery's peak power limit"};
/// Joules, then the id of the process that has set it.
inline constexpr Item threshold{1, 20, "energy threshold"};
/// Microjoules, in 64 bits.
inline constexpr Item energy{1, 23, "energy counter"};
inline constexpr Item hasPeak{1, 25, "state of the peak power limit"};
} // namespace power

/// In MHz and millivolts. The domains are numbered as zes_freq_domain_t.
namespace frequency {
inline constexpr Item canOverclock{2, 1, "support for overclocking"};
inline constexpr Item hasHighVoltage{2, 4, "support for high voltage"};
inline constexpr Item hasExtendedMode{2, 5, "support for extended overclocking"};
inline constexpr Item hasFixedMode{2, 6, "support for a fixed clock"};
inline constexpr Item usesHighVoltage{2, 7, "high voltage mode"};
inline constexpr Item canControl{2, 8, "support for a frequency range"};
inline constexpr Item factoryCelsius{2, 10, "factory's temperature limit"};
inline constexpr Item factoryAmperes{2, 11, "factory's current limit"};
inline constexpr Item mostOverclocked{2, 12, "highest overclocked frequency"};
inline constexpr Item mostFactory{2, 13, "factory's highest frequency"};
inline constexpr Item mostOverclockedVoltage{2, 14, "highest overclocked voltage"};
inline constexpr Item mostFactoryVoltage{2, 15, "factory's highest voltage"};
inline constexpr Item least{2, 16, "least frequency"};
inline constexpr Item most{2, 17, "highest frequency"};
inline constexpr Item target{2, 18, "frequency target"};
inline constexpr Item voltageTarget{2, 19, "voltage target"};
/// Signed.
inline constexpr Item voltageOffset{2, 20, "voltage offset"};
inline constexpr Item overridesVoltage{2, 21, "voltage mode"};
inline constexpr Item isFixed{2, 22, "fixed mode"};
inline constexpr Item celsius{2, 23, "temperature limit"};
inline constexpr Item amperes{2, 24, "current limit"};
inline constexpr Item voltage{2, 25, "voltage"};
inline constexpr Item requested{2, 26, "requested frequency"};
inline constexpr Item sustainable{2, 27, "sustainable frequency"};
inline constexpr Item efficient{2, 28, "efficient frequency"};
inline constexpr Item actual{2, 29, "actual frequency"};
inline constexpr Item throttleReasons{2, 30, "throttle reasons"};
/// The least, then the most.
inline constexpr Item range{2, 32, "frequency range"};
inline constexpr Item domainMask{2, 38, "frequency domains"};
} // namespace frequency

/// The domains are numbered as zes_engine_group_t.
namespace activity {
inline constexpr Item instances{3, 6, "number of engines"};
/// The busy time and the whole time, in 64 bits each. The request for a single engine carries its number.
inline constexpr Item counters{3, 7, "engine's activity"};
} // namespace activity

namespace fan {
inline constexpr Item count{4, 0, "number of fans"};
inline constexpr Item mostPoints{4, 1, "size of the fan table"};
inline constexpr Item mostTurnsPerSecond{4, 2, "fan's highest speed"};
/// 0 while the firmware has the fan. Getting or setting it starts over at the first point.
inline constexpr Item points{4, 3, "number of points in the fan table"};
/// The next one: degrees Celsius in the low half, and percent in the high one.
inline constexpr Item point{4, 4, "point of the fan table"};
inline constexpr Item rpm{4, 5, "fan's speed"};
/// Bit 1 says that each fan can have its own table.
inline constexpr Item modeMask{4, 6, "fan modes"};
inline constexpr Item isSingle{4, 7, "fan mode"};
/// Which fan the requests after it are about.
inline constexpr Item index{4, 8, "choice of fan"};
} // namespace fan

/// In degrees Celsius. The domains are the package, the GPU and its memory.
namespace temperature {
inline constexpr Item domains{5, 0, "number of temperature sensors"};
inline constexpr Item most{5, 7, "highest temperature"};
inline constexpr Item current{5, 8, "temperature"};
} // namespace temperature

namespace memory {
inline constexpr Item type{8, 1, "memory's type"};
/// In 64 bits.
inline constexpr Item physicalBytes{8, 3, "memory's size"};
inline constexpr Item busWidth{8, 7, "memory's bus width"};
inline constexpr Item channels{8, 8, "number of memory channels"};
inline constexpr Item megabitsPerSecond{8, 9, "memory's peak bandwidth"};
/// These two have 32 or 64 bits.
inline constexpr Item bytesRead{8, 10, "counter of memory reads"};
inline constexpr Item bytesWritten{8, 11, "counter of memory writes"};
} // namespace memory

/// The domains are the GPU's own function, its parent and its root port.
namespace pci {
inline constexpr Item mostLanes{9, 12, "link's greatest width"};
inline constexpr Item mostGeneration{9, 13, "link's highest speed"};
inline constexpr Item lanes{9, 20, "link's width"};
inline constexpr Item generation{9, 21, "link's speed"};
} // namespace pci

/// It carries whether to force it.
inline constexpr Item reset{10, 1, "reset"};

/// Of the media engines, which are domain 2.
inline constexpr Item mediaRatio{12, 2, "performance factor"};

} // namespace nadir::intel::kmd
