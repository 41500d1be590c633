#include "core/driver.h"

#include "base/hash.h"
#include "base/structures.h"
#include "core/module.h"
#include "entry_points.h"

#include <nadir/nadir.h>

namespace nadir::core {
namespace {

constexpr auto extensions = std::to_array<ze_driver_extension_properties_t>({
    {ZE_DRIVER_DDI_HANDLES_EXT_NAME, ZE_DRIVER_DDI_HANDLES_EXT_VERSION_1_1},
    {ZE_DEVICE_IP_VERSION_EXT_NAME, ZE_DEVICE_IP_VERSION_VERSION_1_0},
    {ZE_PCI_PROPERTIES_EXT_NAME, ZE_PCI_PROPERTIES_EXT_VERSION_1_0},
    {ZE_DEVICE_VECTOR_SIZES_EXT_NAME, ZE_DEVICE_VECTOR_SIZES_EXT_VERSION_1_0},
    {ZE_EU_COUNT_EXT_NAME, ZE_EU_COUNT_EXT_VERSION_1_0},
});

} // namespace

Driver::Driver(std::unique_ptr<backend::Backend> backend) : backend_(std::move(backend)) {
    for (backend::Adapter *adapter : backend_->adapters())
        devices_.push_back(std::make_unique<Device>(*this, *adapter, nullptr));
}

Driver::~Driver() = default;

Context &Driver::defaultContext() {
    return defaultContext_.get([&] { return std::make_unique<Context>(*this, Context::Owner::Driver); });
}

void zeDriverGetApiVersion(Driver &, ze_api_version_t &version) {
    version = ZE_API_VERSION_CURRENT;
}

void zeDriverGetProperties(Driver &driver, ze_driver_properties_t &properties) {
    properties.driverVersion = NADIR_DRIVER_VERSION;
    std::ranges::copy(digestOf(text("Nadir {} {}", NADIR_VERSION_STRING, driver.backend().name())),
                      properties.uuid.id);
    fillExtension<ze_driver_ddi_handles_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_DRIVER_DDI_HANDLES_EXT_PROPERTIES,
        {.flags = ZE_DRIVER_DDI_HANDLE_EXT_FLAG_DDI_HANDLE_EXT_SUPPORTED});
}

void zeDriverGetIpcProperties(Driver &, ze_driver_ipc_properties_t &properties) {
    properties.flags = 0;
}

void zeDriverGetExtensionProperties(Driver &, uint32_t &count, ze_driver_extension_properties_t *properties) {
    std::vector all(extensions.begin(), extensions.end());
    all.insert(all.end(), moduleExtensions.begin(), moduleExtensions.end());
    enumerateValues(count, properties, all);
}

void zeDriverGetExtensionFunctionAddress(Driver &, const char *name, void *&address) {
    address = nullptr;
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "there is no extension function named {}", quote(name));
}

void zeDriverGetLastErrorDescription(Driver &, const char *&description) {
    description = lastError();
}

ze_context_handle_t zeDriverGetDefaultContext(Driver &driver) {
    return driver.defaultContext().handle();
}

void zeDeviceGet(Driver &driver, uint32_t &count, ze_device_handle_t *devices) {
    enumerateHandles(count, devices, driver.devices());
}

} // namespace nadir::core
