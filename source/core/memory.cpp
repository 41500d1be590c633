// The entry points that allocate, free and describe memory.

#include "os_interface/memory.h"
#include "base/error.h"
#include "core/context.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

void checkSize(const Device &device, size_t size, size_t alignment) {
    const uint64_t largest = device.description().device.maxMemAllocSize;
    if (size > largest)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "size is {}; the device's maxMemAllocSize is {}", size,
             largest);
    if (alignment > largest)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "alignment is {}, more than the device's maxMemAllocSize",
             alignment);
}

void *allocateOn(Context &context, Device &device, ze_memory_type_t type,
                 const ze_device_mem_alloc_desc_t &desc, size_t size, size_t alignment) {
    checkSize(context.requireMember(device), size, alignment);
    if (const size_t memories = device.description().memories.size(); desc.ordinal >= memories)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the memory ordinal is {}; the device's highest is {}",
             desc.ordinal, memories - 1);
    return context.allocations().add(device.backend().allocate(type, size, alignment), size, type, &device);
}

void *allocateForAll(Context &context, ze_memory_type_t type, size_t size, size_t alignment) {
    for (const Device *device : context.devices())
        checkSize(*device, size, alignment);
    return context.allocations().add(context.driver().backend().allocateHost(size, alignment), size, type,
                                     nullptr);
}

} // namespace

void zeMemAllocHost(Context &context, const ze_host_mem_alloc_desc_t &, size_t size, size_t alignment,
                    void *&address) {
    address = allocateForAll(context, ZE_MEMORY_TYPE_HOST, size, alignment);
}

void zeMemAllocDevice(Context &context, const ze_device_mem_alloc_desc_t &desc, size_t size, size_t alignment,
                      Device &device, void *&address) {
    address = allocateOn(context, device, ZE_MEMORY_TYPE_DEVICE, desc, size, alignment);
}

void zeMemAllocShared(Context &context, const ze_device_mem_alloc_desc_t &desc,
                      const ze_host_mem_alloc_desc_t &, size_t size, size_t alignment, Device *device,
                      void *&address) {
    address = device != nullptr ? allocateOn(context, *device, ZE_MEMORY_TYPE_SHARED, desc, size, alignment)
                                : allocateForAll(context, ZE_MEMORY_TYPE_SHARED, size, alignment);
}

void zeMemFree(Context &context, void *address) {
    context.allocations().free(address);
}

void zeMemGetAllocProperties(Context &context, const void *address,
                             ze_memory_allocation_properties_t &properties, ze_device_handle_t *device) {
    const auto allocation = context.allocations().find(address);
    properties.type = allocation ? allocation->type : ZE_MEMORY_TYPE_UNKNOWN;
    properties.id = allocation ? allocation->id : 0;
    properties.pageSize = os::pageSize();
    if (device != nullptr)
        *device = allocation && allocation->device != nullptr ? allocation->device->handle() : nullptr;
}

void zeMemGetAddressRange(Context &context, const void *address, void **base, size_t *size) {
    const Allocation allocation = context.allocations().require(address, "ptr");
    if (base != nullptr)
        *base = allocation.base;
    if (size != nullptr)
        *size = allocation.size;
}

} // namespace nadir::core
