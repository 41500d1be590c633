#include "components.h"

namespace probe {
namespace {

template <class Extension>
void getExtension(const Key &key, Extension extension, ze_device_handle_t device) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES, .pNext = &extension};
    if (succeeded(key, zeDeviceGetProperties(device, &properties)))
        show(key, extension);
}

void showCoreDevice(const Key &key, ze_device_handle_t device) {
    get(key / "properties", ze_device_properties_t{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2},
        zeDeviceGetProperties, device);
    getExtension(key / "ip", ze_device_ip_version_ext_t{ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT}, device);
    getExtension(key / "eus", ze_eu_count_ext_t{ZE_STRUCTURE_TYPE_EU_COUNT_EXT}, device);
    get(key / "compute", ze_device_compute_properties_t{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES},
        zeDeviceGetComputeProperties, device);
    get(key / "module", ze_device_module_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES},
        zeDeviceGetModuleProperties, device);
    getList(key / "queues", {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES},
            zeDeviceGetCommandQueueGroupProperties, device);
    getList(key / "memory", {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}, zeDeviceGetMemoryProperties,
            device);
    getList(key / "cache", {ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES}, zeDeviceGetCacheProperties, device);
    get(key / "access",
        ze_device_memory_access_properties_t{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES},
        zeDeviceGetMemoryAccessProperties, device);
    get(key / "image", ze_device_image_properties_t{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES},
        zeDeviceGetImageProperties, device);
    get(key / "external",
        ze_device_external_memory_properties_t{ZE_STRUCTURE_TYPE_DEVICE_EXTERNAL_MEMORY_PROPERTIES},
        zeDeviceGetExternalMemoryProperties, device);
    get(key / "pci", ze_pci_ext_properties_t{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES},
        zeDevicePciGetPropertiesExt, device);
    show(key / "status", zeDeviceGetStatus(device));
    const auto tiles = zello::enumerate(zeDeviceGetSubDevices, device);
    for (size_t i = 0; i < tiles.size(); ++i)
        showCoreDevice((key / "tile")[i], tiles[i]);
}

} // namespace

void showCoreProperties() {
    if (!succeeded({"core"}, zeInit(ZE_INIT_FLAG_GPU_ONLY)))
        return;
    uint32_t count = 0;
    CHECK(zeDriverGet(&count, nullptr));
    std::vector<ze_driver_handle_t> drivers(count);
    CHECK(zeDriverGet(&count, drivers.data()));
    int found = 0;
    for (const ze_driver_handle_t driver : drivers) {
        for (const ze_device_handle_t device : zello::enumerate(zeDeviceGet, driver)) {
            ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
            CHECK(zeDeviceGetProperties(device, &properties));
            if (isIntelGpu(properties))
                showCoreDevice({"core/gpu" + std::to_string(found++)}, device);
        }
    }
}

} // namespace probe
