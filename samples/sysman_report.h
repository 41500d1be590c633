// Prints everything that Sysman says of a device, a line for each part.
#pragma once

#include "zello_common.h"

#include <level_zero/zes_api.h>

#include <array>
#include <numeric>

namespace zello {

/// One line of a report. What a device does not offer is left out, and what it refuses is named.
class Line {
public:
    explicit Line(const char *domain) {
        text_ << "  " << std::left << std::setw(12) << domain << std::fixed << std::setprecision(0);
    }
    Line(const Line &) = delete;
    Line &operator=(const Line &) = delete;
    ~Line() {
        if (!empty_)
            std::cout << text_.str() << '\n';
    }

    template <class... Parts>
    Line &add(const Parts &...parts) {
        ((text_ << (std::exchange(empty_, false) ? " " : ", ")) << ... << parts);
        return *this;
    }

    template <class Properties>
    Line &addPlace(const Properties &properties) {
        if (properties.onSubdevice != 0)
            text_ << " tile " << properties.subdeviceId << ':';
        return *this;
    }

    bool got(ze_result_t result, const char *what) {
        if (result == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)
            add(what, " not permitted");
        else if (result == ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE)
            add(what, " unknown while suspended");
        else if (result == ZE_RESULT_ERROR_NOT_AVAILABLE)
            add(what, " not available");
        else if (result != ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
            check(result, what);
        return result == ZE_RESULT_SUCCESS;
    }

    /// Count, then fill.
    template <class Item, class Owner>
    std::vector<Item> list(ze_result_t (*query)(Owner, uint32_t *, Item *), Owner owner, const char *what) {
        uint32_t count = 0;
        std::vector<Item> items(got(query(owner, &count, nullptr), what) ? count + 16
                                                                         : 0); // Room for newcomers.
        count = static_cast<uint32_t>(items.size());
        items.resize(count != 0 && got(query(owner, &count, items.data()), what) ? count : 0);
        return items;
    }

private:
    std::ostringstream text_;
    bool empty_ = true;
};

/// The name of an enumerator that counts from 0.
inline const char *nameOf(uint32_t value, std::initializer_list<const char *> names) {
    return value < names.size() ? names.begin()[value] : "other";
}

inline const char *nameOf(zes_engine_group_t group) {
    return nameOf(group,
                  {"all", "all compute", "all media", "all copy", "compute", "render", "decode", "encode",
                   "copy", "enhance", "3D", "all 3D and compute", "all render", "all 3D", "codec"});
}

inline std::string engineNames(zes_engine_type_flags_t flags) {
    std::string names;
    for (uint32_t bit = 0; flags >> bit != 0; ++bit)
        if ((flags >> bit & 1) != 0)
            names.append(names.empty() ? "" : " ")
                .append(nameOf(bit, {"other", "compute", "3D", "media", "copy", "render"}));
    return names.empty() ? "no engine" : names;
}

/// Calls `describe(line, handle, properties)` for each handle of a domain.
template <class Handle, class Properties, class Describe>
void printEach(const char *domain, zes_device_handle_t device,
               ze_result_t (*enumerator)(zes_device_handle_t, uint32_t *, Handle *),
               ze_result_t (*getProperties)(Handle, Properties *), Describe describe) {
    for (Handle handle : Line(domain).list(enumerator, device, "listing")) {
        Line line(domain);
        if (Properties properties{}; line.got(getProperties(handle, &properties), "properties"))
            describe(line.addPlace(properties), handle, properties);
    }
}

inline void printPci(zes_device_handle_t device) {
    Line line("PCI");
    zes_pci_properties_t pci{};
    if (!line.got(zesDevicePciGetProperties(device, &pci), "properties"))
        return;
    std::array<char, 32> address{};
    std::snprintf(address.data(), address.size(), "%04x:%02x:%02x.%x", pci.address.domain, pci.address.bus,
                  pci.address.device, pci.address.function);
    line.add(address.data());
    if (zes_pci_state_t state{};
        line.got(zesDevicePciGetState(device, &state), "link") && state.speed.gen > 0)
        line.add("generation ", state.speed.gen, " x", state.speed.width);
    for (const auto &bar : line.list(zesDevicePciGetBars, device, "BARs"))
        line.add("BAR ", bar.index, " of ", bar.size >> 20, " MiB");
    if (zes_pci_stats_t traffic{}; line.got(zesDevicePciGetStats(device, &traffic), "traffic"))
        line.add(traffic.rxCounter >> 20, " MiB in").add(traffic.txCounter >> 20, " MiB out");
}

/// What changes from one moment to the next, but for the counters.
inline void printLevels(zes_device_handle_t device) {
    printEach("memory", device, zesDeviceEnumMemoryModules, zesMemoryGetProperties,
              [](Line &line, auto *module, const auto &) {
                  if (zes_mem_state_t state{}; line.got(zesMemoryGetState(module, &state), "state")) {
                      require(state.size != 0 && state.free <= state.size,
                              "free memory to be a part of all memory");
                      line.add(state.free >> 20, " of ", state.size >> 20, " MiB free");
                  }
                  if (zes_mem_bandwidth_t traffic{};
                      line.got(zesMemoryGetBandwidth(module, &traffic), "traffic"))
                      line.add(traffic.readCounter >> 20, " MiB read")
                          .add(traffic.writeCounter >> 20, " MiB written");
              });
    printEach("frequency", device, zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties,
              [](Line &line, auto *domain, const auto &hardware) {
                  line.add(nameOf(hardware.type, {"GPU", "memory", "media"}));
                  if (hardware.max > 0)
                      line.add(hardware.min, " to ", hardware.max, " MHz");
                  if (zes_freq_range_t range{};
                      line.got(zesFrequencyGetRange(domain, &range), "range") && range.max > 0)
                      line.add("allowed ", range.min, " to ", range.max);
                  if (zes_freq_state_t state{};
                      line.got(zesFrequencyGetState(domain, &state), "state") && state.actual >= 0)
                      line.add("now ", state.actual, state.throttleReasons != 0 ? " (throttled)" : "");
              });
    printEach("temperature", device, zesDeviceEnumTemperatureSensors, zesTemperatureGetProperties,
              [](Line &line, auto *sensor, const auto &properties) {
                  const char *name =
                      nameOf(properties.type, {"hottest", "GPU", "memory", "coolest", "coolest GPU",
                                               "coolest memory", "board", "coolest board", "regulator"});
                  if (double celsius = 0; line.got(zesTemperatureGetState(sensor, &celsius), name))
                      line.add(name, " ", celsius, " C");
              });
    printEach("fan", device, zesDeviceEnumFans, zesFanGetProperties, [](Line &line, auto *fan, const auto &) {
        if (int32_t rpm = 0; line.got(zesFanGetState(fan, ZES_FAN_SPEED_UNITS_RPM, &rpm), "speed"))
            line.add(rpm, " RPM");
    });
}

inline void printSettings(zes_device_handle_t device) {
    printEach("power limit", device, zesDeviceEnumPowerDomains, zesPowerGetProperties,
              [](Line &line, auto *domain, const auto &) {
                  for (const auto &limit : line.list(zesPowerGetLimitsExt, domain, "limits"))
                      line.add(nameOf(limit.level, {"some", "sustained", "burst", "peak"}), " ",
                               limit.limit / 1000, limit.limitUnit == ZES_LIMIT_UNIT_CURRENT ? " A" : " W",
                               limit.source == ZES_POWER_SOURCE_BATTERY ? " on battery" : "",
                               limit.enabled != 0 ? "" : " (off)");
              });
    printEach("scheduler", device, zesDeviceEnumSchedulers, zesSchedulerGetProperties,
              [](Line &line, auto *scheduler, const auto &properties) {
                  line.add(engineNames(properties.engines));
                  if (zes_sched_mode_t mode{}; line.got(zesSchedulerGetCurrentMode(scheduler, &mode), "mode"))
                      line.add(nameOf(mode, {"timeout", "timeslice", "exclusive"}), " mode");
                  if (zes_sched_timeslice_properties_t slice{};
                      line.got(zesSchedulerGetTimesliceModeProperties(scheduler, 0, &slice), "timeslice"))
                      line.add("slices of ", slice.interval, " us");
              });
    printEach("standby", device, zesDeviceEnumStandbyDomains, zesStandbyGetProperties,
              [](Line &line, auto *domain, const auto &) {
                  if (zes_standby_promo_mode_t mode{}; line.got(zesStandbyGetMode(domain, &mode), "mode"))
                      line.add(nameOf(mode, {"when idle", "never"}));
              });
    printEach("performance", device, zesDeviceEnumPerformanceFactorDomains, zesPerformanceFactorGetProperties,
              [](Line &line, auto *domain, const auto &properties) {
                  if (double factor = 0; line.got(zesPerformanceFactorGetConfig(domain, &factor), "factor"))
                      line.add(engineNames(properties.engines), " factor ", factor);
              });
    printEach("firmware", device, zesDeviceEnumFirmwares, zesFirmwareGetProperties,
              [](Line &line, auto *, const auto &properties) {
                  line.add(properties.name, " ", properties.version);
              });
}

inline void printHealth(zes_device_handle_t device) {
    {
        Line line("health");
        if (zes_device_state_t state{}; line.got(zesDeviceGetState(device, &state), "state"))
            line.add(state.reset != 0 ? "needs a reset" : "working");
        if (zes_device_ecc_properties_t ecc{}; line.got(zesDeviceGetEccState(device, &ecc), "ECC"))
            line.add("ECC ", nameOf(ecc.currentState, {"absent", "on", "off"}));
    }
    printEach("errors", device, zesDeviceEnumRasErrorSets, zesRasGetProperties,
              [](Line &line, auto *set, const auto &properties) {
                  if (zes_ras_state_t state{}; line.got(zesRasGetState(set, 0, &state), "counts"))
                      line.add(
                          std::accumulate(std::begin(state.category), std::end(state.category), uint64_t{0}),
                          " ", nameOf(properties.type, {"correctable", "uncorrectable"}));
              });
    printEach("fabric port", device, zesDeviceEnumFabricPorts, zesFabricPortGetProperties,
              [](Line &line, auto *, const auto &properties) { line.add(properties.model); });
}

inline void printUsers(zes_device_handle_t device) {
    for (const auto &process : Line("process").list(zesDeviceProcessesGetState, device, "listing"))
        Line("process")
            .add(process.processId)
            .add(process.memSize >> 20, " MiB")
            .add(engineNames(process.engines));
    const auto listFunctions = findInLoader<decltype(zesDeviceEnumEnabledVFExp)>("zesDeviceEnumEnabledVFExp");
    if (listFunctions == nullptr)
        return;
    for (auto *function : Line("SR-IOV").list(listFunctions, device, "listing"))
        if (zes_vf_exp2_capabilities_t share{};
            Line("SR-IOV").got(zesVFManagementGetVFCapabilitiesExp2(function, &share), "function"))
            Line("SR-IOV").add("function ", share.vfID).add(share.vfDeviceMemSize >> 20, " MiB");
}

} // namespace zello
