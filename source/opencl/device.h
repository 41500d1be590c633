#pragma once

#include "opencl/level_zero.h"
#include "opencl/object.h"

namespace nadir::opencl {

class Platform;

/// What Level Zero says of a device. No `pNext` is valid.
struct DeviceFacts {
    explicit DeviceFacts(ze_device_handle_t handle);

    bool isHost() const {
        return device.deviceId == NADIR_HOST_DEVICE_ID && device.vendorId == intelVendorId;
    }
    bool isIntegrated() const { return (device.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED) != 0; }
    /// Its kernels can use any memory of the process.
    bool reachesPlainMemory() const { return access.sharedSystemAllocCapabilities != 0; }
    bool hasImages() const { return images.maxImageDims2D != 0; }
    /// Where buffers and sub-buffers start, in bytes: the size of the largest type, or what a texture on an
    /// NVIDIA GPU needs.
    size_t bufferAlignment() const { return device.vendorId == intelVendorId ? 128 : 512; }
    cl_device_svm_capabilities svmCapabilities() const;

    static constexpr uint32_t intelVendorId = 0x8086;

    ze_device_properties_t device{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    ze_eu_count_ext_t eus{ZE_STRUCTURE_TYPE_EU_COUNT_EXT};
    ze_device_compute_properties_t compute{ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    ze_float_atomic_ext_properties_t floatAtomics{ZE_STRUCTURE_TYPE_FLOAT_ATOMIC_EXT_PROPERTIES};
    ze_device_memory_access_properties_t access{ZE_STRUCTURE_TYPE_DEVICE_MEMORY_ACCESS_PROPERTIES};
    ze_device_image_properties_t images{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
    std::optional<ze_pci_address_ext_t> pci;
};

/// A root device lives as long as the process. Each clCreateSubDevices makes new objects for the same parts.
class Device : public Object<Device, cl_device_id>, public Counted {
public:
    static constexpr const char *noun = "a device";
    static constexpr cl_int invalid = CL_INVALID_DEVICE;

    Device(Platform &platform, ze_device_handle_t native, bool hostIsGpu);
    /// A part of `parent`.
    Device(Device &parent, ze_device_handle_t native);

    Platform &platform() const { return platform_; }
    ze_device_handle_t native() const { return native_; }
    const DeviceFacts &facts() const { return facts_; }
    cl_device_type type() const { return type_; }
    /// Null for a root device.
    const Ref<Device> &parent() const { return parent_; }
    const Device &root() const { return parent_ ? parent_->root() : *this; }
    bool isWithin(const Device &other) const {
        return this == &other || (parent_ && parent_->isWithin(other));
    }

private:
    Platform &platform_;
    Ref<Device> parent_;
    ze_device_handle_t native_;
    DeviceFacts facts_;
    cl_device_type type_;
};

/// The driver divides a device by its NUMA nodes, which on a GPU are its tiles.
inline constexpr cl_device_affinity_domain affinityDomains =
    CL_DEVICE_AFFINITY_DOMAIN_NUMA | CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE;

} // namespace nadir::opencl
