// A node that is open on Intel's out-of-tree i915.
#pragma once

#include "drivers/i915_client.h"
#include "drivers/prelim_interface.h"

namespace nadir::emulator {

class PrelimClient final : public I915Client {
public:
    using I915Client::I915Client;
    ~PrelimClient() override;

private:
    /// It has no fdinfo, and lists its clients in sysfs.
    std::string fdinfo() override { return {}; }
    void beforeIoctl(const Ioctl &call) override;
    Reply driverIoctl(Ioctl &call) override;

    unsigned regionOf(prelim::Region named) const;
    Reply create(const Caller &caller, prelim::Create &request);
    Reply createAddressSpace(const Caller &caller, drm_i915_gem_vm_control &request);
    Reply bind(const Caller &caller, const prelim::Bind &request);
    Reply unbind(const prelim::Bind &request);
    Reply waitForUserFence(const Caller &caller, prelim::Wait &request);
    /// Divides a tile's compute slices among the engines of a context, unless others are using them.
    void takeComputeSlices(const Context &of, const Engine &engine, const Job &job);
    Reply executeBound(const Caller &caller, drm_i915_gem_execbuffer2 &request);

    /// Empty until its first ioctl.
    std::string folder_;
};

} // namespace nadir::emulator
