// Tests of the Intel back end: black-box, through the loader, each on an emulated machine of its own.
#pragma once

#include "blackbox/device_test.h"
#include "blackbox/sysman_support.h"
#include "emulator/control.h"

/// The body runs in a new process under nadir-emulate, once on each machine. "capture:NAME" is a capture,
/// and "MACHINE/ID" has another PCI id, in hexadecimal.
#define EMULATED_TEST(Suite, Name, ...)                                                                      \
    struct Suite##Name : Emulated {                                                                          \
        void run();                                                                                          \
    };                                                                                                       \
    TEST(Suite, Name) {                                                                                      \
        if (control::present())                                                                              \
            Suite##Name().run();                                                                             \
        else                                                                                                 \
            runOnEach({__VA_ARGS__});                                                                        \
    }                                                                                                        \
    void Suite##Name::run()

#define EVERY_MACHINE "b580", "a380-i915", "max1550x2"

namespace control = nadir::emulator::control;
using zello::enumerate;

void runOnEach(std::initializer_list<std::string> machines);

/// A file's first line, as the emulated kernel gives it.
std::string contentsOf(const std::string &path);

/// Only the Intel back end is listed, and the kernel treats the process as root.
class Emulated {
protected:
    Emulated();

    /// The first call initialises the driver, so a test can script the machine before it.
    zes_driver_handle_t driver();
    zes_device_handle_t device(size_t index = 0) { return enumerate(zesDeviceGet, driver()).at(index); }
    static std::vector<ze_device_handle_t> coreDevices();

    template <class Handle>
    using Enumerator = ze_result_t (*)(zes_device_handle_t, uint32_t *, Handle *);

    template <class Handle>
    std::vector<Handle> all(Enumerator<Handle> enumerator) {
        return enumerate(enumerator, device());
    }

    /// The first handle of the first device whose properties are `wanted`.
    template <class Handle, class Properties, class Wanted>
    Handle find(Enumerator<Handle> enumerator, ze_result_t (*properties)(Handle, Properties *),
                Wanted wanted) {
        for (Handle handle : all(enumerator))
            if (wanted(get(properties, handle)))
                return handle;
        throw std::runtime_error("the device has no such sensor");
    }

    /// With no `tile`, one of the whole device.
    zes_engine_handle_t engine(zes_engine_group_t type, std::optional<uint32_t> tile = {});
    zes_temp_handle_t thermometer(zes_temp_sensors_t type);
    zes_freq_handle_t clock(zes_freq_domain_t type = ZES_FREQ_DOMAIN_GPU);
    zes_pwr_handle_t power(zes_power_domain_t domain);
    zes_sched_handle_t scheduler(zes_engine_type_flags_t engines);
    int32_t rpm(size_t fan);

    const std::string machine = std::getenv("TEST_MACHINE");
    const bool onI915 = machine.find("i915") != std::string::npos;
    const control::Card card;
};
