// The environment variables that the driver reads (docs/settings.md).
#pragma once

#include "base/log.h"

#include <chrono>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace nadir {

/// When the host compiles kernels again for their launches.
enum class Tuning : uint8_t { Off, On, Eager };

struct Settings {
    /// A variable's value; empty where it is unset.
    using Lookup = std::function<std::string(const char *name)>;

    /// Throws an Error that names the variable and the entry that is wrong.
    static Settings read(const Lookup &lookup);

    /// In lower case and without repeats; empty for the default choice.
    std::vector<std::string> backends;
    /// In lower case; empty for the best that the CPU has.
    std::string hostIsa;
    Tuning hostTuning = Tuning::On;
    /// These four are in lower case, and not yet checked. Sysman works whatever the last three say.
    std::string hostPartition;
    std::string deviceHierarchy;
    std::string affinityMask;
    std::string pciOrder;
    /// What devices that are not Intel GPUs report, in the form of ze_device_ip_version_ext_t.
    uint32_t ipVersion = 0;
    std::string buildFlags;
    /// The path of Intel's compiler; empty to look for it.
    std::string ocloc;
    std::chrono::seconds buildTimeout{600};
    /// Empty where there is nowhere to keep a cache.
    std::string cacheDirectory;
    uint64_t cacheBytes = uint64_t{4} << 30;
    /// Whether small device allocations of Intel GPUs share slabs.
    bool poolDeviceMemory = true;
    /// Whether OpenCL programs see the host as a GPU instead of a CPU.
    bool hostIsOpenClGpu = false;
    /// ZET_ENABLE_METRICS, in lower case and not yet checked.
    std::string enableMetrics;
    /// Where to look for OA metric sets, in order.
    std::vector<std::string> metricsDirectories;
    /// The number of the escape that Intel's Windows driver takes Sysman's requests in.
    std::optional<uint32_t> kmdEscapeCode;
    LogLevel logLevel = LogLevel::Warning;
};

/// The position of `value` in `choices`. Throws an Error that names the variable and lists the choices.
size_t chooseSetting(std::string_view variable, std::string_view value,
                     std::span<const std::string_view> choices);

/// A value such as 1 or "off", in lower case. An empty one is off.
bool switchSetting(std::string_view variable, std::string_view value);

} // namespace nadir
