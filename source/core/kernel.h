#pragma once

#include "core/kernel_state.h"
#include "core/module.h"

namespace nadir::core {

/// One thread at a time may set its state, except through stateWith().
class Kernel : public Object<Kernel, ze_kernel_handle_t> {
public:
    static constexpr const char *noun = "a kernel";

    Kernel(const Module &module, std::string_view name)
        : state_(module.device(), module.runnable(), module.findKernel(name)),
          module_(module.weakHandle()),
          moduleUuid_(module.uuid()) {}

    Device &device() const { return state_.device(); }
    const backend::KernelInfo &info() const { return state_.info(); }
    /// The kernel may outlive it.
    WeakHandle module() const { return module_; }
    const Digest &moduleUuid() const { return moduleUuid_; }

    /// That of its next launch.
    KernelState &state() { return state_; }
    const KernelState &state() const { return state_; }

    /// Sets the group size and all arguments, and returns a copy with just these, whatever other threads that
    /// call it have set.
    KernelState stateWith(const backend::Extent &groupSize, const void *const *arguments);

private:
    std::mutex mutex_;
    KernelState state_;
    WeakHandle module_;
    Digest moduleUuid_;
};

} // namespace nadir::core
