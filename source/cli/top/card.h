#pragma once

#include "cli/top/sample.h"

#include <level_zero/zes_api.h>

#include <cmath>
#include <functional>

namespace nadir::cli {

/// A Sysman device and its sensors.
class Card {
public:
    /// None if no driver has Sysman. Rates count from here.
    static std::vector<Card> findAll();

    /// Listing processes reads every descriptor on the machine. It is put off, and the last list given, for
    /// as long as it would otherwise take more than `share` of the time.
    CardState poll(double share = INFINITY);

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
    /// All but its readings.
    CardState known_;
    std::vector<Sensor> sensors_;
    std::chrono::steady_clock::time_point nextListing_;
};

Sample takeSample(std::vector<Card> &cards, double shareForProcesses = INFINITY);

} // namespace nadir::cli
