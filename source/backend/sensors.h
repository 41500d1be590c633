// The parts of a device that Sysman gives handles to.
//
// Any thread may call anything. Properties never change. A reading that cannot be had is an Error, never a
// zero; it fails that call alone. A setter that fails has changed nothing. Units are the specification's, and
// `stype` and `pNext` are left empty.
#pragma once

#include "base/error.h"

#include <level_zero/zes_api.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace nadir::backend {

/// What every optional reading and setter does by default.
[[noreturn]] inline void failLacking(std::string_view what) {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device offers no {}", what);
}

template <class Properties>
class Sensor {
public:
    virtual ~Sensor() = default;
    virtual Properties properties() const = 0;
};

template <class Kind>
using Sensors = std::vector<std::unique_ptr<Kind>>;

class MemorySensor : public Sensor<zes_mem_properties_t> {
public:
    virtual zes_mem_state_t state() = 0;
    /// Neither counter ever falls.
    virtual zes_mem_bandwidth_t bandwidth() { failLacking("bandwidth counters for this memory"); }
};

class EngineSensor : public Sensor<zes_engine_properties_t> {
public:
    /// In microseconds. Neither counter ever falls.
    virtual zes_engine_stats_t activity() = 0;
    /// How many SR-IOV virtual functions share it now.
    virtual uint32_t virtualFunctions() { return 0; }
    /// The physical function's share, then each virtual one's.
    virtual std::vector<zes_engine_stats_t> activityByFunction() { failLacking("activity by function"); }
};

/// Of one frequency domain.
class Overclock {
public:
    struct Setting {
        zes_oc_mode_t mode;
        double mhz;
        double volts;
        double offsetVolts;
    };
    enum class Limit : uint8_t { Amperes, Celsius };

    virtual ~Overclock() = default;

    virtual zes_oc_capabilities_t capabilities() = 0;
    virtual Setting setting() = 0;
    /// It is within the capabilities. The mode OFF brings the factory's values back.
    virtual void apply(const Setting &setting) = 0;
    virtual double limit(Limit which) = 0;
    /// Empty for the factory's.
    virtual void setLimit(Limit which, std::optional<double> value) = 0;
};

class FrequencySensor : public Sensor<zes_freq_properties_t> {
public:
    virtual zes_freq_state_t state() = 0;
    virtual zes_freq_range_t range() = 0;
    /// The distance between neighbouring clocks, from the least on.
    virtual double stepMhz() const { failLacking("list of this domain's clocks"); }
    /// Each end is within the hardware's range, or empty for its factory value.
    virtual void setRange(std::optional<double> /*min*/, std::optional<double> /*max*/) {
        failLacking("control of this frequency");
    }
    virtual Overclock &overclock() { failLacking("overclocking of this domain"); }
};

class TemperatureSensor : public Sensor<zes_temp_properties_t> {
public:
    virtual double celsius() = 0;
};

class PowerSensor : public Sensor<zes_power_properties_t> {
public:
    virtual zes_power_domain_t domain() const = 0;
    /// In microjoules and microseconds. It never falls, even where the hardware's counter wraps.
    virtual zes_power_energy_counter_t energy() = 0;
    /// At most one of each level and source. That of the mains comes before the battery's.
    virtual std::vector<zes_power_limit_ext_desc_t> limits() { return {}; }
    /// Each is one of limits(), changed only where it is not locked.
    virtual void setLimits(std::span<const zes_power_limit_ext_desc_t>) { failLacking("power limits"); }
    virtual zes_energy_threshold_t threshold() { failLacking("energy threshold"); }
    /// Above 0.
    virtual void setThreshold(double /*joules*/) { failLacking("energy threshold"); }
};

class FanSensor : public Sensor<zes_fan_properties_t> {
public:
    virtual int32_t rpm() = 0;
    virtual zes_fan_config_t config() {
        return {
            .mode = ZES_FAN_SPEED_MODE_DEFAULT, .speedFixed = {.speed = -1}, .speedTable = {.numPoints = -1}};
    }
    /// At most `maxPoints`, in percent, by rising temperature. With none, the firmware has the fan again.
    virtual void setTable(std::span<const zes_fan_temp_speed_t>) { failLacking("control of this fan"); }
};

class Scheduler : public Sensor<zes_sched_properties_t> {
public:
    virtual zes_sched_mode_t mode() = 0;
    virtual uint64_t watchdogMicroseconds(bool factory) = 0;
    virtual zes_sched_timeslice_properties_t timeslice(bool factory) = 0;
    virtual void useWatchdog(uint64_t microseconds) = 0;
    virtual void useTimeslice(const zes_sched_timeslice_properties_t &timeslice) = 0;
    virtual void useExclusive() = 0;
};

class StandbyControl : public Sensor<zes_standby_properties_t> {
public:
    virtual zes_standby_promo_mode_t mode() = 0;
    virtual void setMode(zes_standby_promo_mode_t mode) = 0;
};

class PerformanceControl : public Sensor<zes_perf_properties_t> {
public:
    virtual double factor() = 0;
    /// From 0 to 100. The device takes the nearest that it has.
    virtual void setFactor(double factor) = 0;
};

class ErrorCounters : public Sensor<zes_ras_properties_t> {
public:
    /// Each once.
    virtual std::vector<zes_ras_error_category_exp_t> categories() const = 0;
    virtual uint64_t count(zes_ras_error_category_exp_t category) = 0;
    virtual void clear(zes_ras_error_category_exp_t category) = 0;
};

/// Its properties hold no version: that can change, or be refused.
class Firmware : public Sensor<zes_firmware_properties_t> {
public:
    virtual std::string version() = 0;
};

/// One of the SR-IOV functions that a device may have, enabled or not.
class VirtualFunction {
public:
    virtual ~VirtualFunction() = default;
    virtual bool isEnabled() = 0;
    virtual zes_vf_exp2_capabilities_t capabilities() = 0;
    virtual std::vector<zes_vf_util_engine_exp2_t> activity() = 0;
};

} // namespace nadir::backend
