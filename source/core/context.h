#pragma once

#include "core/allocations.h"
#include "core/driver.h"

namespace nadir::core {

/// Any thread may use it. Destroying it frees the memory that was allocated on it.
class Context : public Object<Context, ze_context_handle_t> {
public:
    static constexpr const char *noun = "a context";

    enum class Owner : uint8_t { Application, Driver };

    /// No `devices` means all of the driver's.
    Context(Driver &driver, Owner owner, std::vector<Device *> devices = {});

    Driver &driver() const { return driver_; }
    Owner owner() const { return owner_; }
    const std::vector<Device *> &devices() const { return devices_; }
    Allocations &allocations() { return allocations_; }

    /// Returns `device`; throws unless the context was made for it, or for a device that it is part of.
    Device &requireMember(Device &device) const;

private:
    Driver &driver_;
    Owner owner_;
    std::vector<Device *> devices_;
    Allocations allocations_;
};

} // namespace nadir::core
