#pragma once

#include "core/device.h"

namespace nadir::core {

class Context;

/// One back end's devices. It lives as long as the process.
class Driver : public Object<Driver, ze_driver_handle_t> {
public:
    static constexpr const char *noun = "a driver";

    explicit Driver(std::unique_ptr<backend::Backend> backend);
    ~Driver();

    backend::Backend &backend() const { return *backend_; }
    const std::vector<std::unique_ptr<Device>> &devices() const { return devices_; }
    Context &defaultContext();

private:
    std::unique_ptr<backend::Backend> backend_;
    std::vector<std::unique_ptr<Device>> devices_;
    Lazy<Context> defaultContext_;
};

} // namespace nadir::core
