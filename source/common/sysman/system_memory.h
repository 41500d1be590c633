#pragma once

#include "backend/sensors.h"
#include "os_interface/machine.h"

namespace nadir::backend {

/// The memory module of a device that has none of its own.
class SystemMemory final : public MemorySensor {
public:
    SystemMemory() = default;
    /// The `share` of it, from 0 to 1, that counts as a sub-device's.
    SystemMemory(uint32_t subDevice, double share) : subDevice_(subDevice), share_(share) {}

    zes_mem_properties_t properties() const override {
        // The enumeration has no "unknown", and only root may read the real type.
        return {.type = ZES_MEM_TYPE_DDR,
                .onSubdevice = subDevice_.has_value(),
                .subdeviceId = subDevice_.value_or(0),
                .location = ZES_MEM_LOC_SYSTEM,
                .physicalSize = shareOf(physicalBytes_),
                .busWidth = -1,
                .numChannels = -1};
    }

    zes_mem_state_t state() override {
        const os::SystemMemory memory = os::readSystemMemory();
        return {.health = ZES_MEM_HEALTH_UNKNOWN,
                .free = shareOf(memory.availableBytes),
                .size = shareOf(memory.usableBytes)};
    }

private:
    uint64_t shareOf(uint64_t bytes) const {
        return static_cast<uint64_t>(static_cast<double>(bytes) * share_);
    }

    std::optional<uint32_t> subDevice_;
    double share_ = 1;
    uint64_t physicalBytes_ = os::readSystemMemory().physicalBytes;
};

} // namespace nadir::backend
