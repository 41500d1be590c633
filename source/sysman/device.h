#pragma once

#include "base/structures.h"
#include "core/driver.h"
#include "sysman/resources.h"

namespace nadir::sysman {

/// Sysman's view of a whole device, whatever the hierarchy and the mask. It lives as long as the process, and
/// any thread may use it.
class Device : public Object<Device, zes_device_handle_t> {
public:
    static constexpr const char *noun = "a device";

    template <class Kind>
    using List = std::vector<std::unique_ptr<Kind>>;

    struct Events {
        Lazy<backend::Monitor::Listener> listener;
        std::atomic<zes_event_type_flags_t> wanted{0};
        /// Those that were wanted when they happened, and that nobody has been told of.
        std::atomic<zes_event_type_flags_t> pending{0};
    };

    Device(core::Driver &driver, backend::Adapter &card) : driver_(driver), card_(card) {}

    /// Also takes the handle of a core device, at any depth, to mean its root's Sysman device.
    static Device *find(const void *handle);

    core::Driver &driver() const { return driver_; }
    backend::Adapter &card() const { return card_; }
    Events &events() { return events_; }

    backend::Monitor &monitor() {
        return monitor_.get([&] { return card_.openMonitor(); });
    }

    backend::PciLink &pciLink() {
        return pciLink_.get([&] { return monitor().findPciLink(); });
    }

    /// The resources of the domain `Kind`, whose sensors `search` finds on first use.
    template <class Kind, class Sensor>
    const List<Kind> &domain(backend::Sensors<Sensor> (backend::Monitor::*search)()) {
        return std::get<Lazy<List<Kind>>>(domains_).get([&] {
            auto found = std::make_unique<List<Kind>>();
            for (auto &sensor : (monitor().*search)())
                found->push_back(std::make_unique<Kind>(std::move(sensor)));
            return found;
        });
    }

private:
    template <class... Kinds>
    using Domains = std::tuple<Lazy<List<Kinds>>...>;

    core::Driver &driver_;
    backend::Adapter &card_;
    Lazy<backend::Monitor> monitor_;
    Lazy<backend::PciLink> pciLink_;
    Events events_;
    Domains<Memory, Engine, Frequency, Temperature, Power, Fan, Scheduler, Standby, Performance, ErrorSet,
            Firmware, VirtualFunction>
        domains_;
};

} // namespace nadir::sysman
