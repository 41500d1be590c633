// The entry points of virtual and physical memory.

#include "base/error.h"
#include "core/external_memory.h"
#include "entry_points.h"

namespace nadir::core {

ze_physical_mem_handle_t PhysicalMemories::add(std::unique_ptr<PhysicalMemory> memory) {
    auto *handle = memory->handle();
    const std::lock_guard lock(mutex_);
    byHandle_.emplace(handle, std::move(memory));
    return handle;
}

const PhysicalMemory *PhysicalMemories::find(const void *handle) {
    const std::lock_guard lock(mutex_);
    const auto found = byHandle_.find(handle);
    return found != byHandle_.end() ? found->second.get() : nullptr;
}

const PhysicalMemory &PhysicalMemories::require(const PhysicalMemory &memory) {
    const PhysicalMemory *own = find(memory.handle());
    if (own == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the physical memory was created on another context");
    return *own;
}

void PhysicalMemories::destroy(const PhysicalMemory &memory) {
    const void *handle = require(memory).handle();
    const std::lock_guard lock(mutex_);
    byHandle_.erase(handle);
}

void zePhysicalMemCreate(Context &context, Device *device, ze_physical_mem_desc_t &desc,
                         ze_physical_mem_handle_t &handle) {
    if ((desc.flags & ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST) != 0)
        device = nullptr;
    else if (device == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "hDevice is null, but desc->flags asks for device memory");
    else
        context.requireMember(*device);
    backend::MemoryManager &manager = context.driver().backend().memory();
    if (desc.size % manager.pageSize() != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "desc->size is {}, not a multiple of the page size, {}",
             desc.size, manager.pageSize());
    auto physical =
        findExternalMemory(context, device, desc.pNext, desc.size, &backend::MemoryManager::createPhysical);
    if (!physical)
        physical = context.withRoom([&] { return manager.createPhysical(adapterOf(device), desc.size); });
    handle = context.physicalMemories().add(std::make_unique<PhysicalMemory>(physical, desc.size, device));
}

void zePhysicalMemDestroy(Context &context, PhysicalMemory &memory) {
    context.physicalMemories().destroy(memory);
}

void zePhysicalMemGetProperties(Context &context, PhysicalMemory &memory,
                                ze_physical_mem_properties_t &properties) {
    const Allocation &allocation = context.physicalMemories().require(memory).allocation();
    exportIfAsked(context, allocation.device, properties.pNext, [&] { return memory.physical(); });
    properties.id = allocation.id;
    properties.size = allocation.size;
}

void zeVirtualMemQueryPageSize(Context &context, Device &device, size_t, size_t &pageSize) {
    pageSize = context.requireMember(device).driver().pageSize();
}

void zeVirtualMemReserve(Context &context, const void *wish, size_t size, void *&start) {
    start = context.allocations().reservations().reserve(wish, size);
}

void zeVirtualMemFree(Context &context, const void *start, size_t size) {
    context.allocations().reservations().free(start, size);
}

void zeVirtualMemMap(Context &context, const void *start, size_t size, PhysicalMemory &memory, size_t offset,
                     ze_memory_access_attribute_t access) {
    Allocation allocation = context.physicalMemories().require(memory).allocation();
    if (const size_t page = context.driver().pageSize(); offset % page != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "offset is {}, not a multiple of the page size, {}",
             offset, page);
    if (size > allocation.size || offset > allocation.size - size)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "{} bytes are asked for from {} on, but the physical memory has {}", size, offset,
             allocation.size);
    allocation.base = static_cast<std::byte *>(const_cast<void *>(start));
    allocation.size = size;
    allocation.id = Allocation::nextId();
    context.allocations().reservations().map({allocation, {memory.physical(), offset}}, access);
}

void zeVirtualMemUnmap(Context &context, const void *start, size_t size) {
    context.allocations().reservations().unmap(start, size);
}

void zeVirtualMemSetAccessAttribute(Context &context, const void *start, size_t size,
                                    ze_memory_access_attribute_t access) {
    context.allocations().reservations().setAccess(start, size, access);
}

void zeVirtualMemGetAccessAttribute(Context &context, const void *start, size_t size,
                                    ze_memory_access_attribute_t &access, size_t &length) {
    std::tie(access, length) = context.allocations().reservations().access(start, size);
}

} // namespace nadir::core
