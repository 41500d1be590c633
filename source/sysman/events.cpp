#include "entry_points.h"
#include "sysman/device.h"
#include "sysman/driver.h"

namespace nadir::sysman {
namespace {

/// Notified whenever any device's events change.
struct Changes : backend::Notifier {};

} // namespace

void zesDeviceEventRegister(Device &device, zes_event_type_flags_t wanted) {
    Device::Events &events = device.events();
    const auto before = events.wanted.exchange(wanted);
    try {
        if (wanted != 0)
            events.listener.get([&] {
                auto listener =
                    std::make_unique<backend::Monitor::Listener>([&events](zes_event_type_flags_t happened) {
                        events.pending |= happened & events.wanted;
                        perProcess<Changes>().notifyAll();
                    });
                device.monitor().watch(*listener);
                return listener;
            });
    } catch (...) {
        events.wanted = before;
        throw;
    }
    events.pending &= wanted;
    perProcess<Changes>().notifyAll();
}

void zesDriverEventListenEx(Driver &driver, uint64_t milliseconds, uint32_t count,
                            zes_device_handle_t *handles, uint32_t &devicesWithEvents,
                            zes_event_type_flags_t &firstResult) {
    std::vector<Device::Events *> sources;
    for (auto *handle : std::span(handles, count)) {
        auto &device = fromHandle<Device>(handle, "an element of phDevices");
        if (Driver::find(device.driver().handle()) != &driver)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "an element of phDevices belongs to another driver");
        sources.push_back(&device.events());
    }
    const auto any = [&](auto Device::Events::*flags) {
        return std::ranges::any_of(sources,
                                   [&](const Device::Events *events) { return events->*flags != 0; });
    };
    // Taking back every registration is how one thread ends another's endless wait.
    bool wereWanted = false;
    const auto isOver = [&] {
        const bool areWanted = any(&Device::Events::wanted);
        wereWanted = wereWanted || areWanted;
        return any(&Device::Events::pending) || wereWanted != areWanted;
    };
    const os::Deadline deadline =
        os::deadlineAfter(std::min(milliseconds, UINT64_MAX / std::micro::den) * std::micro::den);
    const std::span results(&firstResult, count);
    bool woken = false;
    do { // Another listener may take the events first.
        woken = perProcess<Changes>().waitUntil(isOver, deadline);
        std::ranges::transform(sources, results.begin(),
                               [](Device::Events *events) { return events->pending.exchange(0); });
        devicesWithEvents = count - static_cast<uint32_t>(std::ranges::count(results, 0U));
    } while (woken && devicesWithEvents == 0 && any(&Device::Events::wanted));
}

void zesDriverEventListen(Driver &driver, uint32_t milliseconds, uint32_t count, zes_device_handle_t *handles,
                          uint32_t &devicesWithEvents, zes_event_type_flags_t &firstResult) {
    sysman::zesDriverEventListenEx(driver, milliseconds == UINT32_MAX ? UINT64_MAX : milliseconds, count,
                                   handles, devicesWithEvents, firstResult);
}

} // namespace nadir::sysman
