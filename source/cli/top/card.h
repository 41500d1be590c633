#pragma once

#include "cli/top/sample.h"

#include <level_zero/zes_api.h>

#include <functional>

namespace nadir::cli {

/// A Sysman device and its sensors.
class Card {
public:
    /// None if no driver has Sysman. Rates count from here.
    static std::vector<Card> findAll();

    CardState poll();

private:
    /// Appends what it reads. One that gives a rate remembers its last count.
    using Sensor = std::function<void(std::vector<Reading> &)>;

    Card(zes_device_handle_t handle, uint32_t number);
    void findEngines();
    void findMemory();
    void findPower();
    void findClocks();
    void findThermals();
    std::optional<std::vector<Process>> listProcesses() const;

    zes_device_handle_t handle_;
    CardState identity_;
    std::vector<Sensor> sensors_;
};

Sample takeSample(std::vector<Card> &cards);

} // namespace nadir::cli
