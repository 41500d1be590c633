// Finds the Intel GPUs and their Sysman components, and names them alike under every driver.
#pragma once

#include "report.h"

#include <nadir/nadir.h>

#include <map>

namespace probe {

inline constexpr uint32_t intelVendorId = 0x8086;

template <class Handle>
using Named = std::vector<std::pair<Key, Handle>>;

/// Nadir's host device poses as one.
inline bool isIntelGpu(const ze_device_properties_t &properties) {
    return properties.vendorId == intelVendorId && properties.deviceId != NADIR_HOST_DEVICE_ID;
}

/// After zesInit.
inline Named<zes_device_handle_t> findGpus() {
    uint32_t count = 0;
    CHECK(zesDriverGet(&count, nullptr));
    std::vector<zes_driver_handle_t> drivers(count);
    CHECK(zesDriverGet(&count, drivers.data()));
    Named<zes_device_handle_t> gpus;
    for (const zes_driver_handle_t driver : drivers) {
        for (const zes_device_handle_t device : zello::enumerate(zesDeviceGet, driver)) {
            zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
            CHECK(zesDeviceGetProperties(device, &properties));
            if (isIntelGpu(properties.core))
                gpus.emplace_back(Key{"gpu" + std::to_string(gpus.size())}, device);
        }
    }
    zello::require(!gpus.empty(), "an Intel GPU");
    return gpus;
}

/// One kind of component. Drivers list theirs in different orders, so each is named by its properties.
template <class Handle, class Properties>
struct Domain {
    const char *name;
    ze_result_t (*list)(zes_device_handle_t, uint32_t *, Handle *);
    ze_result_t (*describe)(Handle, Properties *);
    zes_structure_type_t propertiesType;

    Named<Handle> find(const Key &gpu, zes_device_handle_t device) const {
        Named<Handle> found;
        std::map<std::string, int> seen;
        for (const Handle handle : tryEnumerate(list, device).second) {
            std::string text = label(handle);
            if (const int before = seen[text]++; before != 0 || text.empty())
                text += "#" + std::to_string(before);
            found.emplace_back((gpu / name)[text], handle);
        }
        return found;
    }

private:
    std::string label(Handle handle) const {
        Properties properties{.stype = propertiesType};
        zes_power_ext_properties_t power{.stype = ZES_STRUCTURE_TYPE_POWER_EXT_PROPERTIES};
        constexpr bool isPower = std::is_same_v<Handle, zes_pwr_handle_t>;
        if constexpr (isPower)
            properties.pNext = &power;
        if (describe(handle, &properties) != ZE_RESULT_SUCCESS)
            return "";
        std::string text;
        if constexpr (isPower)
            text = nameOf(power.domain);
        else if constexpr (requires { properties.location; })
            text = nameOf(properties.location);
        else if constexpr (requires { properties.type; })
            text = nameOf(properties.type);
        else if constexpr (requires { properties.engines; })
            text = "engines:" + std::to_string(properties.engines);
        else if constexpr (requires { properties.name; })
            text = properties.name;
        if constexpr (requires { properties.onSubdevice; })
            if (properties.onSubdevice)
                text += "@tile" + std::to_string(properties.subdeviceId);
        return text;
    }
};

template <class Handle, class Properties>
Domain(const char *, ze_result_t (*)(zes_device_handle_t, uint32_t *, Handle *),
       ze_result_t (*)(Handle, Properties *), zes_structure_type_t) -> Domain<Handle, Properties>;

inline const Domain diagnostics{"diagnostics", zesDeviceEnumDiagnosticTestSuites, zesDiagnosticsGetProperties,
                                ZES_STRUCTURE_TYPE_DIAG_PROPERTIES};
inline const Domain engines{"engine", zesDeviceEnumEngineGroups, zesEngineGetProperties,
                            ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
inline const Domain errorSets{"ras", zesDeviceEnumRasErrorSets, zesRasGetProperties,
                              ZES_STRUCTURE_TYPE_RAS_PROPERTIES};
inline const Domain fabricPorts{"fabric", zesDeviceEnumFabricPorts, zesFabricPortGetProperties,
                                ZES_STRUCTURE_TYPE_FABRIC_PORT_PROPERTIES};
inline const Domain fans{"fan", zesDeviceEnumFans, zesFanGetProperties, ZES_STRUCTURE_TYPE_FAN_PROPERTIES};
inline const Domain firmwares{"firmware", zesDeviceEnumFirmwares, zesFirmwareGetProperties,
                              ZES_STRUCTURE_TYPE_FIRMWARE_PROPERTIES};
inline const Domain frequencies{"frequency", zesDeviceEnumFrequencyDomains, zesFrequencyGetProperties,
                                ZES_STRUCTURE_TYPE_FREQ_PROPERTIES};
inline const Domain leds{"led", zesDeviceEnumLeds, zesLedGetProperties, ZES_STRUCTURE_TYPE_LED_PROPERTIES};
inline const Domain memories{"memory", zesDeviceEnumMemoryModules, zesMemoryGetProperties,
                             ZES_STRUCTURE_TYPE_MEM_PROPERTIES};
inline const Domain overclocks{"overclock", zesDeviceEnumOverclockDomains, zesOverclockGetDomainProperties,
                               ZES_STRUCTURE_TYPE_OVERCLOCK_PROPERTIES};
inline const Domain performanceFactors{"performance", zesDeviceEnumPerformanceFactorDomains,
                                       zesPerformanceFactorGetProperties, ZES_STRUCTURE_TYPE_PERF_PROPERTIES};
inline const Domain powers{"power", zesDeviceEnumPowerDomains, zesPowerGetProperties,
                           ZES_STRUCTURE_TYPE_POWER_PROPERTIES};
inline const Domain powerSupplies{"psu", zesDeviceEnumPsus, zesPsuGetProperties,
                                  ZES_STRUCTURE_TYPE_PSU_PROPERTIES};
inline const Domain schedulers{"scheduler", zesDeviceEnumSchedulers, zesSchedulerGetProperties,
                               ZES_STRUCTURE_TYPE_SCHED_PROPERTIES};
inline const Domain standbys{"standby", zesDeviceEnumStandbyDomains, zesStandbyGetProperties,
                             ZES_STRUCTURE_TYPE_STANDBY_PROPERTIES};
inline const Domain temperatures{"temperature", zesDeviceEnumTemperatureSensors, zesTemperatureGetProperties,
                                 ZES_STRUCTURE_TYPE_TEMP_PROPERTIES};
inline const Domain virtualFunctions{"vf", zesDeviceEnumEnabledVFExp, zesVFManagementGetVFCapabilitiesExp2,
                                     ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};

} // namespace probe
