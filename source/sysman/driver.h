#pragma once

#include "core/driver.h"
#include "sysman/device.h"

namespace nadir::sysman {

/// Sysman's view of a core driver. There is one for each, in the same order, however Sysman was started.
class Driver : public Object<Driver, zes_driver_handle_t> {
public:
    static constexpr const char *noun = "a driver";

    explicit Driver(core::Driver &driver);

    /// Also takes the handle of the core driver.
    static Driver *find(const void *handle);

    const std::vector<std::unique_ptr<Device>> &devices() const { return devices_; }

private:
    core::Driver &core_;
    std::vector<std::unique_ptr<Device>> devices_;
};

} // namespace nadir::sysman
