// Sysman's view of a device. A back end offers what it truly has, on the terms of sensors.h.
#pragma once

#include "backend/sensors.h"

#include <functional>
#include <string>

namespace nadir::backend {

/// Empty where unknown.
struct Nameplate {
    std::string vendor;
    std::string brand;
    std::string model;
    std::string serialNumber;
    std::string boardNumber;
};

class PciLink : public Sensor<zes_pci_properties_t> {
public:
    virtual zes_pci_state_t state() = 0;
    virtual std::vector<zes_pci_bar_properties_1_2_t> bars() = 0;
    /// Whether the firmware has chosen a slower generation than the card has.
    virtual bool isDowngraded() = 0;
    virtual zes_pci_stats_t statistics() = 0;
};

/// Finds a device's sensors. Each domain is asked for when the application first wants it.
class Monitor {
public:
    virtual ~Monitor() = default;

    virtual Nameplate nameplate() = 0;
    virtual bool isWedged() { return false; }
    virtual zes_device_ecc_state_t ecc() { failLacking("way to learn its ECC state"); }
    /// What it will be after the next reset. Empty where it cannot be changed.
    virtual std::optional<zes_device_ecc_state_t> pendingEcc() { return std::nullopt; }
    virtual void setEcc(bool /*enabled*/) { failLacking("way to change its ECC state"); }
    /// Each process once.
    virtual std::vector<zes_process_state_t> processes() { failLacking("list of processes"); }
    /// With no `type`, in whichever way the system prefers. `force` kills the processes that use the device.
    virtual void reset(std::optional<zes_reset_type_t> /*type*/, bool /*force*/) { failLacking("reset"); }

    /// Gets the events that have just happened, on any thread. It must not throw.
    using Listener = std::function<void(zes_event_type_flags_t)>;
    /// Called until it first succeeds. The listener lives as long as the process.
    virtual void watch(const Listener &) { failLacking("events"); }

    virtual std::unique_ptr<PciLink> findPciLink() { failLacking("PCI link"); }
    virtual Sensors<MemorySensor> findMemory() { return {}; }
    virtual Sensors<EngineSensor> findEngines() { return {}; }
    virtual Sensors<FrequencySensor> findFrequencies() { return {}; }
    virtual Sensors<TemperatureSensor> findTemperatures() { return {}; }
    virtual Sensors<PowerSensor> findPower() { return {}; }
    virtual Sensors<FanSensor> findFans() { return {}; }
    virtual Sensors<Scheduler> findSchedulers() { return {}; }
    virtual Sensors<StandbyControl> findStandby() { return {}; }
    virtual Sensors<PerformanceControl> findPerformance() { return {}; }
    virtual Sensors<ErrorCounters> findErrorCounters() { return {}; }
    virtual Sensors<Firmware> findFirmware() { return {}; }
    virtual Sensors<VirtualFunction> findVirtualFunctions() { return {}; }
};

} // namespace nadir::backend
