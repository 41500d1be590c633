#include "core/device.h"

#include "base/log.h"
#include "base/structures.h"
#include "entry_points.h"

namespace nadir::core {

Device::Device(Driver &driver, backend::Adapter &adapter, Device *parent)
    : driver_(driver), adapter_(adapter), parent_(parent) {}

const Device::List &Device::subDevices() {
    return subDevices_.get([&] {
        auto parts = std::make_unique<List>();
        for (backend::Adapter *part : adapter_.parts())
            parts->push_back(std::make_unique<Device>(driver_, *part, this));
        return parts;
    });
}

backend::Device &Device::backend() {
    return backend_.get([&] { return adapter_.openDevice(); });
}

const ze_command_queue_group_properties_t &Device::queueGroup(uint32_t ordinal) const {
    const auto &groups = description().queueGroups;
    if (ordinal >= groups.size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the queue group ordinal is {}, but the device has {} groups",
             ordinal, groups.size());
    return groups[ordinal];
}

void Device::getProperties(ze_device_properties_t &properties) const {
    fillOutput(properties, description().device);
    if (properties.stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 && properties.timerResolution != 0)
        properties.timerResolution = std::nano::den / properties.timerResolution;
}

std::shared_ptr<backend::Stream> Device::openStream(uint32_t ordinal, uint32_t index) {
    if (const uint32_t queues = queueGroup(ordinal).numQueues; index >= queues)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the queue index is {}, but group {} has {} queues", index,
             ordinal, queues);
    auto stream = std::make_shared<backend::Stream>(backend().createQueue(ordinal, index));
    const std::lock_guard lock(streamsMutex_);
    streams_.emplace(stream.get(), stream);
    return stream;
}

void Device::closeStream(backend::Stream &stream) noexcept {
    if (stream.close() != 0)
        log(LogLevel::Warning,
            "a queue or immediate list was destroyed while its commands waited for an event; "
            "they will not run");
    const std::lock_guard lock(streamsMutex_);
    streams_.erase(&stream);
}

void Device::synchronize() {
    std::unique_lock lock(streamsMutex_);
    const std::vector<std::pair<backend::Stream *, std::shared_ptr<backend::Stream>>> streams(
        streams_.begin(), streams_.end());
    lock.unlock();
    for (const auto &[address, stream] : streams)
        stream->wait(stream->end(), os::never);
    for (const auto &subDevice : subDevices())
        subDevice->synchronize();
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
    device.synchronize();
}

void zeDeviceGetGlobalTimestamps(Device &device, uint64_t &hostTimestamp, uint64_t &deviceTimestamp) {
    const auto clocks = device.backend().readClocks();
    hostTimestamp = static_cast<uint64_t>(clocks.host.count());
    deviceTimestamp = clocks.deviceTicks;
}

} // namespace nadir::core
