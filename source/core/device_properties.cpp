// The property queries of a device.

#include "base/structures.h"
#include "core/device.h"
#include "entry_points.h"

namespace nadir::core {

void zeDeviceGetProperties(Device &device, ze_device_properties_t &properties) {
    device.getProperties(properties);
    fillExtension<ze_eu_count_ext_t>(properties.pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT,
                                     {.numTotalEUs = device.description().euCount});
    if (auto *version = findInChain<ze_device_ip_version_ext_t>(properties.pNext,
                                                                ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT))
        version->ipVersion = device.description().ipVersion;
}

void zeDeviceGetComputeProperties(Device &device, ze_device_compute_properties_t &properties) {
    fillOutput(properties, device.description().compute);
}

void zeDeviceGetModuleProperties(Device &device, ze_device_module_properties_t &properties) {
    fillOutput(properties, device.description().module);
    fillExtension(properties.pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES,
                  device.description().floatAtomics);
}

void zeDeviceGetCommandQueueGroupProperties(Device &device, uint32_t &count,
                                            ze_command_queue_group_properties_t *properties) {
    enumerateStructures(count, properties, device.description().queueGroups);
}

void zeDeviceGetMemoryProperties(Device &device, uint32_t &count, ze_device_memory_properties_t *properties) {
    enumerateStructures(count, properties, device.description().memories);
}

void zeDeviceGetMemoryAccessProperties(Device &device, ze_device_memory_access_properties_t &properties) {
    fillOutput(properties, device.description().access);
}

void zeDeviceGetCacheProperties(Device &device, uint32_t &count, ze_device_cache_properties_t *properties) {
    enumerateStructures(count, properties, device.description().caches);
}

void zeDeviceGetVectorWidthPropertiesExt(Device &device, uint32_t &count,
                                         ze_device_vector_width_properties_ext_t *properties) {
    enumerateStructures(count, properties, device.description().vectorWidths);
}

void zeDevicePciGetPropertiesExt(Device &device, ze_pci_ext_properties_t &properties) {
    const auto &pci = device.description().pci;
    if (!pci)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "the device is not on a PCI bus");
    fillOutput(properties, *pci);
}

// Limits of 0 say that there are no images.
void zeDeviceGetImageProperties(Device &, ze_device_image_properties_t &properties) {
    fillOutput(properties, {});
}

void zeDeviceGetExternalMemoryProperties(Device &, ze_device_external_memory_properties_t &properties) {
    fillOutput(properties, {});
}

void zeDeviceCanAccessPeer(Device &device, Device &peer, ze_bool_t &value) {
    value = &device.root() == &peer.root();
}

void zeDeviceGetP2PProperties(Device &device, Device &peer, ze_device_p2p_properties_t &properties) {
    const bool sameMemory = &device.root() == &peer.root();
    properties.flags =
        sameMemory ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS | ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS : 0;
}

} // namespace nadir::core
