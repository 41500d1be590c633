// What work on upstream's i915 and on Intel's out-of-tree one has in common.
#pragma once

#include "devices/intel/linux/gem_connection.h"

namespace nadir::intel {

/// Owns one of the kernel's contexts.
class I915ContextBase : public Context {
public:
    I915ContextBase(const GemConnection &connection, uint32_t context)
        : connection_(connection), context_(context) {}
    I915ContextBase(const I915ContextBase &) = delete;
    I915ContextBase &operator=(const I915ContextBase &) = delete;
    ~I915ContextBase() override { stop(); }

    void stop() noexcept final;

protected:
    const GemConnection &connection() const { return connection_; }
    uint32_t id() const { return context_; }
    bool isStopped() const { return stopped_; }

private:
    const GemConnection &connection_;
    const uint32_t context_;
    std::atomic<bool> stopped_{false};
};

class I915ConnectionBase : public GemConnection {
protected:
    /// `spaceFlags` are for its address space.
    I915ConnectionBase(std::shared_ptr<const os::DrmFile> file, const KernelDriver &kernel,
                       uint32_t spaceFlags);

    uint32_t space() const { return space_; }
    /// An object that stands for the CPU's pages of a binding. The caller closes it.
    Handle wrapPages(const Binding &binding);
    /// Empty if the kernel refuses the priority.
    std::optional<uint32_t> createKernelContext(const Engine &engine, backend::Priority priority,
                                                uint32_t flags);

private:
    uint32_t space_ = 0;
};

} // namespace nadir::intel
