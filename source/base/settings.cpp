#include "base/settings.h"

#include "base/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace nadir {
namespace {

std::string findCacheDirectory(const Settings::Lookup &lookup) {
    if (std::string chosen = lookup("NADIR_CACHE_DIR"); !trim(chosen).empty())
        return chosen;
    // The XDG specification says to ignore a relative path.
    if (const std::string xdg = lookup("XDG_CACHE_HOME"); xdg.starts_with('/'))
        return xdg + "/nadir";
    const std::string home = lookup("HOME");
    return home.empty() ? home : home + "/.cache/nadir";
}

std::vector<std::string> findMetricsDirectories(const Settings::Lookup &lookup) {
    std::vector<std::string> folders;
    if (const std::string chosen = lookup("NADIR_METRICS_DIR"); !trim(chosen).empty())
        folders.emplace_back(trim(chosen));
    if (const std::string xdg = lookup("XDG_DATA_HOME"); xdg.starts_with('/'))
        folders.push_back(xdg + "/nadir/metrics");
    else if (const std::string home = lookup("HOME"); !home.empty())
        folders.push_back(home + "/.local/share/nadir/metrics");
    const std::string shared = lookup("XDG_DATA_DIRS");
    for (const std::string_view folder :
         split(shared.empty() ? std::string_view("/usr/local/share:/usr/share") : shared, ":"))
        if (folder.starts_with('/'))
            folders.push_back(std::string(folder) + "/nadir/metrics");
    return folders;
}

/// "500m", "1.5 gib". A unit is a power of 1,024, however it is spelled.
uint64_t parseCacheSize(std::string_view value) {
    if (value == "0" || value == "off")
        return 0;
    const size_t split = std::min(value.find_first_not_of("0123456789. \t"), value.size());
    const auto number = parseNumber<double>(value.substr(0, split));
    const std::string_view unit = value.substr(split);
    const size_t power = unit.empty() ? std::string_view::npos : std::string_view("bkmgt").find(unit.front());
    const bool isKnown =
        power != std::string_view::npos &&
        (unit.size() == 1 || (power != 0 && (unit.substr(1) == "b" || unit.substr(1) == "ib")));
    if (!number || !isKnown)
        fail(ZE_RESULT_ERROR_UNINITIALIZED,
             "NADIR_CACHE_SIZE: {} is not a size with a unit, such as 500M or 1.5G", quote(value));
    return static_cast<uint64_t>(std::min(std::ldexp(*number, 10 * static_cast<int>(power)), 0x1p62));
}

uint32_t parseIpVersion(std::string_view value) {
    const std::vector<std::string_view> parts = split(value, ".");
    const auto number = [&](size_t part, uint32_t limit) {
        const uint32_t found = parts.size() == 3 ? parseNumber<uint32_t>(parts[part]).value_or(limit) : limit;
        if (found >= limit)
            fail(ZE_RESULT_ERROR_UNINITIALIZED,
                 "NADIR_IP_VERSION: {} is not an Intel GPU's IP version, such as 20.1.0", quote(value));
        return found;
    };
    return number(0, 1024) << 22 | number(1, 256) << 14 | number(2, 64);
}

} // namespace

size_t chooseSetting(std::string_view variable, std::string_view value,
                     std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, value);
    if (found == choices.end())
        fail(ZE_RESULT_ERROR_UNINITIALIZED, "{}: {} is not one of {}", variable, quote(value),
             fmt::join(choices, ", "));
    return static_cast<size_t>(found - choices.begin());
}

bool switchSetting(std::string_view variable, std::string_view value) {
    constexpr std::array<std::string_view, 8> switches{"0", "1", "false", "true", "off", "on", "no", "yes"};
    return !value.empty() && chooseSetting(variable, value, switches) % 2 != 0;
}

Settings Settings::read(const Lookup &lookup) {
    const auto word = [&](const char *name) {
        std::string value = lowercase(trim(lookup(name)));
        value.erase(value.find_last_not_of(",; \t") + 1);
        return value;
    };
    Settings settings;

    if (const std::string level = word("NADIR_LOG"); !level.empty()) {
        constexpr std::array<std::string_view, 5> levels{"off", "error", "warning", "info", "debug"};
        settings.logLevel = static_cast<LogLevel>(chooseSetting("NADIR_LOG", level, levels));
    }
    const std::string backends = word("NADIR_BACKENDS");
    for (const std::string_view name : split(backends, ",; \t"))
        if (std::ranges::find(settings.backends, name) == settings.backends.end())
            settings.backends.emplace_back(name);
    if (const std::string timeout = word("NADIR_BUILD_TIMEOUT"); !timeout.empty()) {
        const uint32_t seconds = parseNumber<uint32_t>(timeout).value_or(0);
        if (seconds == 0)
            fail(ZE_RESULT_ERROR_UNINITIALIZED,
                 "NADIR_BUILD_TIMEOUT: {} is not a whole number of seconds from 1 to {}", quote(timeout),
                 UINT32_MAX);
        settings.buildTimeout = std::chrono::seconds(seconds);
    }
    if (const std::string code = word("NADIR_KMD_ESCAPE_CODE"); !code.empty()) {
        settings.kmdEscapeCode =
            code.starts_with("0x") ? parseHex<uint32_t>(code) : parseNumber<uint32_t>(code);
        if (!settings.kmdEscapeCode)
            fail(ZE_RESULT_ERROR_UNINITIALIZED, "NADIR_KMD_ESCAPE_CODE: {} is not a number of 32 bits",
                 quote(code));
    }
    if (const std::string version = word("NADIR_IP_VERSION"); !version.empty())
        settings.ipVersion = parseIpVersion(version);
    if (const std::string pools = word("NADIR_POOL_DEVICE_MEMORY"); !pools.empty())
        settings.poolDeviceMemory = switchSetting("NADIR_POOL_DEVICE_MEMORY", pools);
    settings.hostIsOpenClGpu = switchSetting("NADIR_HOST_AS_GPU", word("NADIR_HOST_AS_GPU"));
    settings.hostIsa = word("NADIR_HOST_ISA");
    if (const std::string tuning = word("NADIR_HOST_TUNING"); !tuning.empty()) {
        constexpr std::array<std::string_view, 5> modes{"off", "on", "eager", "0", "1"};
        settings.hostTuning = static_cast<Tuning>(chooseSetting("NADIR_HOST_TUNING", tuning, modes) % 3);
    }
    settings.hostPartition = word("NADIR_HOST_PARTITION");
    settings.deviceHierarchy = word("ZE_FLAT_DEVICE_HIERARCHY");
    settings.affinityMask = word("ZE_AFFINITY_MASK");
    settings.pciOrder = word("ZE_ENABLE_PCI_ID_DEVICE_ORDER");
    settings.buildFlags = lookup("NADIR_BUILD_FLAGS");
    settings.ocloc = trim(lookup("NADIR_OCLOC"));
    settings.cacheDirectory = findCacheDirectory(lookup);
    if (const std::string size = word("NADIR_CACHE_SIZE"); !size.empty())
        settings.cacheBytes = parseCacheSize(size);
    settings.enableMetrics = word("ZET_ENABLE_METRICS");
    settings.metricsDirectories = findMetricsDirectories(lookup);
    return settings;
}

} // namespace nadir
