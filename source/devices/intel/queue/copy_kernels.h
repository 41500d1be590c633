#pragma once

#include "base/settings.h"
#include "devices/intel/hardware.h"
#include "devices/intel/memory/own_memory.h"
#include "devices/intel/queue/transfer.h"

namespace nadir::intel {

/// The kernels that copy and fill on a compute engine. They are compiled with the driver, so they need no
/// compiler where it runs.
class CopyKernels {
public:
    static constexpr size_t mostPatternBytes = 128;

    CopyKernels(const Hardware &hardware, OwnMemory &memory, const Settings &settings);

    backend::Launch launchFor(const Transfer &transfer) const;

private:
    std::shared_ptr<const backend::Program> program_;
    uint32_t copy_, copyAligned_, fill_;
};

} // namespace nadir::intel
