// The handles of sensors. They live as long as the process.
#pragma once

#include "backend/sensors.h"
#include "base/handle.h"

namespace nadir::sysman {

template <class Self, class Handle, class Sensor>
class Resource : public Object<Resource<Self, Handle, Sensor>, Handle> {
public:
    explicit Resource(std::unique_ptr<Sensor> sensor) : sensor_(std::move(sensor)) {}

    static Self *find(const void *handle) {
        return static_cast<Self *>(Object<Resource, Handle>::find(handle));
    }

    Sensor &sensor() const { return *sensor_; }

private:
    std::unique_ptr<Sensor> sensor_;
};

class Memory : public Resource<Memory, zes_mem_handle_t, backend::MemorySensor> {
public:
    static constexpr const char *noun = "a memory module";
    using Resource::Resource;
};

class Engine : public Resource<Engine, zes_engine_handle_t, backend::EngineSensor> {
public:
    static constexpr const char *noun = "an engine group";
    using Resource::Resource;
};

class Frequency : public Resource<Frequency, zes_freq_handle_t, backend::FrequencySensor> {
public:
    static constexpr const char *noun = "a frequency domain";
    using Resource::Resource;
};

class Temperature : public Resource<Temperature, zes_temp_handle_t, backend::TemperatureSensor> {
public:
    static constexpr const char *noun = "a temperature sensor";
    using Resource::Resource;
};

class Power : public Resource<Power, zes_pwr_handle_t, backend::PowerSensor> {
public:
    static constexpr const char *noun = "a power domain";
    using Resource::Resource;
};

class Fan : public Resource<Fan, zes_fan_handle_t, backend::FanSensor> {
public:
    static constexpr const char *noun = "a fan";
    using Resource::Resource;
};

class Scheduler : public Resource<Scheduler, zes_sched_handle_t, backend::Scheduler> {
public:
    static constexpr const char *noun = "a scheduler";
    using Resource::Resource;
};

class Standby : public Resource<Standby, zes_standby_handle_t, backend::StandbyControl> {
public:
    static constexpr const char *noun = "a standby domain";
    using Resource::Resource;
};

class Performance : public Resource<Performance, zes_perf_handle_t, backend::PerformanceControl> {
public:
    static constexpr const char *noun = "a performance factor";
    using Resource::Resource;
};

class ErrorSet : public Resource<ErrorSet, zes_ras_handle_t, backend::ErrorCounters> {
public:
    static constexpr const char *noun = "a RAS error set";
    using Resource::Resource;
};

class Firmware : public Resource<Firmware, zes_firmware_handle_t, backend::Firmware> {
public:
    static constexpr const char *noun = "a firmware";
    using Resource::Resource;
};

class VirtualFunction : public Resource<VirtualFunction, zes_vf_handle_t, backend::VirtualFunction> {
public:
    static constexpr const char *noun = "a virtual function";
    using Resource::Resource;
};

} // namespace nadir::sysman
