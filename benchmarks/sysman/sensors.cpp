#include "sensors.h"

#include "components.h"

#include <algorithm>

namespace probe {
namespace {

Sample sampleOf(ze_result_t result, const auto &value) {
    if constexpr (requires { value.energy; })
        return {result, value.energy, value.timestamp};
    else if constexpr (requires { value.activeTime; })
        return {result, value.activeTime, value.timestamp};
    else if constexpr (requires { value.readCounter; })
        return {result, value.readCounter + value.writeCounter, value.timestamp};
    else if constexpr (requires { value.rxCounter; })
        return {result, value.rxCounter + value.txCounter, value.timestamp};
    else
        return {result};
}

} // namespace

std::vector<Sensor> findSensors(std::span<const std::string> names) {
    std::vector<Sensor> sensors;
    const auto add = [&](const Key &key, auto blank, auto getter, auto... inputs) {
        const auto read = [=] {
            auto value = blank;
            const ze_result_t result = getter(inputs..., &value);
            return sampleOf(result, value);
        };
        if ((names.empty() || std::ranges::count(names, key.text) != 0) && read().result == ZE_RESULT_SUCCESS)
            sensors.push_back({key, read});
    };
    for (const auto &[gpu, device] : findGpus()) {
        add(gpu / "pci/state", zes_pci_state_t{ZES_STRUCTURE_TYPE_PCI_STATE}, zesDevicePciGetState, device);
        add(gpu / "pci/stats", zes_pci_stats_t{}, zesDevicePciGetStats, device);
        for (const auto &[key, engine] : engines.find(gpu, device))
            add(key / "activity", zes_engine_stats_t{}, zesEngineGetActivity, engine);
        for (const auto &[key, errors] : errorSets.find(gpu, device))
            add(key / "state", zes_ras_state_t{ZES_STRUCTURE_TYPE_RAS_STATE}, zesRasGetState, errors, false);
        for (const auto &[key, port] : fabricPorts.find(gpu, device))
            add(key / "throughput", zes_fabric_port_throughput_t{}, zesFabricPortGetThroughput, port);
        for (const auto &[key, fan] : fans.find(gpu, device))
            add(key / "rpm", int32_t{}, zesFanGetState, fan, ZES_FAN_SPEED_UNITS_RPM);
        for (const auto &[key, frequency] : frequencies.find(gpu, device))
            add(key / "state", zes_freq_state_t{ZES_STRUCTURE_TYPE_FREQ_STATE}, zesFrequencyGetState,
                frequency);
        for (const auto &[key, memory] : memories.find(gpu, device)) {
            add(key / "state", zes_mem_state_t{ZES_STRUCTURE_TYPE_MEM_STATE}, zesMemoryGetState, memory);
            add(key / "bandwidth", zes_mem_bandwidth_t{}, zesMemoryGetBandwidth, memory);
        }
        for (const auto &[key, power] : powers.find(gpu, device))
            add(key / "energy", zes_power_energy_counter_t{}, zesPowerGetEnergyCounter, power);
        for (const auto &[key, sensor] : temperatures.find(gpu, device))
            add(key / "state", 0.0, zesTemperatureGetState, sensor);
    }
    return sensors;
}

std::vector<Sensor> findProcessLists() {
    std::vector<Sensor> lists;
    for (const auto &gpu : findGpus())
        lists.push_back({gpu.first / "processes", [device = gpu.second] {
                             return Sample{tryEnumerate(zesDeviceProcessesGetState, device,
                                                        {ZES_STRUCTURE_TYPE_PROCESS_STATE})
                                               .first};
                         }});
    std::erase_if(lists, [](const Sensor &list) { return list.read().result != ZE_RESULT_SUCCESS; });
    return lists;
}

} // namespace probe
