#pragma once

#include "backend/sensors.h"
#include "os_interface/machine.h"

namespace nadir::backend {

/// The memory module of a device that has none of its own.
class SystemMemory final : public MemorySensor {
public:
    zes_mem_properties_t properties() const override {
        // The enumeration has no "unknown", and only root may read the real type.
        return {.type = ZES_MEM_TYPE_DDR,
                .location = ZES_MEM_LOC_SYSTEM,
                .physicalSize = physicalBytes_,
                .busWidth = -1,
                .numChannels = -1};
    }

    zes_mem_state_t state() override {
        const os::SystemMemory memory = os::readSystemMemory();
        return {.health = ZES_MEM_HEALTH_UNKNOWN, .free = memory.availableBytes, .size = memory.usableBytes};
    }

private:
    uint64_t physicalBytes_ = os::readSystemMemory().physicalBytes;
};

} // namespace nadir::backend
