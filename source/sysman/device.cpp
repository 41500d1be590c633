#include "sysman/device.h"

#include "entry_points.h"
#include "sysman/driver.h"

#include <nadir/nadir.h>

#include <bit>

namespace nadir::sysman {
namespace {

void copyOrUnknown(std::span<char> to, std::string_view from) {
    copyText(to, from.empty() ? "unknown" : from);
}

zes_uuid_t uuidOf(backend::Adapter &device) {
    return std::bit_cast<zes_uuid_t>(device.summary().device.uuid);
}

} // namespace

Device *Device::find(const void *handle) {
    if (Device *device = Object::find(handle))
        return device;
    if (core::Device *device = core::Device::find(handle))
        if (Driver *driver = Driver::find(device->driver().handle()))
            for (const auto &candidate : driver->devices())
                if (&candidate->card() == &device->card())
                    return candidate.get();
    return nullptr;
}

void zesDeviceGetProperties(Device &device, zes_device_properties_t &properties) {
    core::fillProperties(device.card().summary(), properties.core);
    properties.numSubdevices = static_cast<uint32_t>(device.card().parts().size());
    const backend::Nameplate nameplate = device.monitor().nameplate();
    copyOrUnknown(properties.serialNumber, nameplate.serialNumber);
    copyOrUnknown(properties.boardNumber, nameplate.boardNumber);
    copyOrUnknown(properties.brandName, nameplate.brand);
    copyOrUnknown(properties.modelName, nameplate.model);
    copyOrUnknown(properties.vendorName, nameplate.vendor);
    copyText(properties.driverVersion, "Nadir " NADIR_VERSION_STRING);
    // The two APIs number their device types and flags alike.
    fillExtension<zes_device_ext_properties_t>(properties.pNext, ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES,
                                               {.uuid = uuidOf(device.card()),
                                                .type = static_cast<zes_device_type_t>(properties.core.type),
                                                .flags = properties.core.flags});
}

void zesDeviceGetState(Device &device, zes_device_state_t &state) {
    const bool wedged = device.monitor().isWedged();
    fillOutput(state, {.reset = wedged ? zes_reset_reason_flags_t{ZES_RESET_REASON_FLAG_WEDGED} : 0,
                       .repaired = ZES_REPAIR_STATUS_UNSUPPORTED});
    if (auto *more = findInChain<zes_device_ext_state_t>(const_cast<void *>(state.pNext),
                                                         ZES_STRUCTURE_TYPE_DEVICE_EXT_STATE))
        more->flags = wedged ? ZES_DEVICE_STATE_EXT_FLAG_WEDGED : ZES_DEVICE_STATE_EXT_FLAG_NORMAL;
}

void zesDeviceReset(Device &device, ze_bool_t force) {
    device.monitor().reset(std::nullopt, force != 0);
}

void zesDeviceResetExt(Device &device, zes_reset_properties_t &properties) {
    device.monitor().reset(properties.resetType, properties.force != 0);
}

void zesDeviceProcessesGetState(Device &device, uint32_t &count, zes_process_state_t *slots) {
    const std::vector<zes_process_state_t> processes = device.monitor().processes();
    const uint32_t room = count;
    enumerateStructures(count, slots, processes);
    if (count < processes.size()) {
        count = static_cast<uint32_t>(processes.size());
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "*pCount is {}, but {} processes use the device", room, count);
    }
}

void zesDeviceGetSubDevicePropertiesExp(Device &device, uint32_t &count,
                                        zes_subdevice_exp_properties_t *properties) {
    enumerate(count, properties, device.card().parts(), [](auto &slot, const auto &part) {
        fillOutput(slot, {.subdeviceId = part->summary().device.subdeviceId, .uuid = uuidOf(*part)});
    });
}

void zesDriverGetDeviceByUuidExp(Driver &driver, zes_uuid_t uuid, zes_device_handle_t &found,
                                 ze_bool_t &onSubdevice, uint32_t &subdeviceId) {
    const std::function<bool(backend::Adapter &)> holdsUuid = [&](backend::Adapter &device) {
        return std::ranges::equal(uuidOf(device).id, uuid.id) ||
               std::ranges::any_of(device.parts(), [&](const auto &part) { return holdsUuid(*part); });
    };
    for (const auto &device : driver.devices()) {
        if (!holdsUuid(device->card()))
            continue;
        const auto parts = device->card().parts();
        const auto part =
            std::ranges::find_if(parts, [&](const auto &candidate) { return holdsUuid(*candidate); });
        found = device->handle();
        onSubdevice = part != parts.end();
        subdeviceId = part != parts.end() ? (*part)->summary().device.subdeviceId : 0;
        return;
    }
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "none of the driver's devices has this UUID");
}

} // namespace nadir::sysman
