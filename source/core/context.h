#pragma once

#include "base/error.h"
#include "core/allocations.h"
#include "core/driver.h"
#include "core/physical_memory.h"

namespace nadir::core {

/// Any thread may use it. Destroying it frees the memory that was allocated on it.
class Context : public Object<Context, ze_context_handle_t> {
public:
    static constexpr const char *noun = "a context";

    enum class Owner : uint8_t { Application, Driver };

    /// No `devices` means all of the driver's.
    Context(Driver &driver, Owner owner, std::vector<Device *> devices = {});
    ~Context() { driver_.forget(*this); }

    Driver &driver() const { return driver_; }
    Owner owner() const { return owner_; }
    const std::vector<Device *> &devices() const { return devices_; }
    Allocations &allocations() { return allocations_; }
    PhysicalMemories &physicalMemories() { return physicalMemories_; }

    /// Returns `device`; throws unless the context was made for it, or for a device that it is part of.
    Device &requireMember(Device &device) const {
        for (const Device *member : devices_)
            if (device.isWithin(*member))
                return device;
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the device is not one of the context's");
    }
    /// Throws unless the range is one that `device` can use.
    void checkReach(Device &device, const void *start, size_t size) const;

    /// Throws DEVICE_LOST if one of its devices is lost, or has been since the context was made.
    void checkHealth() const;

    /// What the context's queues and immediate lists have been given so far.
    Work work() const;

    enum class FreeMode : uint8_t { Deferred, Blocking };
    /// Ends the allocation that Allocations::findStart() gives. Its memory stays until the work that can use
    /// it has finished.
    void free(const void *base, bool opened, FreeMode mode);
    /// Keeps the memory that work can still use beyond the context's end, as for another context's copy.
    void deferAllFrees();

    /// What is behind one of its allocations, for other processes to map.
    backend::Block::Backing share(const Allocation &allocation);

    /// Returns `allocate()`. If that fails while freed memory waits for running work, waits and tries again.
    template <class Allocate>
    auto withRoom(Allocate allocate) {
        driver_.deferredFrees().collect();
        return retryAfterReclaiming(allocate, [this] { driver_.reclaim(); });
    }

private:
    Driver &driver_;
    Owner owner_;
    std::vector<Device *> devices_;
    /// Of each device, when the context was made.
    std::vector<uint64_t> recoveries_;
    PhysicalMemories physicalMemories_;
    Allocations allocations_;
};

/// As a backend::MemoryManager takes it.
inline backend::Adapter *adapterOf(const Device *device) {
    return device != nullptr ? &device->adapter() : nullptr;
}

} // namespace nadir::core
