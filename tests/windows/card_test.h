// Tests of the Intel back end on the emulated GPUs. Each runs in a process of its own.
#pragma once

#include "blackbox/device_test.h"
#include "kmd/machine.h"

#include <level_zero/zes_api.h>

using kmd::Received;
using testing::ElementsAre;
using zello::enumerate;

inline kmd::Machine &machine() {
    void *entry = reinterpret_cast<void *>(GetProcAddress(LoadLibraryW(L"gdi32.dll"), "emulatedMachine"));
    zello::require(entry != nullptr, "the emulated gdi32.dll; nadir-wine runs a program with it");
    return *reinterpret_cast<decltype(kmd::emulatedMachine) *>(entry)();
}

inline kmd::Gpu &b580() {
    return machine().gpus.at(0);
}

/// What `query` writes.
template <class Output, class Handle>
Output ask(ze_result_t (*query)(Handle, Output *), Handle handle) {
    Output output{};
    CHECK(query(handle, &output));
    return output;
}

inline std::vector<ze_driver_handle_t> startDrivers() {
    CHECK(zeInit(0));
    CHECK(zesInit(0));
    uint32_t count = 4;
    std::vector<ze_driver_handle_t> drivers(count);
    CHECK(zeDriverGet(&count, drivers.data()));
    drivers.resize(count);
    zello::currentDriver = drivers.at(0);
    return drivers;
}

class CardTest : public testing::Test {
protected:
    CardTest() {
        machine();
        driver = startDrivers().at(1);
        uint32_t count = 2;
        std::array<zes_driver_handle_t, 2> managers{};
        CHECK(zesDriverGet(&count, managers.data()));
        manager = managers[1];
        integrated = enumerate(zesDeviceGet, manager).at(0);
        card = enumerate(zesDeviceGet, manager).at(1);
    }

    void TearDown() override { EXPECT_THAT(machine().complaints, testing::IsEmpty()); }

    zes_pwr_handle_t package() const { return enumerate(zesDeviceEnumPowerDomains, card).at(0); }
    zes_freq_handle_t clock() const { return enumerate(zesDeviceEnumFrequencyDomains, card).at(0); }
    zes_temp_handle_t thermometer() const { return enumerate(zesDeviceEnumTemperatureSensors, card).at(0); }
    zes_mem_handle_t memory() const { return enumerate(zesDeviceEnumMemoryModules, card).at(0); }

    /// The requests of the latest escape.
    static const std::vector<Received> &lastEscape() { return machine().escapes.back(); }
    static kmd::Words &valueOf(const kmd::Key &key) { return b580().values.at(key).words; }

    ze_driver_handle_t driver = nullptr;
    zes_driver_handle_t manager = nullptr;
    zes_device_handle_t integrated = nullptr;
    zes_device_handle_t card = nullptr;
};

inline Received setter(kmd::Key key, kmd::Words data) {
    return {key, kmd::Set, std::move(data)};
}
