#pragma once

#include "opencl/device.h"

namespace nadir::opencl {

/// One of the driver's back ends. It lives as long as the process.
class Platform : public Object<Platform, cl_platform_id> {
public:
    static constexpr const char *noun = "a platform";
    static constexpr cl_int invalid = CL_INVALID_PLATFORM;

    /// Those that have a device which runs kernels.
    static const std::vector<std::unique_ptr<Platform>> &all();
    /// A null handle means the first.
    static Platform &orDefault(cl_platform_id handle);

    Platform(ze_driver_handle_t driver, bool hostIsGpu);

    ze_driver_handle_t driver() const { return driver_; }
    const std::vector<Ref<Device>> &devices() const { return devices_; }
    /// Refuses if there is none.
    std::vector<Ref<Device>> devicesOfType(cl_device_type type) const;

private:
    ze_driver_handle_t driver_;
    std::vector<Ref<Device>> devices_;
};

} // namespace nadir::opencl
