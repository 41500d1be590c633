// Sysman's view of a device. A back end offers the sensors that it truly has.
//
// Any thread may call anything. Properties never change. A reading that cannot be had is an Error, never a
// zero; it fails that call alone. Units are the specification's, and `stype` and `pNext` are left empty.
#pragma once

#include <level_zero/zes_api.h>

#include <memory>
#include <string>
#include <vector>

namespace nadir::backend {

class MemorySensor {
public:
    virtual ~MemorySensor() = default;
    virtual zes_mem_properties_t properties() const = 0;
    virtual zes_mem_state_t state() = 0;
};

class EngineSensor {
public:
    virtual ~EngineSensor() = default;
    virtual zes_engine_properties_t properties() const = 0;
    /// In microseconds. Neither counter ever falls.
    virtual zes_engine_stats_t activity() = 0;
};

class FrequencySensor {
public:
    virtual ~FrequencySensor() = default;
    virtual zes_freq_properties_t properties() const = 0;
    virtual zes_freq_state_t state() = 0;
    virtual zes_freq_range_t range() = 0;
};

class TemperatureSensor {
public:
    virtual ~TemperatureSensor() = default;
    virtual zes_temp_properties_t properties() const = 0;
    virtual double celsius() = 0;
};

class PowerSensor {
public:
    virtual ~PowerSensor() = default;
    virtual zes_power_properties_t properties() const = 0;
    virtual zes_power_domain_t domain() const = 0;
    /// In microjoules and microseconds. It never falls, even where the hardware's counter wraps.
    virtual zes_power_energy_counter_t energy() = 0;
};

template <class Sensor>
using Sensors = std::vector<std::unique_ptr<Sensor>>;

/// Empty where unknown.
struct Nameplate {
    std::string vendor;
    std::string brand;
    std::string model;
    std::string serialNumber;
    std::string boardNumber;
};

/// Finds a device's sensors. Each domain is asked for when the application first wants it.
class Monitor {
public:
    virtual ~Monitor() = default;

    virtual Nameplate nameplate() = 0;
    virtual Sensors<MemorySensor> findMemory() { return {}; }
    virtual Sensors<EngineSensor> findEngines() { return {}; }
    virtual Sensors<FrequencySensor> findFrequencies() { return {}; }
    virtual Sensors<TemperatureSensor> findTemperatures() { return {}; }
    virtual Sensors<PowerSensor> findPower() { return {}; }
};

} // namespace nadir::backend
