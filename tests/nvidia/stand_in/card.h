// Stand-ins for libcuda and NVML, with cards whose state a test reads and writes. They are compiled against
// NVIDIA's headers, so they hold the driver's own declarations to those.
#pragma once

#include <cuda.h>
#include <nvml.h>

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stand_in {

struct Card {
    /// The UUID follows from the PCI bus.
    CUuuid uuid() const;
    /// As nvidia-smi prints it, and as CUDA_VISIBLE_DEVICES takes it.
    std::string uuidText() const;

    unsigned bus = 0x3b;
    unsigned deviceId = 0x2330;
    /// Of the compute capability. CUDA takes the card with the highest for the fastest.
    int major = 9;
    bool isMigEnabled = false;

    /// What every call of NVML returns instead of doing its work.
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

/// The machine's cards in PCI order. There is one, unless a test adds more before it starts the driver.
/// A program that calls this cannot start with NVIDIA's own libraries in the stand-ins' place.
std::deque<Card> &cards();

inline Card &card() {
    return cards().front();
}

} // namespace stand_in
