#include "components.h"

#include <unistd.h>

/// A function that is newer than the loader which this program links with.
#define NEWER(function) findNewer<decltype(function)>(#function)

namespace probe {
namespace {

template <class Function>
Function *findNewer(const char *name) {
    auto *function = zello::findInLoader<Function>(name);
    return function != nullptr ? function : [](auto...) { return ZE_RESULT_ERROR_UNSUPPORTED_VERSION; };
}

/// Shows a structure that `getter` fills when it hangs on `base`.
template <class Extension, class Base, class Handle>
void getExtension(const Key &key, Extension extension, Base base, ze_result_t (*getter)(Handle, Base *),
                  Handle handle) {
    base.pNext = &extension;
    if (succeeded(key, getter(handle, &base)))
        show(key, extension);
}

void showComponent(const Key &key, zes_diag_handle_t suite) {
    getList(key / "tests", {}, zesDiagnosticsGetTests, suite);
}

void showComponent(const Key &key, zes_engine_handle_t engine) {
    getExtension(key / "extension", zes_engine_ext_properties_t{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES},
                 {engines.propertiesType}, zesEngineGetProperties, engine);
    get(key / "activity", zes_engine_stats_t{}, zesEngineGetActivity, engine);
    getList(key / "activityExt", {}, zesEngineGetActivityExt, engine);
}

void showComponent(const Key &key, zes_ras_handle_t errors) {
    get(key / "config", zes_ras_config_t{ZES_STRUCTURE_TYPE_RAS_CONFIG}, zesRasGetConfig, errors);
    get(key / "state", zes_ras_state_t{ZES_STRUCTURE_TYPE_RAS_STATE}, zesRasGetState, errors, false);
    getList(key / "stateExp", {}, zesRasGetStateExp, errors);
    const auto [result, categories] = tryEnumerate(NEWER(zesRasGetSupportedCategoriesExp), errors);
    show(key / "categories", result);
    for (const zes_ras_error_category_exp_t category : categories) {
        const Key one = (key / "categories/item")[nameOf(category)];
        get(one / "state", zes_ras_state_exp2_t{ZES_STRUCTURE_TYPE_RAS_STATE_EXP2}, NEWER(zesRasGetStateExp2),
            errors, 1, &category);
        get(one / "config",
            zes_ras_config_exp_t{.stype = ZES_STRUCTURE_TYPE_RAS_CONFIG_EXP, .category = category},
            NEWER(zesRasGetConfigExp), errors, 1);
    }
}

void showComponent(const Key &key, zes_fabric_port_handle_t port) {
    get(key / "link", zes_fabric_link_type_t{}, zesFabricPortGetLinkType, port);
    get(key / "config", zes_fabric_port_config_t{ZES_STRUCTURE_TYPE_FABRIC_PORT_CONFIG},
        zesFabricPortGetConfig, port);
    get(key / "state", zes_fabric_port_state_t{ZES_STRUCTURE_TYPE_FABRIC_PORT_STATE}, zesFabricPortGetState,
        port);
    get(key / "throughput", zes_fabric_port_throughput_t{}, zesFabricPortGetThroughput, port);
    get(key / "errors", zes_fabric_port_error_counters_t{ZES_STRUCTURE_TYPE_FABRIC_PORT_ERROR_COUNTERS},
        zesFabricPortGetFabricErrorCounters, port);
}

void showComponent(const Key &key, zes_fan_handle_t fan) {
    get(key / "config", zes_fan_config_t{ZES_STRUCTURE_TYPE_FAN_CONFIG}, zesFanGetConfig, fan);
    get(key / "rpm", int32_t{}, zesFanGetState, fan, ZES_FAN_SPEED_UNITS_RPM);
    get(key / "percent", int32_t{}, zesFanGetState, fan, ZES_FAN_SPEED_UNITS_PERCENT);
}

void showComponent(const Key &key, zes_firmware_handle_t firmware) {
    get(key / "flashProgress", uint32_t{}, zesFirmwareGetFlashProgress, firmware);
    size_t logSize = 0;
    show(key / "logs", zesFirmwareGetConsoleLogs(firmware, &logSize, nullptr));
    char version[ZES_STRING_PROPERTY_SIZE]{};
    if (succeeded(key / "security", zesFirmwareGetSecurityVersionExp(firmware, version)))
        show(key / "security/version", version);
}

void showComponent(const Key &key, zes_freq_handle_t frequency) {
    if (const auto [result, clocks] = tryEnumerate(zesFrequencyGetAvailableClocks, frequency);
        succeeded(key / "clocks", result)) {
        std::ostringstream text;
        for (const double clock : clocks)
            text << clock << ' ';
        show(key / "clocks/values", text.str());
    }
    get(key / "range", zes_freq_range_t{}, zesFrequencyGetRange, frequency);
    get(key / "state", zes_freq_state_t{ZES_STRUCTURE_TYPE_FREQ_STATE}, zesFrequencyGetState, frequency);
    get(key / "throttleTime", zes_freq_throttle_time_t{}, zesFrequencyGetThrottleTime, frequency);
    get(key / "ocCapabilities", zes_oc_capabilities_t{ZES_STRUCTURE_TYPE_OC_CAPABILITIES},
        zesFrequencyOcGetCapabilities, frequency);
    get(key / "ocFrequency", 0.0, zesFrequencyOcGetFrequencyTarget, frequency);
    double voltage = 0;
    get(key / "ocVoltageOffset", 0.0, zesFrequencyOcGetVoltageTarget, frequency, &voltage);
    get(key / "ocMode", zes_oc_mode_t{}, zesFrequencyOcGetMode, frequency);
    get(key / "ocIccMax", 0.0, zesFrequencyOcGetIccMax, frequency);
    get(key / "ocTjMax", 0.0, zesFrequencyOcGetTjMax, frequency);
}

void showComponent(const Key &key, zes_led_handle_t led) {
    get(key / "state", zes_led_state_t{ZES_STRUCTURE_TYPE_LED_STATE}, zesLedGetState, led);
}

void showComponent(const Key &key, zes_mem_handle_t memory) {
    get(key / "state", zes_mem_state_t{ZES_STRUCTURE_TYPE_MEM_STATE}, zesMemoryGetState, memory);
    get(key / "bandwidth", zes_mem_bandwidth_t{}, zesMemoryGetBandwidth, memory);
}

void showComponent(const Key &key, zes_overclock_handle_t domain) {
    get(key / "curve", zes_vf_property_t{}, zesOverclockGetDomainVFProperties, domain);
}

void showComponent(const Key &key, zes_perf_handle_t factor) {
    get(key / "factor", 0.0, zesPerformanceFactorGetConfig, factor);
}

void showComponent(const Key &key, zes_pwr_handle_t power) {
    zes_power_limit_ext_desc_t byDefault{.stype = ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC};
    getExtension(key / "extension",
                 zes_power_ext_properties_t{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES,
                                            .defaultLimit = &byDefault},
                 {powers.propertiesType}, zesPowerGetProperties, power);
    show(key / "extension/defaultLimit", byDefault);
    get(key / "energy", zes_power_energy_counter_t{}, zesPowerGetEnergyCounter, power);
    get(key / "threshold", zes_energy_threshold_t{}, zesPowerGetEnergyThreshold, power);
    zes_power_sustained_limit_t sustained{};
    zes_power_burst_limit_t burst{};
    zes_power_peak_limit_t peak{};
    if (succeeded(key / "limits", zesPowerGetLimits(power, &sustained, &burst, &peak))) {
        show(key / "limits/sustained", sustained);
        show(key / "limits/burst", burst);
        show(key / "limits/peak", peak);
    }
    const auto [result, limits] =
        tryEnumerate(zesPowerGetLimitsExt, power, {ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC});
    show(key / "limitsExt", result);
    for (const zes_power_limit_ext_desc_t &limit : limits)
        showItem((key / "limitsExt/item")[nameOf(limit.level)], limit);
    get(key / "limitsExt2", uint32_t{}, NEWER(zesPowerGetLimitsExt2), power);
    uint32_t instant = 0;
    if (get(key / "usage", uint32_t{}, NEWER(zesPowerGetUsage), power, &instant))
        show(key / "usage/instant", instant);
}

void showComponent(const Key &key, zes_psu_handle_t supply) {
    get(key / "state", zes_psu_state_t{ZES_STRUCTURE_TYPE_PSU_STATE}, zesPsuGetState, supply);
}

void showComponent(const Key &key, zes_sched_handle_t scheduler) {
    get(key / "mode", zes_sched_mode_t{}, zesSchedulerGetCurrentMode, scheduler);
    for (const bool defaults : {false, true}) {
        const Key which = key / (defaults ? "default" : "current");
        get(which / "timeout", zes_sched_timeout_properties_t{ZES_STRUCTURE_TYPE_SCHED_TIMEOUT_PROPERTIES},
            zesSchedulerGetTimeoutModeProperties, scheduler, defaults);
        get(which / "timeslice",
            zes_sched_timeslice_properties_t{ZES_STRUCTURE_TYPE_SCHED_TIMESLICE_PROPERTIES},
            zesSchedulerGetTimesliceModeProperties, scheduler, defaults);
    }
}

void showComponent(const Key &key, zes_standby_handle_t standby) {
    get(key / "mode", zes_standby_promo_mode_t{}, zesStandbyGetMode, standby);
}

void showComponent(const Key &key, zes_temp_handle_t sensor) {
    get(key / "config", zes_temp_config_t{ZES_STRUCTURE_TYPE_TEMP_CONFIG}, zesTemperatureGetConfig, sensor);
    get(key / "state", 0.0, zesTemperatureGetState, sensor);
}

void showComponent(const Key &key, zes_vf_handle_t function) {
    getList(key / "memory", {ZES_STRUCTURE_TYPE_VF_UTIL_MEM_EXP2}, zesVFManagementGetVFMemoryUtilizationExp2,
            function);
    const auto [result, shares] = tryEnumerate(zesVFManagementGetVFEngineUtilizationExp2, function,
                                               {ZES_STRUCTURE_TYPE_VF_UTIL_ENGINE_EXP2});
    show(key / "engines", result);
    std::map<zes_engine_group_t, size_t> seen;
    for (const zes_vf_util_engine_exp2_t &share : shares)
        showItem((key / "engines/item")[nameOf(share.vfEngineType)][seen[share.vfEngineType]++], share);
}

template <class Handle, class Properties>
void showDomain(const Key &gpu, zes_device_handle_t device, const Domain<Handle, Properties> &domain) {
    show(gpu / domain.name, tryEnumerate(domain.list, device).first);
    for (const auto &[key, handle] : domain.find(gpu, device)) {
        show(key, std::string("listed"));
        get(key / "properties", Properties{domain.propertiesType}, domain.describe, handle);
        showComponent(key, handle);
    }
}

void showProcesses(const Key &key, zes_device_handle_t device) {
    const auto [result, processes] =
        tryEnumerate(zesDeviceProcessesGetState, device, {ZES_STRUCTURE_TYPE_PROCESS_STATE});
    show(key, result);
    for (zes_process_state_t process : processes) {
        const auto id = static_cast<pid_t>(std::exchange(process.processId, 0));
        const Key one = (key / "item")[id == getpid()    ? "self"
                                       : id == getppid() ? "parent"
                                                         : std::to_string(id)];
        showItem(one, process);
    }
}

void showPci(const Key &key, zes_device_handle_t device) {
    const zes_pci_properties_t properties{ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
    get(key / "properties", properties, zesDevicePciGetProperties, device);
    getExtension(key / "downgrade",
                 zes_pci_link_speed_downgrade_ext_properties_t{
                     ZES_STRUCTURE_TYPE_PCI_LINK_SPEED_DOWNGRADE_EXT_PROPERTIES},
                 properties, zesDevicePciGetProperties, device);
    get(key / "state", zes_pci_state_t{ZES_STRUCTURE_TYPE_PCI_STATE}, zesDevicePciGetState, device);
    get(key / "stats", zes_pci_stats_t{}, zesDevicePciGetStats, device);
    auto [result, bars] = tryEnumerate(zesDevicePciGetBars, device, {ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES});
    std::vector<zes_pci_bar_properties_1_2_t> newer(bars.size(), {ZES_STRUCTURE_TYPE_PCI_BAR_PROPERTIES_1_2});
    for (size_t i = 0; i < bars.size(); ++i)
        bars[i].pNext = &newer[i];
    if (auto count = static_cast<uint32_t>(bars.size()); count != 0)
        result = zesDevicePciGetBars(device, &count, bars.data());
    show(key / "bars", result);
    for (size_t i = 0; i < bars.size(); ++i) {
        const Key bar = (key / "bars/item")[bars[i].index];
        showItem(bar, bars[i]);
        show(bar / "extension", newer[i]);
    }
}

void showDevice(const Key &key, zes_device_handle_t device) {
    const zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                             .core = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES}};
    get(key / "properties", properties, zesDeviceGetProperties, device);
    getExtension(key / "extension", zes_device_ext_properties_t{ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES},
                 properties, zesDeviceGetProperties, device);
    const zes_device_state_t state{ZES_STRUCTURE_TYPE_DEVICE_STATE};
    get(key / "state", state, zesDeviceGetState, device);
    getExtension(key / "stateExt", zes_device_ext_state_t{ZES_STRUCTURE_TYPE_DEVICE_EXT_STATE}, state,
                 zesDeviceGetState, device);
    getList(key / "tiles", {ZES_STRUCTURE_TYPE_SUBDEVICE_EXP_PROPERTIES}, zesDeviceGetSubDevicePropertiesExp,
            device);
    get(key / "ecc/available", ze_bool_t{}, zesDeviceEccAvailable, device);
    get(key / "ecc/configurable", ze_bool_t{}, zesDeviceEccConfigurable, device);
    get(key / "ecc/state", zes_device_ecc_properties_t{ZES_STRUCTURE_TYPE_DEVICE_ECC_PROPERTIES},
        zesDeviceGetEccState, device);
    get(key / "overclockDomains", uint32_t{}, zesDeviceGetOverclockDomains, device);
    zes_pwr_handle_t card = nullptr;
    show(key / "cardPowerDomain", zesDeviceGetCardPowerDomain(device, &card));
    showProcesses(key / "processes", device);
    showPci(key / "pci", device);
    const auto showAll = [&](const auto &...domains) { (showDomain(key, device, domains), ...); };
    showAll(diagnostics, engines, errorSets, fabricPorts, fans, firmwares, frequencies, leds, memories,
            overclocks, performanceFactors, powers, powerSupplies, schedulers, standbys, temperatures,
            virtualFunctions);
}

} // namespace

void showSysmanGetters() {
    CHECK(zesInit(0));
    for (const auto &[key, device] : findGpus())
        showDevice(key, device);
}

} // namespace probe
