#pragma once

#include "backend/adapter.h"
#include "backend/stream.h"
#include "base/handle.h"
#include "base/lazy.h"

#include <unordered_map>

namespace nadir::core {

class Driver;

/// A device or a sub-device. It lives as long as the process, and any thread may use it.
class Device : public Object<Device, ze_device_handle_t> {
public:
    static constexpr const char *noun = "a device";

    Device(Driver &driver, backend::Adapter &adapter, Device *parent);

    Driver &driver() const { return driver_; }
    backend::Adapter &adapter() const { return adapter_; }
    const backend::Description &description() const { return adapter_.description(); }

    /// Null for a whole device.
    Device *parent() const { return parent_; }
    Device &root() { return parent_ != nullptr ? parent_->root() : *this; }
    using List = std::vector<std::unique_ptr<Device>>;
    const List &subDevices();
    /// Whether this is `other`, or a part of it at any depth.
    bool isWithin(const Device &other) const {
        return this == &other || (parent_ && parent_->isWithin(other));
    }

    /// Opens the device for compute on first use.
    backend::Device &backend();

    /// Throws if there is no such group.
    const ze_command_queue_group_properties_t &queueGroup(uint32_t ordinal) const;

    /// What zeDeviceGetProperties reports, with the timer's resolution in the unit that `stype` selects.
    void getProperties(ze_device_properties_t &properties) const;

    std::shared_ptr<backend::Stream> openStream(uint32_t ordinal, uint32_t index);
    void closeStream(backend::Stream &stream) noexcept;
    /// Waits for the work on every stream of this device and of its sub-devices.
    void synchronize();

private:
    Driver &driver_;
    backend::Adapter &adapter_;
    Device *parent_;
    Lazy<List> subDevices_;
    Lazy<backend::Device> backend_;
    std::mutex streamsMutex_;
    std::unordered_map<backend::Stream *, std::shared_ptr<backend::Stream>> streams_;
};

} // namespace nadir::core
