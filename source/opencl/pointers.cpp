// Memory that programs hold by pointer: shared virtual memory, and Intel's unified shared memory. Both are
// Level Zero's allocations.

#include "opencl/mapping.h"
#include "opencl/memory.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

#include <bit>

namespace nadir::opencl {
namespace {

void checkAllocation(const Context &context, size_t size, cl_uint alignment) {
    if (size == 0 || size > context.maxAllocationBytes())
        refuse(CL_INVALID_BUFFER_SIZE, "size is {}; it must be from 1 to {}", size,
               context.maxAllocationBytes());
    if (alignment != 0 && !std::has_single_bit(alignment))
        refuse(CL_INVALID_VALUE, "alignment is {}, which is no power of two", alignment);
}

Allocation allocateFor(Context &context, ze_memory_type_t type, const Device *device, size_t size,
                       cl_uint alignment) {
    checkAllocation(context, size, alignment);
    return context.allocate(type, device, size,
                            std::max<size_t>(alignment, context.home().facts().bufferAlignment()),
                            CL_OUT_OF_RESOURCES);
}

void enqueueCopy(Queue &queue, const Command &command, void *to, const void *from, size_t size) {
    if (size != 0) {
        requirePointer(to, "dst_ptr");
        requirePointer(from, "src_ptr");
    }
    refuseOverlap(to, from, size);
    queue.enqueue(command, copyAction(to, from, size));
}

template <cl_command_type type>
void enqueueFill(Queue &queue, void *to, const void *pattern, size_t patternSize, size_t size,
                 Events events) {
    if (size != 0)
        requirePointer(to, "the pointer to fill");
    queue.enqueue(
        {type, events},
        fillAction(to, checkedPattern(pattern, patternSize, std::bit_cast<uintptr_t>(to), size), size));
}

struct Span {
    const void *start;
    size_t size;
};

/// A size of 0 means the whole allocation.
Span checkedSpan(const Context &context, const void *start, size_t size) {
    requirePointer(start, "a pointer");
    if (context.typeOf(start) == ZE_MEMORY_TYPE_UNKNOWN && context.home().facts().reachesPlainMemory())
        return {start, size};
    void *base = nullptr;
    size_t bytes = 0;
    check(ze.MemGetAddressRange(context.native(), start, &base, &bytes), CL_INVALID_VALUE);
    if (const size_t room = bytes - (std::bit_cast<uintptr_t>(start) - std::bit_cast<uintptr_t>(base));
        size > room)
        refuse(CL_INVALID_VALUE, "the size is {}, and the allocation has {} bytes from {} on", size, room,
               start);
    return size != 0 ? Span{start, size} : Span{base, bytes};
}

void enqueueMigration(Queue &queue, const Command &command, std::vector<Span> ranges,
                      cl_mem_migration_flags flags) {
    checkMigrationFlags(flags);
    if ((flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0)
        ranges.clear();
    queue.enqueue(command, [ranges = std::move(ranges)](Submission &submission) {
        for (const Span &range : ranges)
            check(ze.CommandListAppendMemoryPrefetch(submission.list(), range.start, range.size));
    });
}

// Shared virtual memory.

void *clSVMAlloc(Context &context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
    constexpr cl_svm_mem_flags kinds = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    if ((flags & ~(kernelAccessFlags | kinds)) != 0 || std::popcount(flags & kernelAccessFlags) > 1 ||
        (flags & kinds) == CL_MEM_SVM_ATOMICS)
        refuse(CL_INVALID_VALUE, "flags is {:#x}, which has bits that are unknown or do not go together",
               flags);
    const cl_device_svm_capabilities needed = ((flags & kinds) != 0 ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0) |
                                              ((flags & CL_MEM_SVM_ATOMICS) != 0 ? CL_DEVICE_SVM_ATOMICS : 0);
    if ((needed & ~context.home().facts().svmCapabilities()) != 0)
        refuse(CL_INVALID_VALUE, "flags is {:#x}, and the device has no such memory", flags);
    return allocateFor(context, ZE_MEMORY_TYPE_SHARED, context.isOneCard() ? &context.home() : nullptr, size,
                       alignment)
        .release();
}

void clSVMFree(Context &context, void *address) {
    if (address != nullptr)
        context.freeForApplication(address, false);
}

using FreeFunction = void(CL_CALLBACK *)(cl_command_queue, cl_uint, void **, void *);

void clEnqueueSVMFree(Queue &queue, cl_uint count, void **given, FreeFunction function, void *userData,
                      Events events) {
    const std::span list = optionalList(count, given, "svm_pointers");
    struct Call {
        FreeFunction function;
        cl_command_queue queue;
        std::vector<void *> addresses;
        void *userData;
    };
    const FreeFunction freeAll = [](cl_command_queue, cl_uint length, void **addresses, void *context) {
        for (void *address : std::span(addresses, length))
            const Allocation freed(static_cast<std::byte *>(address),
                                   {static_cast<ze_context_handle_t>(context)});
    };
    // The host may use the memory until the command's turn has come.
    const Call call{function != nullptr ? function : freeAll,
                    queue.handle(),
                    {list.begin(), list.end()},
                    function != nullptr ? userData : queue.context().native()};
    queue.enqueue({CL_COMMAND_SVM_FREE, events}, [call](Submission &submission) {
        const auto run = [](void *data) {
            const std::unique_ptr<Call> own(static_cast<Call *>(data));
            own->function(own->queue, static_cast<cl_uint>(own->addresses.size()), own->addresses.data(),
                          own->userData);
        };
        auto own = std::make_unique<Call>(call);
        submission.append(true, ze.CommandListAppendHostFunction, +run, own.get(), nullptr);
        std::ignore = own.release();
    });
}

void clEnqueueSVMMemcpy(Queue &queue, cl_bool blocks, void *to, const void *from, size_t size,
                        Events events) {
    enqueueCopy(queue, {CL_COMMAND_SVM_MEMCPY, events, blocks}, to, from, size);
}

// The host can always use shared memory.

void clEnqueueSVMMap(Queue &queue, cl_bool blocks, cl_map_flags flags, void *address, size_t size,
                     Events events) {
    requirePointer(address, "svm_ptr");
    if (size == 0)
        refuse(CL_INVALID_VALUE, "size is 0");
    checkMapFlags(flags);
    queue.enqueue({CL_COMMAND_SVM_MAP, events, blocks}, [](Submission &) {});
}

void clEnqueueSVMUnmap(Queue &queue, void *address, Events events) {
    requirePointer(address, "svm_ptr");
    queue.enqueue({CL_COMMAND_SVM_UNMAP, events}, [](Submission &) {});
}

void clEnqueueSVMMigrateMem(Queue &queue, cl_uint count, const void **addresses, const size_t *sizes,
                            cl_mem_migration_flags flags, Events events) {
    std::vector<Span> ranges;
    for (const void *address : requiredList(count, addresses, "svm_pointers"))
        ranges.push_back(checkedSpan(queue.context(), address, sizes != nullptr ? sizes[ranges.size()] : 0));
    enqueueMigration(queue, {CL_COMMAND_SVM_MIGRATE_MEM, events}, std::move(ranges), flags);
}

// Unified shared memory.

void *allocateUnified(Context &context, ze_memory_type_t type, Device *device,
                      const cl_mem_properties_intel *properties, size_t size, cl_uint alignment) {
    constexpr cl_bitfield placements =
        CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
    // The flags are hints, which are only kept for the query.
    cl_bitfield flags = 0;
    readProperties(properties, CL_INVALID_PROPERTY,
                   [&](cl_mem_properties_intel name, cl_mem_properties_intel value) {
                       flags = value;
                       return name == CL_MEM_ALLOC_FLAGS_INTEL &&
                              (value & ~(placements | CL_MEM_ALLOC_WRITE_COMBINED_INTEL)) == 0 &&
                              (value & placements) != placements;
                   });
    Allocation allocation = allocateFor(
        context, type, device != nullptr ? &context.requireMember(*device) : nullptr, size, alignment);
    context.setAllocationFlags(allocation.get(), flags);
    return allocation.release();
}

void *clHostMemAllocINTEL(Context &context, const cl_mem_properties_intel *properties, size_t size,
                          cl_uint alignment) {
    return allocateUnified(context, ZE_MEMORY_TYPE_HOST, nullptr, properties, size, alignment);
}

void *clDeviceMemAllocINTEL(Context &context, Device &device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment) {
    return allocateUnified(context, ZE_MEMORY_TYPE_DEVICE, &device, properties, size, alignment);
}

void *clSharedMemAllocINTEL(Context &context, cl_device_id device, const cl_mem_properties_intel *properties,
                            size_t size, cl_uint alignment) {
    return allocateUnified(context, ZE_MEMORY_TYPE_SHARED,
                           device != nullptr ? &objectOf<Device>(device) : nullptr, properties, size,
                           alignment);
}

void clMemBlockingFreeINTEL(Context &context, void *address) {
    if (address != nullptr)
        context.freeForApplication(address, true);
}

cl_unified_shared_memory_type_intel unifiedTypeOf(ze_memory_type_t type) {
    switch (type) {
    case ZE_MEMORY_TYPE_HOST:
        return CL_MEM_TYPE_HOST_INTEL;
    case ZE_MEMORY_TYPE_DEVICE:
        return CL_MEM_TYPE_DEVICE_INTEL;
    case ZE_MEMORY_TYPE_SHARED:
        return CL_MEM_TYPE_SHARED_INTEL;
    default:
        return CL_MEM_TYPE_UNKNOWN_INTEL;
    }
}

void clGetMemAllocInfoINTEL(Context &context, const void *address, cl_mem_info_intel name, Query query) {
    ze_device_handle_t owner = nullptr;
    const ze_memory_type_t type = context.typeOf(address, &owner);
    void *base = nullptr;
    size_t size = 0;
    if (type != ZE_MEMORY_TYPE_UNKNOWN)
        check(ze.MemGetAddressRange(context.native(), address, &base, &size));
    const auto device = std::ranges::find(context.devices(), owner, &Device::native);
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return query.give<cl_unified_shared_memory_type_intel>(unifiedTypeOf(type));
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return query.give<void *>(base);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return query.give<size_t>(size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return query.give<cl_device_id>(device != context.devices().end() ? (*device)->handle() : nullptr);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return query.give<cl_mem_alloc_flags_intel>(context.allocationFlags(base));
    default:
        refuseQuery(name);
    }
}

void clEnqueueMemcpyINTEL(Queue &queue, cl_bool blocks, void *to, const void *from, size_t size,
                          Events events) {
    enqueueCopy(queue, {CL_COMMAND_MEMCPY_INTEL, events, blocks}, to, from, size);
}

void clEnqueueMemsetINTEL(Queue &queue, void *to, cl_int value, size_t size, Events events) {
    const auto byte = static_cast<uint8_t>(value);
    enqueueFill<CL_COMMAND_MEMFILL_INTEL>(queue, to, &byte, 1, size, events);
}

void clEnqueueMigrateMemINTEL(Queue &queue, const void *address, size_t size, cl_mem_migration_flags flags,
                              Events events) {
    enqueueMigration(queue, {CL_COMMAND_MIGRATEMEM_INTEL, events},
                     {checkedSpan(queue.context(), address, size)}, flags);
}

// The extension defines no advice yet.
void clEnqueueMemAdviseINTEL(Queue &queue, const void *address, size_t size, cl_mem_advice_intel advice,
                             Events events) {
    checkedSpan(queue.context(), address, size);
    if (advice != 0)
        refuse(CL_INVALID_VALUE, "advice is {}; the only one is 0", advice);
    queue.enqueue({CL_COMMAND_MEMADVISE_INTEL, events}, [](Submission &) {});
}

} // namespace

void bindPointers(EntryPoints &entries) {
    BIND(clSVMAlloc);
    BIND(clSVMFree);
    BIND(clEnqueueSVMFree);
    BIND(clEnqueueSVMMemcpy);
    BIND_AS(clEnqueueSVMMemFill, enqueueFill<CL_COMMAND_SVM_MEMFILL>);
    BIND(clEnqueueSVMMap);
    BIND(clEnqueueSVMUnmap);
    BIND(clEnqueueSVMMigrateMem);

    BIND_EXTENSION(clHostMemAllocINTEL);
    BIND_EXTENSION(clDeviceMemAllocINTEL);
    BIND_EXTENSION(clSharedMemAllocINTEL);
    BIND_EXTENSION_AS(clMemFreeINTEL, clSVMFree);
    BIND_EXTENSION(clMemBlockingFreeINTEL);
    BIND_EXTENSION(clGetMemAllocInfoINTEL);
    BIND_EXTENSION(clEnqueueMemcpyINTEL);
    BIND_EXTENSION_AS(clEnqueueMemFillINTEL, enqueueFill<CL_COMMAND_MEMFILL_INTEL>);
    BIND_EXTENSION(clEnqueueMemsetINTEL);
    BIND_EXTENSION(clEnqueueMigrateMemINTEL);
    BIND_EXTENSION(clEnqueueMemAdviseINTEL);
}

} // namespace nadir::opencl
