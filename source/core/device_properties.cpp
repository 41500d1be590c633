// The property queries of a device.

#include "base/structures.h"
#include "core/device.h"
#include "core/driver.h"
#include "core/fabric.h"
#include "core/mutable_commands.h"
#include "entry_points.h"

namespace nadir::core {

void zeDeviceGetProperties(Device &device, ze_device_properties_t &properties) {
    fillProperties(device.description(), properties);
    // What counts as a sub-device, and under which number, depends on the hierarchy and the mask.
    properties.flags &= ~ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE;
    properties.flags |= device.parent() != nullptr ? ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE : 0;
    properties.subdeviceId = device.number();
    fillExtension<ze_event_query_kernel_timestamps_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_PROPERTIES,
        {.flags = ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_KERNEL |
                  ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_FLAG_SYNCHRONIZED});
    fillExtension<ze_device_readonly_memory_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_DEVICE_READONLY_MEMORY_EXT_PROPERTIES,
        {.readonlyCapability = device.description().readOnlyPages});
    fillExtension<ze_eu_count_ext_t>(properties.pNext, ZE_STRUCTURE_TYPE_EU_COUNT_EXT,
                                     {.numTotalEUs = device.description().euCount});
    constexpr uint32_t blockFlags =
        ZE_INTEL_DEVICE_EXP_FLAG_2D_BLOCK_LOAD | ZE_INTEL_DEVICE_EXP_FLAG_2D_BLOCK_STORE;
    fillExtension<ze_intel_device_block_array_exp_properties_t>(
        properties.pNext, ZE_INTEL_DEVICE_BLOCK_ARRAY_EXP_PROPERTIES,
        {.flags = device.description().has2dBlockMessages ? blockFlags : 0});
    const bool takesWork = !device.description().queueGroups.empty();
    const bool runsKernels = device.description().module.spirvVersionSupported != 0;
    fillExtension<ze_mutable_command_list_exp_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_MUTABLE_COMMAND_LIST_EXP_PROPERTIES,
        {.mutableCommandFlags = takesWork && runsKernels ? MutableCommands::supportedFlags : 0});
    constexpr ze_record_replay_graph_ext_flags_t graphFlags =
        ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_IMMUTABLE_GRAPH | ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_SUBGRAPHS |
        ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_APPEND_COMMANDLIST | ZE_RECORD_REPLAY_GRAPH_EXT_FLAG_CB_EXTERNAL_IPC;
    fillExtension<ze_record_replay_graph_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_PROPERTIES,
        {.graphFlags = takesWork ? graphFlags : 0});
    if (auto *version = findInChain<ze_device_ip_version_ext_t>(properties.pNext,
                                                                ZE_STRUCTURE_TYPE_DEVICE_IP_VERSION_EXT))
        version->ipVersion = device.description().ipVersion;
    if (auto *usable = findInChain<ze_device_usablemem_size_ext_properties_t>(
            properties.pNext, ZE_STRUCTURE_TYPE_DEVICE_USABLEMEM_SIZE_EXT_PROPERTIES))
        usable->currUsableMemSize = device.adapter().freeBytes();
}

void zeDeviceGetComputeProperties(Device &device, ze_device_compute_properties_t &properties) {
    fillOutput(properties, device.description().compute);
}

void zeDeviceGetModuleProperties(Device &device, ze_device_module_properties_t &properties) {
    fillOutput(properties, device.description().module);
    fillExtension(properties.pNext, ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES,
                  device.description().floatAtomics);
    uint32_t dotProducts = device.description().hasMatrixUnits ? ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DPAS : 0;
    if ((properties.flags & ZE_DEVICE_MODULE_FLAG_DP4A) != 0)
        dotProducts |= ZE_INTEL_DEVICE_MODULE_EXP_FLAG_DP4A;
    fillExtension<ze_intel_device_module_dp_exp_properties_t>(
        properties.pNext, ZE_STRUCTURE_INTEL_DEVICE_MODULE_DP_EXP_PROPERTIES, {.flags = dotProducts});
    fillExtension<ze_scheduling_hint_exp_properties_t>(properties.pNext,
                                                       ZE_STRUCTURE_TYPE_SCHEDULING_HINT_EXP_PROPERTIES, {});
    // No levels say that there is no ray tracing.
    fillExtension<ze_device_raytracing_ext_properties_t>(
        properties.pNext, ZE_STRUCTURE_TYPE_DEVICE_RAYTRACING_EXT_PROPERTIES, {});
}

void zeDeviceGetCommandQueueGroupProperties(Device &device, uint32_t &count,
                                            ze_command_queue_group_properties_t *properties) {
    enumerate(count, properties, device.description().queueGroups, [](auto &slot, const auto &group) {
        fillOutput(slot, group);
        // No kernel driver tells an engine's bandwidth. MPICH initialises neither stype nor pNext.
        if (slot.stype == ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES)
            fillExtension<ze_copy_bandwidth_exp_properties_t>(
                slot.pNext, ZE_STRUCTURE_TYPE_COPY_BANDWIDTH_EXP_PROPERTIES, {});
    });
}

void zeDeviceGetMemoryProperties(Device &device, uint32_t &count, ze_device_memory_properties_t *properties) {
    enumerate(count, properties, device.description().memories, [](auto &slot, const auto &memory) {
        fillOutput(slot, memory.basic);
        fillExtension(slot.pNext, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_EXT_PROPERTIES, memory.extended);
    });
}

void zeDeviceGetMemoryAccessProperties(Device &device, ze_device_memory_access_properties_t &properties) {
    fillOutput(properties, device.description().access);
}

void zeDeviceGetCacheProperties(Device &device, uint32_t &count, ze_device_cache_properties_t *properties) {
    enumerate(count, properties, device.description().caches, [&](auto &slot, const auto &cache) {
        fillOutput(slot, cache);
        fillExtension<ze_device_cache_line_size_ext_t>(
            slot.pNext, ZE_STRUCTURE_TYPE_DEVICE_CACHELINE_SIZE_EXT,
            {.cacheLineSize = device.description().cacheLineBytes});
    });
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

void zeDeviceGetExternalMemoryProperties(Device &device, ze_device_external_memory_properties_t &properties) {
    fillOutput(properties, device.description().externalMemory);
}

void zeDeviceCanAccessPeer(Device &device, Device &peer, ze_bool_t &value) {
    backend::Backend &backend = device.driver().backend();
    value = &device.card() == &peer.card() ||
            (&backend == &peer.driver().backend() && backend.features().kernels &&
             backend.memory().reachesPeer(device.adapter(), peer.adapter()));
}

void zeDeviceGetP2PProperties(Device &device, Device &peer, ze_device_p2p_properties_t &properties) {
    ze_bool_t reaches = 0;
    core::zeDeviceCanAccessPeer(device, peer, reaches);
    properties.flags = (reaches != 0 ? ZE_DEVICE_P2P_PROPERTY_FLAG_ACCESS : 0) |
                       (&device.card() == &peer.card() ? ZE_DEVICE_P2P_PROPERTY_FLAG_ATOMICS : 0);
    fillExtension(properties.pNext, ZE_STRUCTURE_TYPE_DEVICE_P2P_BANDWIDTH_EXP_PROPERTIES,
                  bandwidthBetween(device, peer));
}

} // namespace nadir::core
