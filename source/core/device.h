#pragma once

#include "base/handle.h"
#include "base/lazy.h"
#include "common/queue/stream.h"
#include "core/hierarchy.h"

namespace nadir::core {

class Driver;

/// A device or a sub-device, as the application sees it. It lives as long as the process, and any thread may
/// use it.
class Device : public Object<Device, ze_device_handle_t> {
public:
    static constexpr const char *noun = "a device";

    /// `number` is its position among the parent's sub-devices.
    Device(Driver &driver, Visible visible, Device *parent, uint32_t number);

    Driver &driver() const { return driver_; }
    backend::Adapter &adapter() const { return *visible_.adapter; }
    /// The whole device that this is or lies in, even where the hierarchy hides that one.
    backend::Adapter &card() const { return *visible_.card; }
    const backend::Description &description() const {
        if (const backend::Description *known = description_.load(std::memory_order_acquire))
            return *known;
        return *(description_ = &adapter().description());
    }

    /// Null for a root device.
    Device *parent() const { return parent_; }
    Device &root() { return parent_ != nullptr ? parent_->root() : *this; }
    uint32_t number() const { return number_; }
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

    std::shared_ptr<backend::Stream> openStream(ze_context_handle_t context,
                                                const ze_command_queue_desc_t &desc);
    void closeStream(const std::shared_ptr<backend::Stream> &stream) noexcept;

private:
    Driver &driver_;
    Visible visible_;
    Device *parent_;
    uint32_t number_;
    /// Every append needs it, so it is asked for only once.
    mutable std::atomic<const backend::Description *> description_{nullptr};
    Lazy<List> subDevices_;
    Lazy<backend::Device> backend_;
};

/// A description's basic properties, with the timer's resolution in the unit that `stype` selects.
void fillProperties(const backend::Description &description, ze_device_properties_t &properties);

} // namespace nadir::core
