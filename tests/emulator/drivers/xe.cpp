// xe's ioctls on buffers, address spaces and queues.
#include "drivers/queries.h"
#include "drivers/xe_queue.h"

#include <fmt/format.h>

#include <xe_drm.h>

#include <bit>

namespace nadir::emulator {
namespace {

std::uint64_t pointOf(const drm_xe_sync &sync) {
    return sync.type == DRM_XE_SYNC_TYPE_SYNCOBJ ? 0 : sync.timeline_value;
}

class XeClient : public Client {
public:
    using Client::Client;
    ~XeClient() override {
        if (!binding->ended)
            card.wake("closing a node");
    }

private:
    struct Vm {
        std::uint32_t flags;
        std::shared_ptr<AddressSpace> memory;
        std::shared_ptr<XeQueue> bindings;
    };
    struct Queue {
        std::uint32_t vmFlags;
        std::uint16_t width;
        std::shared_ptr<XeQueue> jobs;
    };

    void beforeIoctl(const Ioctl &call) override {
        require(!binding->wedged, ECANCELED);
        if (binding->suspended)
            card.wake(fmt::format("ioctl {:#04x}", call.number));
    }

    Reply driverIoctl(Ioctl &call) override {
        const Caller &caller = call.caller;
        switch (call.number) {
        case DRM_XE_DEVICE_QUERY:
            xeDeviceQuery(*this, call);
            return 0;
        case DRM_XE_GEM_CREATE:
            return createBuffer(call.argument<drm_xe_gem_create>());
        case DRM_XE_GEM_MMAP_OFFSET:
            return mapOffset(call.argument<drm_xe_gem_mmap_offset>());
        case DRM_XE_VM_CREATE:
            return createAddressSpace(call.argument<drm_xe_vm_create>());
        case DRM_XE_VM_DESTROY: {
            const auto &request = call.argument<drm_xe_vm_destroy>();
            require(zero(request.pad, request.reserved));
            addressSpaces_.remove(request.vm_id);
            return 0;
        }
        case DRM_XE_VM_BIND:
            return bind(caller, call.argument<drm_xe_vm_bind>());
        case DRM_XE_EXEC_QUEUE_CREATE:
            return createQueue(caller, call.argument<drm_xe_exec_queue_create>());
        case DRM_XE_EXEC_QUEUE_DESTROY: {
            const auto &request = call.argument<drm_xe_exec_queue_destroy>();
            require(zero(request.pad, request.reserved));
            queues_.remove(request.exec_queue_id);
            return 0;
        }
        case DRM_XE_EXEC_QUEUE_GET_PROPERTY: {
            auto &request = call.argument<drm_xe_exec_queue_get_property>();
            require(zero(request.reserved));
            request.value = queues_.at(request.exec_queue_id).jobs->banned();
            require(request.property == DRM_XE_EXEC_QUEUE_GET_PROPERTY_BAN);
            return 0;
        }
        case DRM_XE_WAIT_USER_FENCE:
            return waitForUserFence(caller, call.argument<drm_xe_wait_user_fence>());
        case DRM_XE_EXEC:
            return execute(caller, call.argument<drm_xe_exec>());
        case DRM_XE_OBSERVATION:
            return -ENODEV;
        default:
            return -EINVAL;
        }
    }

    std::string driverFdinfo() override {
        card.wake("fdinfo");
        std::string text = memoryLines("system", 0, true) + memoryLines("gtt", usage->bytes[0], false);
        for (unsigned tile = 0; card.gpu().discrete() && tile < card.gpu().tiles; ++tile)
            text += memoryLines(fmt::format("vram{}", tile), usage->bytes.at(1 + tile), false);
        text += memoryLines("stolen", 0, false);
        const std::uint64_t timestamp = card.timestamp();
        const std::vector<Engine> engines = card.engines();
        for (const EngineClass type : {render, video, videoEnhance, copy, compute}) {
            const auto capacity = std::ranges::count(engines, type, &Engine::type);
            if (capacity > 0)
                text += fmt::format(
                    "drm-cycles-{0}:\t{1}\ndrm-total-cycles-{0}:\t{2}\n", engineClassNames[type],
                    static_cast<std::uint64_t>(usage->busyNs[type] * timestampHz / 1e9), timestamp);
            if (capacity > 1)
                text += fmt::format("drm-engine-capacity-{}:\t{}\n", engineClassNames[type], capacity);
        }
        return text;
    }

    Reply createBuffer(drm_xe_gem_create &request) {
        const std::uint32_t tiles = request.placement >> 1;
        require(zero(request.pad, request.reserved, request.handle, request.extensions));
        require(request.placement && !(request.placement & ~xeRegionMask(card)));
        require(!(request.flags &
                  ~(DRM_XE_GEM_CREATE_FLAG_DEFER_BACKING | DRM_XE_GEM_CREATE_FLAG_SCANOUT |
                    DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM | DRM_XE_GEM_CREATE_FLAG_NO_COMPRESSION)));
        require(request.size && request.size % (tiles ? card.gpu().vramPageSize() : 4096) == 0);
        require(!(request.flags & DRM_XE_GEM_CREATE_FLAG_NO_COMPRESSION) || card.gpu().version >= 2000,
                EOPNOTSUPP);
        require(!(request.flags & DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM) || tiles);
        require(request.cpu_caching == DRM_XE_GEM_CPU_CACHING_WC ||
                (request.cpu_caching == DRM_XE_GEM_CPU_CACHING_WB && !tiles &&
                 !(request.flags & DRM_XE_GEM_CREATE_FLAG_SCANOUT)));
        if (request.vm_id)
            addressSpaces_.at(request.vm_id);
        const unsigned region = tiles ? 1 + std::countr_zero(tiles) : 0;
        request.handle = createObject({.size = request.size, .region = region, .privateTo = request.vm_id});
        return 0;
    }

    Reply mapOffset(drm_xe_gem_mmap_offset &request) {
        constexpr std::uint64_t barrierPage = 0x50 << 12;
        require(zero(request.extensions, request.reserved) &&
                !(request.flags & ~DRM_XE_MMAP_OFFSET_FLAG_PCI_BARRIER));
        require(!request.flags || (card.gpu().discrete() && !request.handle));
        request.offset = request.flags ? barrierPage : objects.at(request.handle).fileOffset;
        return 0;
    }

    Reply createAddressSpace(drm_xe_vm_create &request) {
        const std::uint32_t flags = request.flags;
        require(zero(request.extensions, request.reserved));
        require(!(flags & ~(DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE | DRM_XE_VM_CREATE_FLAG_LR_MODE |
                            DRM_XE_VM_CREATE_FLAG_FAULT_MODE | DRM_XE_VM_CREATE_FLAG_NO_VM_OVERCOMMIT)));
        if (flags & DRM_XE_VM_CREATE_FLAG_FAULT_MODE)
            require(card.gpu().hasPageFaults() && (flags & DRM_XE_VM_CREATE_FLAG_LR_MODE) &&
                    (!(flags & DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE) || card.gpu().version >= 2000));
        else
            require(!(flags & DRM_XE_VM_CREATE_FLAG_NO_VM_OVERCOMMIT));
        const auto memory = std::make_shared<AddressSpace>(backing);
        request.vm_id =
            addressSpaces_.add({flags, memory, std::make_shared<XeQueue>(card, usage, std::nullopt, memory)});
        return 0;
    }

    void checkBinding(const drm_xe_vm_bind_op &operation, std::uint32_t addressSpace) {
        const Gpu &gpu = card.gpu();
        const bool null = operation.flags & DRM_XE_VM_BIND_FLAG_NULL;
        const bool unmapsAll = operation.op == DRM_XE_VM_BIND_OP_UNMAP_ALL;
        const std::uint64_t end = std::uint64_t{1} << gpu.addressBits();
        const unsigned patEntries = gpu.version >= 2000    ? 32
                                    : gpu.isPonteVecchio() ? 8
                                    : gpu.version >= 1270  ? 5
                                                           : 4;
        require(operation.op <= DRM_XE_VM_BIND_OP_PREFETCH && operation.pat_index < patEntries);
        require(!(operation.flags &
                  ~(DRM_XE_VM_BIND_FLAG_READONLY | DRM_XE_VM_BIND_FLAG_IMMEDIATE | DRM_XE_VM_BIND_FLAG_NULL |
                    DRM_XE_VM_BIND_FLAG_DUMPABLE | DRM_XE_VM_BIND_FLAG_CHECK_PXP)));
        require(!null || (operation.op == DRM_XE_VM_BIND_OP_MAP && !operation.obj_offset));
        require((operation.obj != 0) == (unmapsAll || (operation.op == DRM_XE_VM_BIND_OP_MAP && !null)));
        require(unmapsAll ? zero(operation.addr, operation.range) : operation.range != 0);
        require((operation.obj_offset | operation.addr | operation.range) % 4096 == 0);
        require(operation.range <= end && operation.addr <= end - operation.range);
        require(!operation.prefetch_mem_region_instance || operation.op == DRM_XE_VM_BIND_OP_PREFETCH);
        if (!operation.obj)
            return;
        const BufferObject &object = objects.at(operation.obj);
        require(operation.range <= object.size && operation.obj_offset <= object.size - operation.range);
        require(!object.privateTo || object.privateTo == addressSpace);
        require(!object.region ||
                (operation.obj_offset | operation.addr | operation.range) % gpu.vramPageSize() == 0);
    }

    void checkSync(const drm_xe_sync &sync, std::uint32_t addressSpaceFlags) {
        const bool signals = sync.flags & DRM_XE_SYNC_FLAG_SIGNAL;
        require(zero(sync.reserved) && !(sync.flags & ~DRM_XE_SYNC_FLAG_SIGNAL));
        require(sync.type <= DRM_XE_SYNC_TYPE_USER_FENCE);
        if (sync.type == DRM_XE_SYNC_TYPE_USER_FENCE) {
            require(signals, EOPNOTSUPP);
            return require(sync.addr % 8 == 0);
        }
        require(!signals || !(addressSpaceFlags & DRM_XE_VM_CREATE_FLAG_LR_MODE), EOPNOTSUPP);
        require(sync.type == DRM_XE_SYNC_TYPE_SYNCOBJ || sync.timeline_value != 0);
        require(syncObjects.at(sync.handle).submitted(pointOf(sync)) || signals);
    }

    std::function<void(AddressSpace &)> prepareBinding(pid_t owner, const drm_xe_vm_bind_op &operation) {
        using Kind = AddressSpace::Mapping::Kind;
        const BufferObject object = operation.obj ? objects.at(operation.obj) : BufferObject();
        return [=](AddressSpace &memory) {
            if (operation.op == DRM_XE_VM_BIND_OP_MAP)
                memory.map(operation.addr, {operation.obj ? Kind::object : Kind::null, operation.range,
                                            object.fileOffset + operation.obj_offset});
            else if (operation.op == DRM_XE_VM_BIND_OP_MAP_USERPTR)
                memory.map(operation.addr, {Kind::user, operation.range, operation.userptr, owner});
            else if (operation.op == DRM_XE_VM_BIND_OP_UNMAP)
                memory.unmap(operation.addr, operation.range);
            else if (operation.op == DRM_XE_VM_BIND_OP_UNMAP_ALL)
                memory.unmapObject(object.fileOffset, object.size);
        };
    }

    /// A user fence is at a CPU address for a binding, and at a GPU address for a batch.
    void submit(const Caller &caller, const std::shared_ptr<XeQueue> &queue, XeJob job,
                const std::vector<drm_xe_sync> &syncs, std::uint32_t vmFlags) {
        for (const drm_xe_sync &sync : syncs) {
            checkSync(sync, vmFlags);
            if (!sync.flags)
                job.dependencies.emplace_back(syncObjects.at(sync.handle), pointOf(sync));
        }
        for (const drm_xe_sync &sync : syncs)
            if (sync.type == DRM_XE_SYNC_TYPE_USER_FENCE && queue->binds())
                job.bindings.emplace_back(
                    [=](AddressSpace &) { caller.write(sync.addr, sync.timeline_value); });
            else if (sync.type == DRM_XE_SYNC_TYPE_USER_FENCE)
                job.userFences.emplace_back(sync.addr, sync.timeline_value);
            else if (sync.flags)
                syncObjects.at(sync.handle).attach(pointOf(sync), job.token);
        queue->submit(std::move(job));
        if (queue->work())
            machine.workers.push_back(queue);
    }

    Reply bind(const Caller &caller, const drm_xe_vm_bind &request) {
        const Vm &vm = addressSpaces_.at(request.vm_id, EINVAL);
        require(zero(request.pad, request.pad2, request.reserved, request.extensions));
        require(request.num_syncs <= DRM_XE_MAX_SYNCS);
        require(!request.exec_queue_id || queues_.at(request.exec_queue_id).jobs->binds());
        const auto operations =
            request.num_binds == 1
                ? std::vector{request.bind}
                : caller.readArray<drm_xe_vm_bind_op>(request.vector_of_binds, request.num_binds);
        XeJob job;
        for (const drm_xe_vm_bind_op &operation : operations) {
            checkBinding(operation, request.vm_id);
            job.bindings.push_back(prepareBinding(caller.thread, operation));
        }
        submit(caller, request.exec_queue_id ? queues_.at(request.exec_queue_id).jobs : vm.bindings,
               std::move(job), caller.readArray<drm_xe_sync>(request.syncs, request.num_syncs), vm.flags);
        return 0;
    }

    Reply execute(const Caller &caller, const drm_xe_exec &request) {
        require(zero(request.extensions, request.pad, request.reserved) &&
                request.num_syncs <= DRM_XE_MAX_SYNCS);
        const Queue &queue = queues_.at(request.exec_queue_id);
        require(!queue.jobs->binds() &&
                (request.num_batch_buffer == 0 || request.num_batch_buffer == queue.width));
        require(request.num_batch_buffer == 1, EOPNOTSUPP);
        require(!queue.jobs->banned(), ECANCELED);
        submit(caller, queue.jobs, {request.address},
               caller.readArray<drm_xe_sync>(request.syncs, request.num_syncs), queue.vmFlags);
        return 0;
    }

    Reply createQueue(const Caller &caller, drm_xe_exec_queue_create &request) {
        constexpr size_t mostInstances = 9;
        const size_t count = size_t{request.width} * request.num_placements;
        require(!(request.flags & ~DRM_XE_EXEC_QUEUE_LOW_LATENCY_HINT) && zero(request.reserved));
        require(count > 0 && count <= mostInstances);
        const auto instances = caller.readArray<drm_xe_engine_class_instance>(request.instances, count);
        const drm_xe_engine_class_instance &first = instances.front();
        require(first.gt_id < card.gts().size());
        std::optional<Engine> engine;
        if (first.engine_class == DRM_XE_ENGINE_CLASS_VM_BIND)
            require(count == 1 && first.engine_instance == 0);
        else
            for (const drm_xe_engine_class_instance &each : instances) {
                require(each.engine_class == first.engine_class && each.engine_class <= compute &&
                        each.gt_id == first.gt_id);
                const Engine placement{static_cast<EngineClass>(each.engine_class), each.engine_instance,
                                       each.gt_id};
                require(card.has(placement));
                engine = engine.value_or(placement);
            }
        const Vm &vm = addressSpaces_.at(request.vm_id);
        forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
            const auto property = caller.read<drm_xe_ext_set_property>(address);
            require(name == DRM_XE_EXEC_QUEUE_EXTENSION_SET_PROPERTY && zero(property.pad));
            require(property.property <= DRM_XE_EXEC_QUEUE_SET_PROPERTY_TIMESLICE);
            const bool priority = property.property == DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY;
            require(priority ? property.value <= 2 : property.value >= 1 && property.value <= 10'000'000);
            require(!priority || property.value < 2 || caller.privileged(), EPERM);
        });
        request.exec_queue_id =
            queues_.add({vm.flags, request.width, std::make_shared<XeQueue>(card, usage, engine, vm.memory)});
        return 0;
    }

    Reply waitForUserFence(const Caller &caller, drm_xe_wait_user_fence &request) {
        require(zero(request.extensions, request.pad, request.pad2, request.reserved));
        require(!(request.flags & ~DRM_XE_UFENCE_WAIT_FLAG_ABSTIME) &&
                request.op <= DRM_XE_UFENCE_WAIT_OP_LTE);
        require(request.addr % 8 == 0);
        const bool banned = request.exec_queue_id && queues_.at(request.exec_queue_id).jobs->banned();
        const std::uint64_t found = caller.read<std::uint64_t>(request.addr) & request.mask;
        const std::uint64_t wanted = request.value & request.mask;
        const std::array outcomes{found == wanted, found != wanted, found > wanted,
                                  found >= wanted, found < wanted,  found <= wanted};
        require(outcomes.at(request.op) || !banned, EIO);
        const bool absolute = request.flags & DRM_XE_UFENCE_WAIT_FLAG_ABSTIME;
        const std::int64_t passed = nowNs() - (absolute ? 0 : caller.startNs);
        if (!outcomes.at(request.op) && (request.timeout < 0 || passed < request.timeout))
            return Reply::Kind::retry;
        if (!absolute)
            request.timeout = request.timeout > passed ? request.timeout - passed : 0;
        return outcomes.at(request.op) ? 0 : -ETIME;
    }

    Handles<Vm> addressSpaces_;
    Handles<Queue> queues_;
};

} // namespace

std::shared_ptr<Client> openXeClient(Machine &machine, Card &card, bool render) {
    return std::make_shared<XeClient>(machine, card, render);
}

} // namespace nadir::emulator
