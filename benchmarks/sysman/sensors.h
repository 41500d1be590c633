// What a monitor reads in each sample.
#pragma once

#include "report.h"

namespace probe {

struct Sample {
    ze_result_t result = ZE_RESULT_SUCCESS;
    /// A counter and its clock; both are 0 for a sensor that counts nothing.
    uint64_t count = 0;
    uint64_t timestamp = 0;
};

struct Sensor {
    Key key;
    std::function<Sample()> read;
};

/// After zesInit: the sensors of all Intel GPUs that answer, or only those that `names` lists. Each has
/// been read once.
std::vector<Sensor> findSensors(std::span<const std::string> names = {});

/// After zesInit: for each GPU that gives it, the list of the processes that use it. Its cost depends on all
/// that the machine runs, so it is timed apart.
std::vector<Sensor> findProcessLists();

} // namespace probe
