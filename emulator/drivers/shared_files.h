// The descriptors in which buffers and fences pass between processes and cards.
#pragma once

#include "drivers/buffer_object.h"
#include "machine/machine.h"

namespace nadir::emulator {

class DmaBuf : public OpenFile {
public:
    DmaBuf(Machine &machine, std::shared_ptr<BufferObject> of);

    bool mappable() const override { return true; }
    Reply ioctl(const Caller &caller) override;
    Reply seek(const Caller &caller) override;
    Reply map(const Caller &caller) override;
    std::string fdinfo() override;

    const std::shared_ptr<BufferObject> object;
};

struct SyncObjectFile : OpenFile {
    std::shared_ptr<SyncObject> object;
};

/// Gives the caller a sync file, which becomes readable with the fence, and returns its number.
int installSyncFile(Machine &machine, const Caller &caller, const Fence &fence);
/// Throws EINVAL if the descriptor is no sync file.
Fence fenceOfSyncFile(const Machine &machine, const Caller &caller, int descriptor);

} // namespace nadir::emulator
