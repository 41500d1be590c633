// The store functions of sysfs: each checks, rounds and clamps as the kernel's does.
#include "machine/attributes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <sstream>

namespace nadir::emulator {
namespace {

constexpr std::uint64_t micro = 1'000'000;

std::uint64_t divideRounded(std::uint64_t value, std::uint64_t divisor) {
    return (value + divisor / 2) / divisor;
}

/// hwmon parses a signed decimal, which both drivers then treat as unsigned.
std::uint64_t parseHwmon(std::string_view text) {
    text = text.substr(0, text.find('\0'));
    if (text.ends_with('\n'))
        text.remove_suffix(1);
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    require(error != std::errc::result_out_of_range, ERANGE);
    require(error == std::errc() && end == text.end());
    return value;
}

/// One write to one file.
struct Write {
    Machine &machine;
    Card &card;
    const std::string &name;
    std::string_view text;
    std::string_view textAtBoot;

    /// Another file of the same folder. A capture may lack it.
    std::uint64_t beside(const std::string &other, std::uint64_t otherwise) const {
        return card.number(parentOf(name) + "/" + other).value_or(otherwise);
    }

    void keep(const std::string &file, const std::string &line) const {
        card.counters();
        if (Node *node = machine.tree.find(card.pathOf(file)))
            node->setText(line + "\n");
    }
    void keep(std::uint64_t value) const { keep(name, std::to_string(value)); }

    void keepWithin(std::uint64_t least, std::uint64_t most) const {
        const std::uint64_t value = parseOrRefuse(text, UINT32_MAX);
        require(least <= value && value <= most);
        keep(value);
    }
};

/// The firmware keeps its request within the limits. The file of each is `prefix`, its kind, and `suffix`.
void followLimits(const Write &write, const std::string &prefix, const char *suffix) {
    const auto read = [&](const char *kind) { return write.card.number(prefix + kind + suffix); };
    if (const auto requested = read("cur"))
        write.keep(prefix + "cur" + suffix,
                   std::to_string(std::min(std::max(*requested, read("min").value_or(0)),
                                           read("max").value_or(UINT32_MAX))));
}

/// xe lets the minimum pass the maximum.
void xeFrequency(const Write &write) {
    write.keepWithin(write.beside("rpn_freq", 0), write.beside("rp0_freq", UINT32_MAX));
    followLimits(write, parentOf(write.name) + "/", "_freq");
}

void i915Frequency(const Write &write) {
    const std::uint64_t value = parseOrRefuse(write.text, UINT32_MAX);
    const auto fileOf = [&](const std::string &gt, std::string_view which) {
        return fmt::format("{}{}_freq_mhz", gt, which);
    };
    const std::string which = matches(write.name, {"*_min_*"})   ? "min"
                              : matches(write.name, {"*_max_*"}) ? "max"
                                                                 : "boost";
    // The card's own files are older names that set every GT, and show the first.
    const bool legacy = write.name.starts_with("gt_");
    const std::string own = legacy ? "gt_" : parentOf(write.name) + "/rps_";
    const auto limit = [&](const char *other, std::uint64_t otherwise) {
        return write.card.number(fileOf(own, other)).value_or(otherwise);
    };
    require(value >= limit("RPn", 0) && value <= limit("RP0", UINT32_MAX));
    require(which != "min" || value <= limit("max", UINT32_MAX));
    require(which != "max" || value >= limit("min", 0));
    write.card.wake(write.card.pathOf(write.name));
    write.keep(value);
    for (unsigned gt = 0; legacy && gt < write.card.gts().size(); ++gt)
        write.keep(fileOf(fmt::format("gt/gt{}/rps_", gt), which), std::to_string(value));
    if (own == "gt/gt0/rps_")
        write.keep(fileOf("gt_", which), std::to_string(value));
    for (const std::string &prefix : {own, std::string("gt_"), std::string("gt/gt0/rps_")})
        followLimits(write, prefix, "_freq_mhz");
}

void powerProfile(const Write &write) {
    require(write.text.starts_with("base") || write.text.starts_with("power_saving"));
    write.card.wake(write.card.pathOf(write.name));
    write.keep(write.name,
               write.text.starts_with("base") ? "[base]    power_saving" : "base    [power_saving]");
}

/// 0 leaves the ratio to the firmware, and the file shows the ratio in force.
void mediaFrequencyFactor(const Write &write) {
    const std::uint64_t factor = parseOrRefuse(write.text, UINT32_MAX);
    require(factor == 0 || factor == 128 || factor == 256);
    write.keep(factor ? factor : 128);
}

/// Each of three times has a value, a minimum and a maximum.
void xeSchedulerTime(const Write &write) {
    const std::string file = nameOf(write.name);
    const std::string time = file.substr(0, file.rfind('_'));
    const std::uint64_t greatest = time == "job_timeout" ? 10'000 : 10'000'000;
    write.keepWithin(file.ends_with("_min") ? 1 : write.beside(time + "_min", 1),
                     file.ends_with("_max") ? greatest : write.beside(time + "_max", greatest));
}

void i915SchedulerTime(const Write &write) {
    constexpr std::uint64_t gucLimitMs = 100'000;
    constexpr std::uint64_t twoJiffiesNs = 8'000'000;
    const std::uint64_t value = parseOrRefuse(write.text);
    require(value <= (matches(write.name, {"*/timeslice_*", "*/preempt_*"}) ? gucLimitMs
                      : write.name.ends_with("_ns")                         ? twoJiffiesNs
                                                                            : UINT32_MAX));
    write.keep(value);
}

void computeMode(const Write &write) {
    const std::uint64_t engines = parseOrRefuse(write.text, UINT32_MAX);
    require(engines != 0 && write.card.gpu().engines[compute] % engines == 0);
    write.machine.files.reap();
    require(std::ranges::all_of(write.card.binding()->clients, &std::weak_ptr<Usage>::expired), EBUSY);
    write.keep(engines);
}

/// The register holds 15 bits, in eighths of a watt. 0 turns the limit off.
void powerLimit(const Write &write) {
    constexpr std::uint64_t field = 0x7fff;
    std::uint64_t microwatts = parseHwmon(write.text);
    if (write.card.onXe())
        microwatts = std::min(microwatts, (field >> 3) * micro);
    microwatts = (divideRounded(microwatts << 3, micro) & field) * micro >> 3;
    // From Battlemage on, xe does not go above what the firmware set at boot.
    if (write.card.gpu().version >= 2000)
        microwatts = std::min(microwatts, parseNumber(write.textAtBoot).value_or(microwatts));
    write.keep(microwatts);
}

/// The register holds 1.x * 2^y, with two bits of x, in units of 1/1024 s.
void powerInterval(const Write &write) {
    const std::uint64_t ms = parseOrRefuse(write.text);
    require(ms <= 256'000);
    const std::uint64_t units = divideRounded(ms << 10, 1000) + (write.card.onXe() ? 1 : 0);
    const unsigned y = units ? std::bit_width(units) - 1 : 0;
    const std::uint64_t x = units ? (units - (std::uint64_t{1} << y)) << 2 >> y : 0;
    write.keep(((4 | x) << y) * 1000 >> 12);
}

/// The register holds 16 bits, in 64ths of a watt or an ampere.
void criticalLimit(const Write &write) {
    constexpr std::uint64_t field = 0xffff;
    const std::uint64_t scale = nameOf(write.name).starts_with("power") ? micro : 1000;
    std::uint64_t value = parseHwmon(write.text);
    if (write.card.onXe())
        value = std::min(value, (field >> 6) * scale);
    write.keep((divideRounded(value << 6, scale) & field) * scale >> 6);
}

void virtualFunctions(const Write &write) {
    const std::uint64_t count = parseOrRefuse(write.text);
    require(count <= UINT16_MAX);
    require(count <= write.beside("sriov_totalvfs", 0), ERANGE);
    const std::uint64_t current = write.beside("sriov_numvfs", 0);
    if (count == current)
        return;
    require(!write.card.binding()->ended, ENOENT);
    require(count == 0 || current == 0, EBUSY);
    write.machine.setVirtualFunctions(write.card, count);
}

void runtimePowerControl(const Write &write) {
    const std::string word(write.text.substr(0, write.text.find('\n')));
    require(word == "on" || word == "auto");
    write.keep(write.name, word);
    if (word == "on") {
        write.card.wake(write.card.pathOf(write.name));
        write.card.binding()->suspended = false;
    }
}

void reset(const Write &write) {
    require(parseOrRefuse(write.text) == 1);
    write.machine.resetEngines(write.card);
    write.card.counters();
    write.card.binding()->loads.clear();
    ++write.card.resets;
}

/// The methods to try, in order. Each must be one that the function has.
void resetMethods(const Write &write) {
    std::istringstream words{std::string(write.text)};
    std::string methods;
    for (std::string method; words >> method; methods += (methods.empty() ? "" : " ") + method)
        require(write.textAtBoot.find(method) != std::string_view::npos);
    write.keep(write.name, methods);
}

void remove(const Write &write) {
    if (parseOrRefuse(write.text))
        write.machine.unplug(write.card);
}

void anyNumber(const Write &write) {
    write.keepWithin(0, UINT32_MAX);
}
void flag(const Write &write) {
    write.keepWithin(0, 1);
}
void withinVram(const Write &write) {
    write.keepWithin(0, write.card.gpu().vramMiB * write.card.gpu().tiles);
}

struct Setting {
    const char *pattern;
    mode_t permissions;
    void (*store)(const Write &);
};

constexpr Setting settings[] = {
    {"device/tile?/gt?/freq0/m[ia][nx]_freq", 0644, xeFrequency},
    {"gt*_m[ia][nx]_freq_mhz", 0644, i915Frequency},
    {"gt*_boost_freq_mhz", 0644, i915Frequency},
    {"*power_profile", 0644, powerProfile},
    {"*/media_freq_factor", 0644, mediaFrequencyFactor},
    {"*/slpc_ignore_eff_freq", 0644, anyNumber},
    {"device/tile?/gt?/engines/*", 0644, xeSchedulerTime},
    {"engine/*_[mn]s", 0644, i915SchedulerTime},
    {"*/ccs_mode", 0644, computeMode},
    {"*/power?_max", 0664, powerLimit},
    {"*/power?_cap", 0664, powerLimit},
    {"*/power?_*_interval", 0664, powerInterval},
    {"*/power?_crit", 0644, criticalLimit},
    {"*/curr?_crit", 0644, criticalLimit},
    {"device/sriov_numvfs", 0644, virtualFunctions},
    {"device/sriov_drivers_autoprobe", 0644, flag},
    {"device/sriov_admin/*_[mu]s", 0644, anyNumber},
    {"device/vram_d3cold_threshold", 0644, withinVram},
    {"device/d3cold_allowed", 0644, flag},
    {"device/power/control", 0644, runtimePowerControl},
    {"device/power/autosuspend_delay_ms", 0644, anyNumber},
    {"device/reset", 0200, reset},
    {"device/reset_method", 0644, resetMethods},
    {"device/remove", 0220, remove},
};

} // namespace

void describeSetting(Machine &machine, Card &card, const std::string &name, Node &node) {
    if (matches(name, {"*/.defaults/*"}))
        return;
    for (const Setting &setting : settings)
        if (matches(name, {setting.pattern})) {
            node.mode = S_IFREG | setting.permissions;
            // The file may have been renamed with its folder, so its name is worked out at each write.
            node.store = [&machine, &card, &node, store = setting.store,
                          atBoot = node.text](std::string_view text) {
                const bool onCard = node.path.starts_with(card.cardFolder() + "/");
                const std::string now = onCard ? node.path.substr(card.cardFolder().size() + 1)
                                               : "device" + node.path.substr(card.pciFolder().size());
                store({machine, card, now, text, atBoot});
            };
            return;
        }
}

} // namespace nadir::emulator
