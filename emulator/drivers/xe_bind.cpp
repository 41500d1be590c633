// xe's address spaces.
#include "drivers/queries.h"
#include "drivers/xe_client.h"

namespace nadir::emulator {
namespace {

/// Sets of indices into the page attribute table that the kernel programs.
struct PageAttributes {
    std::uint32_t valid;
    /// With the CPU's caches.
    std::uint32_t coherent;
    std::uint32_t compressed = 0;
};

constexpr std::uint32_t indices(std::initializer_list<unsigned> list) {
    std::uint32_t set = 0;
    for (const unsigned index : list)
        set |= 1U << index;
    return set;
}

PageAttributes pageAttributesOf(const Gpu &gpu) {
    constexpr std::uint32_t reserved = indices({16, 17, 18, 19});
    // Battlemage lacks the last class of service.
    constexpr std::uint32_t lastClass = indices({28, 29, 30, 31});
    // Xe3 has one entry that is both.
    const std::uint32_t both = gpu.version >= 3000 ? indices({16}) : 0;
    if (gpu.version >= 2000)
        return {(~reserved | both) & ~(gpu.version == 2001 ? lastClass : 0),
                indices({1, 2, 4, 5, 7, 22, 23, 26, 27, 30, 31}) | both,
                indices({9, 10, 11, 12, 14, 15, 21, 25, 29}) | both};
    if (gpu.isPonteVecchio())
        return {0xff, indices({3, 5, 7})};
    return gpu.version >= 1270 ? PageAttributes{0x1f, indices({3, 4})} : PageAttributes{0xf, indices({0})};
}

} // namespace

Reply XeClient::createAddressSpace(drm_xe_vm_create &request) {
    const std::uint32_t flags = request.flags;
    const bool scratch = flags & DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE;
    require(zero(request.extensions, request.reserved));
    require(!(flags & ~(DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE | DRM_XE_VM_CREATE_FLAG_LR_MODE |
                        DRM_XE_VM_CREATE_FLAG_FAULT_MODE | DRM_XE_VM_CREATE_FLAG_NO_VM_OVERCOMMIT)));
    if (flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE)
        require(card.gpu().hasPageFaults() && (flags & DRM_XE_VM_CREATE_FLAG_LR_MODE) &&
                (!scratch || card.gpu().version >= 2000));
    else
        require(!(flags & DRM_XE_VM_CREATE_FLAG_NO_VM_OVERCOMMIT));
    request.vm_id = addressSpaces_.add(std::make_shared<Vm>(
        Vm{flags, std::make_shared<AddressSpace>(card.gpu().addressBits(), scratch),
           std::make_shared<Queue>(machine, card, usage, std::nullopt, Queue::Policy())}));
    return 0;
}

Reply XeClient::destroyAddressSpace(const drm_xe_vm_destroy &request) {
    require(zero(request.pad, request.reserved));
    const std::shared_ptr<Vm> vm = addressSpaces_.at(request.vm_id);
    // The kernel preempts these queues to move memory, so they hold on to their address space.
    for (const auto &[id, queue] : queues_)
        require(queue.vm != vm || !queue.jobs->engine() || !vm->longRunning() || vm->faults(), EBUSY);
    for (const auto &[id, queue] : queues_)
        if (queue.vm == vm)
            queue.jobs->ban();
    vm->bindings->ban();
    vm->memory->unmap(0, std::uint64_t{1} << card.gpu().addressBits());
    addressSpaces_.remove(request.vm_id);
    return 0;
}

Reply XeClient::reportFaults(const Caller &caller, drm_xe_vm_get_property &request) {
    require(zero(request.extensions, request.pad, request.reserved));
    const Vm &vm = *addressSpaces_.at(request.vm_id);
    require(request.property == DRM_XE_VM_GET_PROPERTY_FAULTS);
    std::string reply;
    for (const AddressSpace::Fault &fault : vm.memory->faults()) {
        xe_vm_fault entry{.address = fault.address & ~std::uint64_t{4095}, .address_precision = 4096};
        entry.access_type = fault.writes ? FAULT_ACCESS_TYPE_WRITE : FAULT_ACCESS_TYPE_READ;
        entry.fault_type = fault.mapped ? FAULT_TYPE_WRITE_ACCESS : FAULT_TYPE_NOT_PRESENT;
        reply += bytesOf(entry);
    }
    require(request.size <= reply.size() && request.size % sizeof(xe_vm_fault) == 0);
    caller.copyOut(request.data, reply.substr(0, request.size));
    request.size = request.size ? request.size : reply.size();
    return 0;
}

void XeClient::checkBinding(const drm_xe_vm_bind_op &operation, const Vm &vm) {
    note("op={} obj={} offset={:#x} addr={:#x} range={:#x} pat_index={} flags={:#x} ", operation.op,
         operation.obj, operation.obj_offset, operation.addr, operation.range, operation.pat_index,
         operation.flags);
    const Gpu &gpu = card.gpu();
    const bool maps = operation.op == DRM_XE_VM_BIND_OP_MAP;
    const bool null = operation.flags & DRM_XE_VM_BIND_FLAG_NULL;
    const bool decompresses = operation.flags & DRM_XE_VM_BIND_FLAG_DECOMPRESS;
    const bool unmapsAll = operation.op == DRM_XE_VM_BIND_OP_UNMAP_ALL;
    const std::uint64_t end = std::uint64_t{1} << gpu.addressBits();
    const std::uint64_t positions = operation.obj_offset | operation.addr | operation.range;
    const PageAttributes attributes = pageAttributesOf(gpu);
    require(operation.pat_index < 32 && (attributes.valid >> operation.pat_index & 1));
    const bool coherent = attributes.coherent >> operation.pat_index & 1;
    const bool compressed = attributes.compressed >> operation.pat_index & 1;

    require(operation.op <= DRM_XE_VM_BIND_OP_PREFETCH);
    // As in a kernel without shared virtual memory, the CPU's address space cannot be mirrored.
    require(!(operation.flags & ~(DRM_XE_VM_BIND_FLAG_READONLY | DRM_XE_VM_BIND_FLAG_IMMEDIATE |
                                  DRM_XE_VM_BIND_FLAG_NULL | DRM_XE_VM_BIND_FLAG_DUMPABLE |
                                  DRM_XE_VM_BIND_FLAG_CHECK_PXP | DRM_XE_VM_BIND_FLAG_DECOMPRESS)));
    require(!null || (maps && !operation.obj_offset));
    require(!decompresses || (maps && !compressed));
    require((operation.obj != 0) == (unmapsAll || (maps && !null)));
    require(unmapsAll ? zero(operation.addr, operation.range) : operation.range != 0);
    require(operation.op != DRM_XE_VM_BIND_OP_MAP_USERPTR || (coherent && !compressed));
    require(positions % 4096 == 0 && operation.range <= end && operation.addr <= end - operation.range);
    if (const std::uint32_t region = operation.prefetch_mem_region_instance)
        require(operation.op == DRM_XE_VM_BIND_OP_PREFETCH &&
                (static_cast<int>(region) == DRM_XE_CONSULT_MEM_ADVISE_PREF_LOC ||
                 (region < 32 && (xeRegionMask(card) >> region & 1))));
    require(!decompresses || (gpu.version >= 2000 && gpu.discrete()), EOPNOTSUPP);
    if (!operation.obj)
        return;

    const BufferObject &object = *objects.at(operation.obj);
    const bool foreign = isForeign(object);
    require(operation.range <= object.size && operation.obj_offset <= object.size - operation.range);
    require(!object.privateTo || object.privateTo.get() == &vm);
    require(foreign || !object.mayBeInVram || positions % gpu.vramPageSize() == 0);
    require(coherent || !(foreign || object.cachedByCpu));
    require(!compressed || (object.compressible && !foreign));
}

std::function<void()> XeClient::prepareBinding(const Caller &caller, const drm_xe_vm_bind_op &operation,
                                               const Vm &vm) {
    AddressSpace::Mapping mapping{operation.obj ? objects.at(operation.obj) : nullptr, operation.obj_offset,
                                  operation.range, (operation.flags & DRM_XE_VM_BIND_FLAG_READONLY) != 0};
    if (operation.op == DRM_XE_VM_BIND_OP_MAP_USERPTR) {
        const bool deferred = vm.faults() && !(operation.flags & DRM_XE_VM_BIND_FLAG_IMMEDIATE);
        require(deferred ||
                    SharedMemory::canPin(caller.thread, operation.userptr, mapping.size, !mapping.readOnly),
                EFAULT);
        mapping.object =
            std::make_shared<BufferObject>(binding, mapping.size, caller.process(), operation.userptr);
        mapping.offset = 0;
    }
    if (const auto &object = mapping.object; object && (object->region == 0 || isForeign(*object))) {
        // Only GPUs with page faults have the bit. In fault mode the kernel moves an object that may lie in
        // VRAM.
        const Gpu &gpu = card.gpu();
        const bool hasOnePlacement = !object->owner && (isForeign(*object) || !object->mayBeInVram);
        mapping.takesAtomics =
            !gpu.hasPageFaults() || (vm.faults() && object->mayBeInVram) ||
            (!gpu.isPonteVecchio() && (!gpu.discrete() || !vm.longRunning() || hasOnePlacement));
    }
    return [memory = vm.memory, kind = operation.op, address = operation.addr, mapping] {
        if (kind == DRM_XE_VM_BIND_OP_MAP || kind == DRM_XE_VM_BIND_OP_MAP_USERPTR)
            memory->map(address, mapping);
        else if (kind == DRM_XE_VM_BIND_OP_UNMAP)
            memory->unmap(address, mapping.size);
        else if (kind == DRM_XE_VM_BIND_OP_UNMAP_ALL)
            memory->unmapObject(*mapping.object);
    };
}

Reply XeClient::bind(const Caller &caller, const drm_xe_vm_bind &request) {
    note("vm={} ", request.vm_id);
    Vm &vm = *addressSpaces_.at(request.vm_id, EINVAL);
    require(zero(request.pad, request.pad2, request.reserved, request.extensions));
    require(request.num_syncs <= DRM_XE_MAX_SYNCS);
    const auto operations =
        request.num_binds == 1
            ? std::vector{request.bind}
            : caller.readArray<drm_xe_vm_bind_op>(request.vector_of_binds, request.num_binds);
    for (const drm_xe_vm_bind_op &operation : operations)
        checkBinding(operation, vm);
    Queue &queue = request.exec_queue_id ? *queues_.at(request.exec_queue_id).jobs : *vm.bindings;
    require(!request.exec_queue_id || (!queue.engine() && queues_.at(request.exec_queue_id).vm.get() == &vm));
    const Syncs syncs = readSyncs(caller, request.syncs, request.num_syncs, vm);
    if (syncs.userFence) {
        require(!operations.empty(), EOPNOTSUPP);
        caller.read<std::uint64_t>(syncs.userFence->addr);
    }

    Job job{.after = syncs.after};
    std::vector<std::function<void()>> steps;
    std::erase_if(vm.changes, [](const Vm::Change &change) { return change.fence.signalled(); });
    std::vector<Vm::Change> changes;
    for (const drm_xe_vm_bind_op &operation : operations) {
        constexpr std::uint64_t tableSpan = 2 << 20;
        const Vm::Change::Range pages{operation.addr, operation.addr + operation.range};
        const Vm::Change::Range tables{pages.start / tableSpan * tableSpan,
                                       (pages.end + tableSpan - 1) / tableSpan * tableSpan};
        const bool hasTable = vm.memory->endOfOverlap(tables.start, tables.end - tables.start);
        changes.push_back({pages, hasTable ? pages : tables, job.done(),
                           syncs.userFence && operation.op != DRM_XE_VM_BIND_OP_UNMAP});
        for (const Vm::Change &earlier : vm.changes) {
            require(!earlier.awaitsUserFence || !earlier.pages.overlaps(pages), EBUSY);
            if (earlier.tables.overlaps(changes.back().tables))
                job.after.add(earlier.fence);
        }
        steps.push_back(prepareBinding(caller, operation, vm));
    }
    const bool waits = !job.after.signalled() || queue.jobCount() > 0;
    if (waits)
        vm.changes.insert(vm.changes.end(), changes.begin(), changes.end());
    // Here the user fence is at an address of the CPU.
    const Caller program{.thread = waits && syncs.userFence ? caller.process() : caller.thread};
    job.finish = [steps = std::move(steps), program, userFence = syncs.userFence] {
        for (const std::function<void()> &step : steps)
            step();
        try {
            if (userFence)
                program.write(userFence->addr, userFence->timeline_value);
        } catch (const Errno &) {
            fmt::print(stderr, "nadir-emulate: a binding's user fence at {:#x} cannot be written\n",
                       userFence->addr);
        }
    };
    syncs.signalWith(job.done());
    queue.submit(std::move(job));
    return 0;
}

} // namespace nadir::emulator
