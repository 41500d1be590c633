#include "core/context.h"

#include "base/error.h"
#include "entry_points.h"

namespace nadir::core {

Context::Context(Driver &driver, Owner owner, std::vector<Device *> devices)
    : driver_(driver), owner_(owner), devices_(std::move(devices)) {
    if (devices_.empty())
        for (const auto &device : driver.devices())
            devices_.push_back(device.get());
}

Device &Context::requireMember(Device &device) const {
    if (std::ranges::none_of(devices_, [&](const Device *member) { return device.isWithin(*member); }))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the device is not one of the context's");
    return device;
}

void zeContextCreate(Driver &driver, const ze_context_desc_t &, ze_context_handle_t &context) {
    context = createObject<Context>(driver, Context::Owner::Application);
}

void zeContextCreateEx(Driver &driver, const ze_context_desc_t &, uint32_t deviceCount,
                       ze_device_handle_t *handles, ze_context_handle_t &context) {
    std::vector<Device *> devices;
    for (auto *handle : std::span(handles, deviceCount)) {
        devices.push_back(&fromHandle<Device>(handle, "an element of phDevices"));
        if (&devices.back()->driver() != &driver)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "an element of phDevices belongs to another driver");
    }
    context = createObject<Context>(driver, Context::Owner::Application, std::move(devices));
}

void zeContextDestroy(Context &context) {
    if (context.owner() == Context::Owner::Driver)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the default context belongs to the driver");
    destroyObject(context);
}

void zeContextGetStatus(Context &context) {
    for (Device *device : context.devices())
        core::zeDeviceGetStatus(*device);
}

} // namespace nadir::core
