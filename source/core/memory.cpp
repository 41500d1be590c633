// The entry points that allocate, free and describe memory.

#include "base/structures.h"
#include "core/external_memory.h"
#include "entry_points.h"

#include <bit>

namespace nadir::core {
namespace {

/// The pNext chains of an allocation's descriptors.
using Chains = std::initializer_list<const void *>;

bool relaxesSize(const void *chain) {
    const auto hasFlag = [&](ze_structure_type_t stype) {
        const auto *desc = findInChain<const ze_relaxed_allocation_limits_ext_desc_t>(chain, stype);
        return desc != nullptr && (desc->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXT_FLAG_MAX_SIZE) != 0;
    };
    // The experimental structure has the same members.
    return hasFlag(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXT_DESC) ||
           hasFlag(ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC);
}

void checkSize(const Device &device, size_t size, size_t alignment, Chains chains) {
    const uint64_t largest = device.description().device.maxMemAllocSize;
    if (size > largest && std::ranges::none_of(chains, relaxesSize))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "size is {}; the device's maxMemAllocSize is {}", size,
             largest);
    if (alignment > largest)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "alignment is {}, more than the device's maxMemAllocSize",
             alignment);
}

void checkOrdinal(const Device &device, const ze_device_mem_alloc_desc_t &desc) {
    if (const size_t memories = device.description().memories.size(); desc.ordinal >= memories)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the memory ordinal is {}; the device's highest is {}",
             desc.ordinal, memories - 1);
}

void *allocate(Context &context, Device *device, ze_memory_type_t type, size_t size, size_t alignment,
               Chains chains) {
    // Intel's driver takes 0 for all of what is imported.
    for (const void *chain : chains)
        if (size == 0)
            size = sizeOfImport(chain);
    if (size == 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "size is 0");
    if (device != nullptr)
        checkSize(context.requireMember(*device), size, alignment, chains);
    else
        for (const Device *user : context.devices())
            checkSize(*user, size, alignment, chains);

    // Programs pass the size of their element or buffer. Intel's driver takes that for the next power of two.
    alignment = std::bit_ceil(alignment);

    backend::MemoryManager &manager = context.driver().backend().memory();
    std::shared_ptr<backend::Physical> external;
    for (const void *chain : chains)
        if (!external && chain != nullptr)
            external = findExternalMemory(context, type == ZE_MEMORY_TYPE_DEVICE ? device : nullptr, chain,
                                          size, &backend::MemoryManager::createExportable);
    auto block = external ? manager.place({external}, size, alignment) : context.withRoom([&] {
        return manager.allocate(adapterOf(device), type, size, alignment);
    });
    return context.allocations().add(std::move(block), {.size = size, .type = type, .device = device});
}

void *mapSystemMemory(Context &context, const ze_external_memmap_sysmem_ext_desc_t &memory,
                      ze_host_mem_alloc_flags_t flags, size_t size) {
    if (size > memory.size)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "size is {}, but the system memory has {} bytes", size,
             memory.size);
    const bool isReadOnly = (flags & ZE_HOST_MEM_ALLOC_FLAG_MEM_READ_ONLY) != 0;
    return context.allocations().add(
        context.driver().importedMemory().map(memory.pSystemMemory, memory.size,
                                              isReadOnly ? os::Access::ReadOnly : os::Access::ReadWrite),
        {.size = memory.size, .type = ZE_MEMORY_TYPE_HOST_IMPORTED});
}

struct Located {
    Context &context;
    std::optional<Allocation> allocation;
};

/// Programs free and query through another context of the driver, and Intel's driver allows that.
inline Located locate(const void *address, Context &given) {
    if (const auto allocation = given.allocations().find(address))
        return {given, allocation};
    Context *owner = given.driver().contextHolding(address);
    return owner != nullptr ? Located{*owner, owner->allocations().find(address)} : Located{given};
}

Context &ownerOf(const void *address, Context &given) {
    return locate(address, given).context;
}

void exportAllocationIfAsked(Context &context, Device *device, const void *address, void *chain) {
    exportIfAsked(context, device, chain, [&] {
        const auto backing = context.share(context.allocations().require(address, "ptr"));
        if (backing.lease || backing.offset != 0)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "{} shares its memory with other allocations; allocate it with a "
                 "ze_external_memory_export_desc_t",
                 address);
        return backing.physical;
    });
}

} // namespace

void zeMemAllocHost(Context &context, const ze_host_mem_alloc_desc_t &desc, size_t size, size_t alignment,
                    void *&address) {
    const auto *own = findInChain<const ze_external_memmap_sysmem_ext_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMMAP_SYSMEM_EXT_DESC);
    address = own != nullptr ? mapSystemMemory(context, *own, desc.flags, size)
                             : allocate(context, nullptr, ZE_MEMORY_TYPE_HOST, size, alignment, {desc.pNext});
}

void zeMemAllocDevice(Context &context, const ze_device_mem_alloc_desc_t &desc, size_t size, size_t alignment,
                      Device &device, void *&address) {
    checkOrdinal(device, desc);
    address = allocate(context, &device, ZE_MEMORY_TYPE_DEVICE, size, alignment, {desc.pNext});
}

void zeMemAllocShared(Context &context, const ze_device_mem_alloc_desc_t &desc,
                      const ze_host_mem_alloc_desc_t &hostDesc, size_t size, size_t alignment, Device *device,
                      void *&address) {
    // Shared memory stays in no one memory of the device, and programs give 1 for it where there is only 0.
    if (device != nullptr && desc.ordinal != 1)
        checkOrdinal(*device, desc);
    address = allocate(context, device, ZE_MEMORY_TYPE_SHARED, size, alignment, {desc.pNext, hostDesc.pNext});
}

// Every free is deferred past the work that can use the memory. Programs free what a kernel still uses, other
// drivers forgive that, and here it would end the process.
void zeMemFree(Context &context, void *address) {
    ownerOf(address, context).free(address, false, Context::FreeMode::Deferred);
}

void zeMemFreeExt(Context &context, const ze_memory_free_ext_desc_t &desc, void *address) {
    const bool blocks = (desc.freePolicy & ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE) != 0;
    ownerOf(address, context)
        .free(address, false, blocks ? Context::FreeMode::Blocking : Context::FreeMode::Deferred);
}

void zexMemFreeRegisterCallbackExt(Context &context, zex_memory_free_callback_ext_desc_t &desc,
                                   void *address) {
    if (desc.pfnCallback == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "desc->pfnCallback is null");
    ownerOf(address, context).allocations().setFreeCallback(address, {desc.pfnCallback, desc.pUserData});
}

void zeMemGetAllocProperties(Context &given, const void *address,
                             ze_memory_allocation_properties_t &properties, ze_device_handle_t *device) {
    const auto [context, found] = locate(address, given);
    const Allocation allocation = found.value_or(Allocation{});
    if (properties.pNext != nullptr)
        exportAllocationIfAsked(context, allocation.device, address, properties.pNext);
    properties.type = allocation.type;
    properties.id = allocation.id;
    properties.pageSize = allocation.base != nullptr ? context.driver().pageSize() : 0;
    if (device != nullptr)
        *device = allocation.device != nullptr ? allocation.device->handle() : nullptr;
}

void zeMemGetAddressRange(Context &context, const void *address, void **base, size_t *size) {
    const auto allocation = locate(address, context).allocation;
    if (!allocation)
        fail(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND, "ptr is {}, which is in no allocation", address);
    if (base != nullptr)
        *base = allocation->base;
    if (size != nullptr)
        *size = allocation->size;
}

void zeMemSetAtomicAccessAttributeExp(Context &context, Device &device, const void *address, size_t size,
                                      ze_memory_atomic_attr_exp_flags_t atomics) {
    const ze_device_memory_access_properties_t &access = context.requireMember(device).description().access;
    const auto require = [&](uint32_t attribute, uint32_t capabilities, uint32_t capability) {
        if ((atomics & attribute) != 0 && (capabilities & capability) == 0)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "attr has {:#x}, and the device has no such atomics",
                 attribute);
    };
    require(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_HOST_ATOMICS, access.hostAllocCapabilities,
            ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
    require(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_DEVICE_ATOMICS, access.deviceAllocCapabilities,
            ZE_MEMORY_ACCESS_CAP_FLAG_ATOMIC);
    require(ZE_MEMORY_ATOMIC_ATTR_EXP_FLAG_SYSTEM_ATOMICS, access.sharedSingleDeviceAllocCapabilities,
            ZE_MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC);
    context.allocations().checkRange(address, size, "ptr");
    context.allocations().setAtomics(address, atomics);
}

void zeMemGetAtomicAccessAttributeExp(Context &context, Device &device, const void *address, size_t size,
                                      ze_memory_atomic_attr_exp_flags_t &atomics) {
    context.requireMember(device);
    context.allocations().checkRange(address, size, "ptr");
    atomics = context.allocations().atomics(address);
}

void zeContextMakeMemoryResident(Context &context, Device &device, void *address, size_t size) {
    context.checkReach(device, address, size);
    context.driver().backend().memory().makeResident(device.adapter(), address, size);
}

// A hint. What is resident stays so until it is freed. The kernel evicts when memory runs short.
void zeContextEvictMemory(Context &context, Device &device, void *address, size_t size) {
    context.checkReach(device, address, size);
}

} // namespace nadir::core
