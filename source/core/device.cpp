#include "core/device.h"

#include "base/log.h"
#include "base/structures.h"
#include "core/driver.h"
#include "entry_points.h"

namespace nadir::core {

Device::Device(Driver &driver, Visible visible, Device *parent, uint32_t number)
    : driver_(driver), visible_(std::move(visible)), parent_(parent), number_(number) {}

const Device::List &Device::subDevices() {
    return subDevices_.get([&] {
        auto parts = std::make_unique<List>();
        for (const Visible &part : visible_.parts())
            parts->push_back(std::make_unique<Device>(driver_, part, this, parts->size()));
        return parts;
    });
}

backend::Device &Device::backend() {
    return backend_.get([&] { return adapter().openDevice(); });
}

const ze_command_queue_group_properties_t &Device::queueGroup(uint32_t ordinal) const {
    const auto &groups = description().queueGroups;
    if (ordinal >= groups.size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the queue group ordinal is {}, but the device has {} groups",
             ordinal, groups.size());
    return groups[ordinal];
}

void fillProperties(const backend::Description &description, ze_device_properties_t &properties) {
    fillOutput(properties, description.device);
    if (properties.stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 && properties.timerResolution != 0)
        properties.timerResolution = std::nano::den / properties.timerResolution;
    if (description.luid)
        fillExtension<ze_device_luid_ext_properties_t>(properties.pNext,
                                                       ZE_STRUCTURE_TYPE_DEVICE_LUID_EXT_PROPERTIES,
                                                       {.luid = *description.luid, .nodeMask = 1});
}

std::shared_ptr<backend::Stream> Device::openStream(ze_context_handle_t context,
                                                    const ze_command_queue_desc_t &desc) {
    if (const uint32_t queues = queueGroup(desc.ordinal).numQueues; desc.index >= queues)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the queue index is {}, but group {} has {} queues",
             desc.index, desc.ordinal, queues);
    auto stream = std::make_shared<backend::Stream>(backend().createQueue(desc));
    driver_.streams().add(stream, {context, this});
    return stream;
}

void Device::closeStream(const std::shared_ptr<backend::Stream> &stream) noexcept {
    if (stream->close() != 0)
        log(LogLevel::Warning,
            "a queue or immediate list was destroyed while its commands waited for an event; "
            "they will not run");
    driver_.streams().remove(stream);
}

void zeDeviceGetSubDevices(Device &device, uint32_t &count, ze_device_handle_t *subDevices) {
    enumerateHandles(count, subDevices, device.subDevices());
}

void zeDeviceGetRootDevice(Device &device, ze_device_handle_t &root) {
    root = device.parent() != nullptr ? device.root().handle() : nullptr;
}

void zeDeviceGetStatus(Device &device) {
    device.adapter().checkHealth();
}

void zeDeviceSynchronize(Device &device) {
    device.driver()
        .streams()
        .workOf([&](Streams::Owner owner) { return owner.device->isWithin(device); })
        .finish();
}

void zeDeviceGetGlobalTimestamps(Device &device, uint64_t &hostTimestamp, uint64_t &deviceTimestamp) {
    const auto clocks = device.backend().readClocks();
    hostTimestamp = static_cast<uint64_t>(clocks.host.count());
    deviceTimestamp = clocks.deviceTicks;
}

} // namespace nadir::core
