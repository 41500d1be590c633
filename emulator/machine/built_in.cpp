// The built-in machines. The files are those that Linux 7.2 creates for each card; the values are made up.
#include "machine/description.h"
#include "machine/pci.h"
#include "machine/telemetry.h"

#include <fmt/format.h>

#include <bit>

namespace nadir::emulator {
namespace {

struct Value {
    template <class T>
    Value(const T &value) : line(fmt::format("{}\n", value)) {}
    std::string line;
};

void add(Files &files, const std::string &folder,
         std::initializer_list<std::pair<std::string, Value>> values) {
    for (const auto &[name, value] : values)
        files[folder + name] = value.line;
}

void addWithDefaults(Files &files, const std::string &folder,
                     std::initializer_list<std::pair<std::string, Value>> values) {
    add(files, folder, values);
    add(files, folder + ".defaults/", values);
}

constexpr std::array throttleReasons{"pl1",     "pl2",  "pl4",           "thermal",
                                     "prochot", "ratl", "vr_thermalert", "vr_tdc"};
constexpr const char *powerProfiles = "[base]    power_saving";

Description plainCard(Driver driver, std::uint16_t id, std::uint8_t revision, PciAddress address,
                      unsigned minor) {
    Description card{driver, address, id, revision, minor, findGpu(id).value_or(Gpu())};
    card.countsWhenIdle = true;
    const Gpu &gpu = card.gpu;
    const std::uint64_t window = std::uint64_t{minor + 1} << 40;
    // An integrated GPU's second BAR shows the memory that the firmware has set aside.
    const std::uint64_t memoryMiB = gpu.discrete() ? std::bit_ceil(gpu.vramMiB * gpu.tiles) : 256;
    // Behind the card's own switch, an Arc GPU reports the slowest link that there is.
    const unsigned slowest = gpu.discrete() ? 1 : 0;
    const PciFunction function{.address = card.address,
                               .deviceId = id,
                               .classCode = gpu.isPonteVecchio() ? 0x038000U : 0x030000U,
                               .port = gpu.discrete() ? PciFunction::Port::endpoint
                                                      : PciFunction::Port::integrated,
                               .generation = gpu.isPonteVecchio() ? gpu.pcieGeneration : slowest,
                               .lanes = gpu.isPonteVecchio() ? gpu.pcieLanes : slowest,
                               .revision = revision,
                               .bars = {{window, std::uint64_t{16} << 20 << (gpu.tiles - 1)},
                                        {window + (std::uint64_t{1} << 39), memoryMiB << 20}},
                               .driver = std::string(card.driverName())};
    for (const auto &[name, text] : filesOf(function))
        card.files["device/" + name] = text;
    add(card.files, "device/",
        {{"reset", ""},
         {"reset_method", gpu.discrete() ? "flr bus" : "flr pm"},
         {"remove", ""},
         {"d3cold_allowed", 1},
         {"power/autosuspend_delay_ms", 1000}});
    return card;
}

Description discreteCard(Driver driver, std::uint16_t id, std::uint8_t revision, unsigned bus,
                         unsigned minor) {
    Description card = plainCard(driver, id, revision, {.bus = bus}, minor);
    const Gpu &gpu = card.gpu;
    // Bit n stands for 2^n MiB: from 256 MiB up to all of the memory.
    card.files["device/resource2_resize"] =
        fmt::format("{:016x}\n", 2 * std::bit_ceil(gpu.vramMiB * gpu.tiles) - 256);

    const std::string firmware =
        fmt::format("device/{}.mei-gscfi.{}/mei/mei{}/", card.driverName(), bus << 8, minor);
    add(card.files, firmware,
        {{"kind", "gscfi"},
         {"fw_ver", "0:101.2.3.1400\n0:0.0.0.0\n0:101.2.3.1400"},
         {"dev_state", "ENABLED"}});
    card.files[firmware + "uevent"] = "";
    return card;
}

struct Frequencies {
    unsigned lowest;
    unsigned efficient;
    unsigned highest;
};

void addXeGt(Files &files, const std::string &folder, const std::string &idleName, Frequencies mhz,
             std::initializer_list<const char *> engines) {
    add(files, folder + "freq0/",
        {{"act_freq", 0},
         {"cur_freq", mhz.efficient},
         {"min_freq", mhz.efficient},
         {"max_freq", mhz.highest},
         {"rpn_freq", mhz.lowest},
         {"rpe_freq", mhz.efficient},
         {"rpa_freq", mhz.highest},
         {"rp0_freq", mhz.highest},
         {"power_profile", powerProfiles},
         {"throttle/status", 0},
         {"throttle/reasons", "none"}});
    for (const char *reason : throttleReasons)
        add(files, folder + "freq0/throttle/reason_", {{reason, 0}});
    add(files, folder + "gtidle/",
        {{"name", idleName}, {"idle_status", "gt-c6"}, {"idle_residency_ms", 60'000}});
    for (const char *engine : engines)
        addWithDefaults(files, fmt::format("{}engines/{}/", folder, engine),
                        {{"job_timeout_ms", 5000},
                         {"job_timeout_min", 1},
                         {"job_timeout_max", 10'000},
                         {"timeslice_duration_us", 1000},
                         {"timeslice_duration_min", 1},
                         {"timeslice_duration_max", 10'000'000},
                         {"preempt_timeout_us", 640'000},
                         {"preempt_timeout_min", 1},
                         {"preempt_timeout_max", 10'000'000}});
}

void addTelemetry(Files &files, unsigned number, std::uint32_t guid) {
    const std::string folder = fmt::format("intel_vsec.telemetry.0/intel_pmt/telem{}/", number);
    const std::string region = initialTelemetry(guid);
    add(files, folder, {{"guid", fmt::format("{:#x}", guid)}, {"offset", 0}, {"size", region.size()}});
    files[folder + "telem"] = region;
    files[folder + "uevent"] = "";
}

Description b580() {
    Description card = discreteCard(Driver::xe, 0xe20b, 0, 0x13, 0);
    Files &files = card.files;
    addXeGt(files, "device/tile0/gt0/", "gt0-rc", {400, 1200, 2850}, {"rcs", "bcs", "ccs"});
    addXeGt(files, "device/tile0/gt1/", "gt1-mc", {400, 1200, 1500}, {"vcs", "vecs"});
    add(files, "device/",
        {{"tile0/gt0/ccs_mode", 1},
         {"tile0/gt0/num_cslices", 2},
         {"auto_link_downgrade_capable", 0},
         {"auto_link_downgrade_status", 0},
         {"lb_fan_control_version", "1.2.0.31"},
         {"lb_voltage_regulator_version", "2.0.1.7"},
         {"vram_d3cold_threshold", 300}});

    constexpr unsigned virtualFunctions = 4;
    add(files, "device/sriov_",
        {{"totalvfs", virtualFunctions},
         {"numvfs", 0},
         {"offset", 1},
         {"stride", 1},
         {"vf_device", "e20b"},
         {"drivers_autoprobe", 0}});
    for (unsigned function = 0; function <= virtualFunctions; ++function) {
        const std::string profile = function ? fmt::format("device/sriov_admin/vf{}/profile/", function)
                                             : "device/sriov_admin/pf/profile/";
        add(files, profile, {{"exec_quantum_ms", 0}, {"preempt_timeout_us", 0}});
        if (function)
            add(files, profile, {{"vram_quota", 0}});
    }

    add(files, "device/hwmon/hwmon2/",
        {{"name", "xe"},
         {"energy1_label", "card"},
         {"energy1_input", 1'250'000'000},
         {"energy2_label", "pkg"},
         {"energy2_input", 1'000'000'000},
         {"power1_label", "card"},
         {"power1_max", 190'000'000},
         {"power1_max_interval", 28'000},
         {"power1_cap", 228'000'000},
         {"power1_cap_interval", 15},
         {"power1_crit", 380'000'000},
         {"fan1_input", 900},
         {"fan2_input", 920},
         {"temp2_label", "pkg"},
         {"temp2_input", 45'000},
         {"temp2_max", 90'000},
         {"temp2_crit", 100'000},
         {"temp2_emergency", 125'000},
         {"temp3_label", "vram"},
         {"temp3_input", 50'000},
         {"temp3_crit", 105'000},
         {"temp3_emergency", 125'000},
         {"temp4_label", "mctrl"},
         {"temp4_input", 43'000},
         {"temp5_label", "pcie"},
         {"temp5_input", 41'000}});
    files["device/hwmon/hwmon2/uevent"] = "";

    Files telemetry;
    addTelemetry(telemetry, 1, guid::battlemagePower);
    addTelemetry(telemetry, 2, guid::battlemageManagement);
    for (const auto &[name, text] : telemetry)
        files["device/" + name] = text;
    return card;
}

void addI915Gt(Files &files, unsigned id, Frequencies mhz) {
    const auto addClocks = [&](const std::string &prefix) {
        add(files, prefix,
            {{"act_freq_mhz", 0},
             {"cur_freq_mhz", mhz.efficient},
             {"min_freq_mhz", mhz.lowest},
             {"max_freq_mhz", mhz.highest},
             {"boost_freq_mhz", mhz.highest},
             {"RPn_freq_mhz", mhz.lowest},
             {"RP1_freq_mhz", mhz.efficient},
             {"RP0_freq_mhz", mhz.highest}});
    };
    const auto addSleep = [&](const std::string &folder) {
        add(files, folder, {{"rc6_enable", 1}, {"rc6_residency_ms", 60'000}});
    };
    const std::string folder = fmt::format("gt/gt{}/", id);
    addClocks(folder + "rps_");
    addSleep(folder);
    if (id == 0) {
        addClocks("gt_");
        addSleep("power/");
    }
    add(files, folder,
        {{"id", id},
         {"punit_req_freq_mhz", mhz.efficient},
         {"slpc_ignore_eff_freq", 0},
         {"slpc_power_profile", powerProfiles},
         {"throttle_reason_status", 0},
         {".defaults/rps_min_freq_mhz", mhz.lowest},
         {".defaults/rps_max_freq_mhz", mhz.highest}});
    for (const char *reason : throttleReasons)
        add(files, folder + "throttle_reason_", {{reason, 0}});
}

void addI915Engines(Description &card) {
    Files &files = card.files;
    add(files, "", {{"error", "No error state collected"}});
    for (unsigned type = render; type <= compute; ++type)
        for (unsigned instance = 0; instance < card.gpu.engines[type] * card.gpu.tiles; ++instance) {
            const std::string name = fmt::format("{}{}", engineClassNames[type], instance);
            const std::string folder = "engine/" + name + "/";
            const char *capabilities = type == video ? "hevc sfc" : type == videoEnhance ? "sfc" : "";
            add(files, folder,
                {{"name", name},
                 {"class", type},
                 {"instance", instance},
                 {"capabilities", capabilities},
                 {"known_capabilities", capabilities}});
            addWithDefaults(files, folder,
                            {{"timeslice_duration_ms", 1},
                             {"heartbeat_interval_ms", 2500},
                             {"preempt_timeout_ms", type == render || type == compute ? 7500 : 640},
                             {"stop_timeout_ms", 100},
                             {"max_busywait_duration_ns", 8000}});
        }
}

Description a380OnI915() {
    Description card = discreteCard(Driver::i915, 0x56a5, 5, 0x13, 0);
    Files &files = card.files;
    addI915Gt(files, 0, {300, 600, 2450});
    addI915Engines(card);
    add(files, "gt/gt0/",
        {{"media_RP0_freq_mhz", 1400},
         {"media_RPn_freq_mhz", 300},
         {"media_freq_factor", 128},
         {"media_freq_factor.scale", "0.00390625"}});
    add(files, "device/hwmon/hwmon2/",
        {{"name", "i915"},
         {"energy1_input", 1'000'000'000},
         {"power1_max", 55'000'000},
         {"power1_max_interval", 28'000},
         {"power1_rated_max", 75'000'000},
         {"in0_input", 650},
         {"temp1_input", 48'000},
         {"fan1_input", 1100}});
    files["device/hwmon/hwmon2/uevent"] = "";
    return card;
}

Description dg1() {
    Description card = discreteCard(Driver::i915, 0x4905, 1, 0x13, 0);
    addI915Gt(card.files, 0, {300, 600, 1650});
    addI915Engines(card);
    add(card.files, "device/hwmon/hwmon2/",
        {{"name", "i915"},
         {"energy1_input", 1'000'000'000},
         {"power1_max", 25'000'000},
         {"power1_max_interval", 28'000},
         {"in0_input", 650}});
    card.files["device/hwmon/hwmon2/uevent"] = "";
    return card;
}

Description a380OnXe() {
    Description card = discreteCard(Driver::xe, 0x56a5, 5, 0x13, 0);
    addXeGt(card.files, "device/tile0/gt0/", "gt0-rc", {300, 600, 2450},
            {"rcs", "bcs", "ccs", "vcs", "vecs"});
    add(card.files, "device/hwmon/hwmon2/",
        {{"name", "xe"},
         {"energy2_label", "pkg"},
         {"energy2_input", 1'000'000'000},
         {"power2_label", "pkg"},
         {"power2_max", 55'000'000},
         {"power2_max_interval", 28'000},
         {"power2_rated_max", 75'000'000}});
    card.files["device/hwmon/hwmon2/uevent"] = "";
    return card;
}

/// Neither driver gives it a hwmon folder: its power and its temperature are the CPU package's.
Description integratedGpu(Driver driver, std::uint16_t id, std::uint8_t revision, Frequencies mhz) {
    constexpr Frequencies mediaMhz{100, 400, 1300};
    Description card = plainCard(driver, id, revision, {.device = 2}, 0);
    const bool hasMediaGt = card.gpu.mediaVersion != 0;
    if (driver == Driver::xe && !hasMediaGt) {
        addXeGt(card.files, "device/tile0/gt0/", "gt0-rc", mhz, {"rcs", "bcs", "vcs", "vecs"});
    } else if (driver == Driver::xe) {
        addXeGt(card.files, "device/tile0/gt0/", "gt0-rc", mhz, {"rcs", "bcs", "ccs"});
        addXeGt(card.files, "device/tile0/gt1/", "gt1-mc", mediaMhz, {"vcs", "vecs"});
    } else {
        addI915Gt(card.files, 0, mhz);
        if (hasMediaGt)
            addI915Gt(card.files, 1, mediaMhz);
        addI915Engines(card);
    }
    return card;
}

void addMaxTelemetry(Description &card) {
    addTelemetry(card.managementFiles, 3 * card.minor + 1, guid::ponteVecchioCard);
    addTelemetry(card.managementFiles, 3 * card.minor + 2, guid::ponteVecchioTile);
    addTelemetry(card.managementFiles, 3 * card.minor + 3, guid::ponteVecchioTile);
}

/// The files are those of release 25.1 of Intel's out-of-tree i915.
Description onPrelimI915(std::uint16_t id, std::uint8_t revision, unsigned index, Frequencies mhz) {
    Description card = discreteCard(Driver::i915, id, revision, 0x13 + 0x10 * index, index);
    Files &files = card.files;
    const bool isMax = card.gpu.isPonteVecchio();
    add(files, "", {{"prelim_uapi_version", "2.1"}});
    addI915Engines(card);
    const auto chip = [&](unsigned number) {
        return fmt::format("device/hwmon/hwmon{}/", 2 + 3 * index + number);
    };
    add(files, chip(0),
        {{"name", "i915"},
         {"energy1_input", 1'000'000'000},
         {"power1_max", isMax ? 600'000'000 : 150'000'000},
         {"power1_max_interval", 1000}});
    for (unsigned tile = 0; tile < card.gpu.tiles; ++tile) {
        addI915Gt(files, tile, mhz);
        if (!isMax)
            continue;
        add(files, fmt::format("gt/gt{}/", tile), {{"mem_RP0_freq_mhz", 1600}, {"mem_RPn_freq_mhz", 400}});
        add(files, chip(1 + tile),
            {{"name", fmt::format("i915_gt{}", tile)}, {"energy1_input", 400'000'000}});
    }
    if (isMax) {
        add(files, chip(0), {{"power1_rated_max", 600'000'000}, {"curr1_crit", 1'000'000}});
        addMaxTelemetry(card);
    }
    return card;
}

Description max1550(unsigned index) {
    Description card = discreteCard(Driver::xe, 0x0bd5, 0x2f, 0x13 + 0x10 * index, index);
    Files &files = card.files;
    for (unsigned tile = 0; tile < card.gpu.tiles; ++tile) {
        const std::string gt = fmt::format("device/tile{0}/gt{0}/", tile);
        addXeGt(files, gt, fmt::format("gt{}-rc", tile), {200, 1000, 1600}, {"bcs", "ccs"});
        add(files, gt, {{"ccs_mode", 1}, {"num_cslices", 4}});
        add(files, fmt::format("device/tile{}/memory/freq0/", tile), {{"min_freq", 400}, {"max_freq", 1600}});
    }
    const std::string hwmon = fmt::format("device/hwmon/hwmon{}/", 2 + index);
    add(files, hwmon,
        {{"name", "xe"},
         {"energy2_label", "pkg"},
         {"energy2_input", 1'000'000'000U * (index + 1)},
         {"power2_label", "pkg"},
         {"power2_max", 600'000'000},
         {"power2_max_interval", 1000},
         {"power2_rated_max", 600'000'000},
         {"curr2_label", "pkg"},
         {"curr2_crit", 1'000'000}});
    files[hwmon + "uevent"] = "";

    addMaxTelemetry(card);
    return card;
}

} // namespace

std::vector<Description> describeMachine(std::string_view name) {
    if (name == "b580")
        return {b580()};
    if (name == "a380-i915")
        return {a380OnI915()};
    if (name == "a380-xe")
        return {a380OnXe()};
    if (name == "tgl-i915" || name == "tgl-xe")
        return {integratedGpu(name == "tgl-xe" ? Driver::xe : Driver::i915, 0x9a49, 1, {100, 400, 1300})};
    if (name == "dg1-i915")
        return {dg1()};
    if (name == "mtl-i915" || name == "mtl-xe")
        return {integratedGpu(name == "mtl-xe" ? Driver::xe : Driver::i915, 0x7d55, 8, {100, 800, 2250})};
    if (name == "arl-i915")
        return {integratedGpu(Driver::i915, 0x7d51, 3, {100, 800, 2350})};
    if (name == "lnl")
        return {integratedGpu(Driver::xe, 0x64a0, 4, {400, 800, 1950})};
    if (name == "ptl")
        return {integratedGpu(Driver::xe, 0xb080, 4, {400, 900, 2500})};
    if (name == "max1550x2")
        return {max1550(0), max1550(1)};
    if (name == "max1550x2-i915")
        return {onPrelimI915(0x0bd5, 0x2f, 0, {200, 1000, 1600}),
                onPrelimI915(0x0bd5, 0x2f, 1, {200, 1000, 1600})};
    if (name == "flex170-i915")
        return {onPrelimI915(0x56c0, 8, 0, {300, 600, 2050})};
    if (name == "nvl")
        return {integratedGpu(Driver::xe, 0xd740, 4, {400, 900, 2000})};
    throw std::runtime_error(
        fmt::format("there is no machine '{}'; there are {}", name, fmt::join(machineNames, ", ")));
}

} // namespace nadir::emulator
