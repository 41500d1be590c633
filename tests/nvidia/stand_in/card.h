// Stand-ins for libcuda and NVML, with one card whose state a test reads and writes. They are compiled
// against NVIDIA's headers, so they hold the driver's own declarations to those. They run no kernel.
#pragma once

#include <cuda.h>
#include <nvml.h>

#include <map>
#include <optional>
#include <vector>

namespace stand_in {

struct Card {
    /// What every call returns instead of doing its work.
    std::optional<nvmlReturn_t> failure;
    bool mayBeSet = true;
    /// A consumer's card lacks ECC, GPM, a serial number and the memory's temperature.
    bool isForServers = true;

    unsigned long long millijoules = 5'000;
    unsigned milliwattLimit = 700'000;
    std::optional<std::pair<unsigned, unsigned>> lockedMhz;
    unsigned long long throttleReasons = 0;
    nvmlEnableState_t pendingEcc = NVML_FEATURE_ENABLED;
    std::map<std::pair<nvmlMemoryErrorType_t, nvmlMemoryLocation_t>, unsigned long long> errors;
    unsigned percentBusy = 0;
    std::vector<nvmlProcessInfo_t> processes;
    std::map<unsigned, double> gpmRates;
    int gpmSamples = 0;
};

/// A program that uses these cannot start with NVIDIA's own libraries in the stand-ins' place.
Card &card();
CUuuid uuid();

} // namespace stand_in
