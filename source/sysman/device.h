#pragma once

#include "base/structures.h"
#include "core/device.h"

#include <level_zero/zes_api.h>

namespace nadir::sysman {

/// The handle of one sensor. It lives as long as the process.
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

/// Sysman's view of a whole device. It lives as long as the process, and any thread may use it.
class Device : public Object<Device, zes_device_handle_t> {
public:
    static constexpr const char *noun = "a device";

    explicit Device(core::Device &device) : core_(device) {}

    /// Also takes the handle of a core device, at any depth, to mean its root's Sysman device.
    static Device *find(const void *handle);

    core::Device &core() const { return core_; }

    backend::Monitor &monitor() {
        return monitor_.get([&] { return core_.adapter().openMonitor(); });
    }

    /// Counts or lists the handles of the domain `Kind`, whose sensors `search` finds on first use.
    template <class Kind, class Handle, class Sensor>
    void enumerateDomain(uint32_t &count, Handle *handles,
                         backend::Sensors<Sensor> (backend::Monitor::*search)()) {
        const auto &resources = std::get<Lazy<List<Kind>>>(domains_).get([&] {
            auto found = std::make_unique<List<Kind>>();
            for (auto &sensor : (monitor().*search)())
                found->push_back(std::make_unique<Kind>(std::move(sensor)));
            return found;
        });
        enumerateHandles(count, handles, resources);
    }

private:
    template <class Kind>
    using List = std::vector<std::unique_ptr<Kind>>;
    template <class... Kinds>
    using Domains = std::tuple<Lazy<List<Kinds>>...>;

    core::Device &core_;
    Lazy<backend::Monitor> monitor_;
    Domains<Memory, Engine, Frequency, Temperature, Power> domains_;
};

} // namespace nadir::sysman
