#include "opencl/device.h"

#include "base/list_of.h"
#include "opencl/thunk.h"
#include "os_interface/clock.h"

namespace nadir::opencl {
namespace {

void clCreateSubDevices(Device &device, const cl_device_partition_property *properties, cl_uint room,
                        cl_device_id *handles, cl_uint *count) {
    requirePointer(properties, "properties");
    const std::vector<ze_device_handle_t> parts = listOf(ze.DeviceGetSubDevices, device.native());
    if (parts.empty())
        refuse(CL_INVALID_VALUE, "the device has no parts; NADIR_HOST_PARTITION gives the host some");
    if (properties[0] != CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN ||
        (properties[1] != CL_DEVICE_AFFINITY_DOMAIN_NUMA &&
         properties[1] != CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) ||
        properties[2] != 0)
        refuse(CL_INVALID_VALUE,
               "the device is partitioned only by the affinity domains NUMA and NEXT_PARTITIONABLE");
    if (handles != nullptr && room < parts.size())
        refuse(CL_INVALID_VALUE, "num_devices is {}, and the device has {} parts", room, parts.size());
    std::vector<Ref<Device>> made;
    for (size_t i = 0; handles != nullptr && i < parts.size(); ++i)
        made.push_back(make<Device>(device, parts[i]));
    std::ranges::transform(made, handles, handOut<Device>);
    if (count != nullptr)
        *count = static_cast<cl_uint>(parts.size());
}

void clRetainDevice(Device &device) {
    if (device.parent())
        retainObject(device);
}

void clReleaseDevice(Device &device) {
    if (device.parent())
        releaseObject(device);
}

void clGetHostTimer(Device &, cl_ulong *host) {
    requirePointer(host, "host_timestamp");
    *host = os::rawMonotonicTime().count();
}

/// The times of events are given on the host's clock, so that is the device's too.
void clGetDeviceAndHostTimer(Device &device, cl_ulong *own, cl_ulong *host) {
    requirePointer(own, "device_timestamp");
    clGetHostTimer(device, host);
    *own = *host;
}

} // namespace

DeviceFacts::DeviceFacts(ze_device_handle_t handle) {
    device.pNext = &eus;
    check(ze.DeviceGetProperties(handle, &device));
    check(ze.DeviceGetComputeProperties(handle, &compute));
    module.pNext = &floatAtomics;
    check(ze.DeviceGetModuleProperties(handle, &module));
    check(ze.DeviceGetMemoryAccessProperties(handle, &access));
    check(ze.DeviceGetImageProperties(handle, &images));
    if (ze_pci_ext_properties_t bus{ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
        !isHost() && ze.DevicePciGetPropertiesExt(handle, &bus) == ZE_RESULT_SUCCESS)
        pci = bus.address;
}

cl_device_svm_capabilities DeviceFacts::svmCapabilities() const {
    const auto has = [&](ze_memory_access_cap_flags_t flag) {
        return (access.sharedSingleDeviceAllocCapabilities & flag) != 0;
    };
    return (has(ZE_MEMORY_ACCESS_CAP_FLAG_RW) ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : 0) |
           (has(ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT) ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
           (has(ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC) ? CL_DEVICE_SVM_ATOMICS : 0) |
           (reachesPlainMemory() ? CL_DEVICE_SVM_FINE_GRAIN_SYSTEM : 0);
}

Device::Device(Platform &platform, ze_device_handle_t native, bool hostIsGpu)
    : platform_(platform),
      native_(native),
      facts_(native),
      type_(facts_.isHost() && !hostIsGpu ? CL_DEVICE_TYPE_CPU : CL_DEVICE_TYPE_GPU) {}

Device::Device(Device &parent, ze_device_handle_t native)
    : platform_(parent.platform_), parent_(&parent), native_(native), facts_(native), type_(parent.type_) {}

void bindDevices(EntryPoints &entries) {
    BIND(clCreateSubDevices);
    BIND(clRetainDevice);
    BIND(clReleaseDevice);
    BIND_AS(clRetainDeviceEXT, clRetainDevice);
    BIND_AS(clReleaseDeviceEXT, clReleaseDevice);
    BIND(clGetHostTimer);
    BIND(clGetDeviceAndHostTimer);
}

} // namespace nadir::opencl
