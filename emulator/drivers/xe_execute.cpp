// xe's exec queues, and the fences of its jobs.
#include "drivers/xe_client.h"

namespace nadir::emulator {
namespace {

void checkQueueProperty(const Caller &caller, const drm_xe_ext_set_property &property, bool renders) {
    constexpr std::uint64_t highPriority = 2;
    require(zero(property.pad));
    switch (property.property) {
    case DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY:
        require(property.value <= highPriority);
        return require(property.value < highPriority || caller.privileged(), EPERM);
    case DRM_XE_EXEC_QUEUE_SET_PROPERTY_TIMESLICE:
        return require(property.value >= 1 && property.value <= 10'000'000);
    case DRM_XE_EXEC_QUEUE_SET_PROPERTY_PXP_TYPE:
        return require(property.value == DRM_XE_PXP_TYPE_NONE,
                       property.value == DRM_XE_PXP_TYPE_HWDRM ? ENODEV : EINVAL);
    case DRM_XE_EXEC_QUEUE_SET_PROPERTY_MULTI_GROUP:
        throw Errno{ENODEV};
    case DRM_XE_EXEC_QUEUE_SET_DISABLE_STATE_CACHE_PERF_FIX:
        return require(renders, EOPNOTSUPP);
    default:
        throw Errno{EINVAL};
    }
}

} // namespace

void XeClient::Syncs::signalWith(const Fence &fence) const {
    for (const auto &[object, point] : signalled)
        object->attach(point, fence);
}

XeClient::Syncs XeClient::readSyncs(const Caller &caller, std::uint64_t address, std::uint32_t count,
                                    const Vm &vm) {
    Syncs syncs;
    for (const drm_xe_sync &sync : caller.readArray<drm_xe_sync>(address, count)) {
        const bool signals = sync.flags & DRM_XE_SYNC_FLAG_SIGNAL;
        require(zero(sync.reserved) && !(sync.flags & ~DRM_XE_SYNC_FLAG_SIGNAL));
        require(sync.type <= DRM_XE_SYNC_TYPE_USER_FENCE);
        if (sync.type == DRM_XE_SYNC_TYPE_USER_FENCE) {
            require(signals, EOPNOTSUPP);
            require(sync.addr % 8 == 0 && !syncs.userFence);
            syncs.userFence = sync;
            continue;
        }
        const bool timeline = sync.type == DRM_XE_SYNC_TYPE_TIMELINE_SYNCOBJ;
        require(!signals || !vm.longRunning(), EOPNOTSUPP);
        require(sync.addr >> 32 == 0 && (!timeline || sync.timeline_value != 0));
        const std::shared_ptr<SyncObject> &object = syncObjects.at(sync.handle);
        const std::uint64_t point = timeline ? sync.timeline_value : 0;
        if (signals)
            syncs.signalled.emplace_back(object, point);
        else
            syncs.after.add(object->fenceAt(point));
    }
    return syncs;
}

/// The kernel would balance the load over the placements. Here the first takes it all.
Engine XeClient::placeQueue(const std::vector<drm_xe_engine_class_instance> &instances,
                            unsigned width) const {
    const drm_xe_engine_class_instance &first = instances.front();
    require(first.engine_class <= compute);
    const auto type = static_cast<EngineClass>(first.engine_class);
    std::vector<std::uint32_t> instancesOfSlot(width);
    for (size_t index = 0; index < instances.size(); ++index) {
        const drm_xe_engine_class_instance &each = instances[index];
        require(each.engine_class == type && each.gt_id == first.gt_id &&
                card.has({type, each.engine_instance, each.gt_id}));
        instancesOfSlot[index % width] |= 1U << each.engine_instance;
    }
    for (unsigned slot = 1; slot < width; ++slot)
        require(instancesOfSlot[slot] == instancesOfSlot[slot - 1] << 1);
    require(width == 1 || type == video || type == videoEnhance, EOPNOTSUPP);
    return {type, first.engine_instance, first.gt_id};
}

Reply XeClient::createQueue(const Caller &caller, drm_xe_exec_queue_create &request) {
    constexpr size_t mostInstances = 9;
    constexpr std::uint64_t defaultTimeoutMs = 5000;
    const size_t count = size_t{request.width} * request.num_placements;
    require(!(request.flags & ~DRM_XE_EXEC_QUEUE_LOW_LATENCY_HINT) && zero(request.reserved));
    require(count > 0 && count <= mostInstances);
    const auto instances = caller.readArray<drm_xe_engine_class_instance>(request.instances, count);
    require(instances.front().gt_id < card.gts().size());
    std::optional<Engine> engine;
    if (instances.front().engine_class == DRM_XE_ENGINE_CLASS_VM_BIND)
        require(count == 1 && instances.front().engine_instance == 0);
    else
        engine = placeQueue(instances, request.width);
    const std::shared_ptr<Vm> &vm = addressSpaces_.at(request.vm_id);
    Queue::Policy policy;
    forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
        constexpr int normalPriority = 1;
        require(name == DRM_XE_EXEC_QUEUE_EXTENSION_SET_PROPERTY);
        const auto property = caller.read<drm_xe_ext_set_property>(address);
        checkQueueProperty(caller, property, engine && engine->type == render);
        if (property.property == DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY)
            policy.priority = static_cast<int>(property.value) - normalPriority;
    });
    if (engine && !vm->longRunning()) {
        const std::string file =
            fmt::format("device/tile{}/gt{}/engines/{}/job_timeout_ms", card.gts()[engine->gt].tile,
                        engine->gt, engineClassNames[engine->type]);
        policy.timeoutNs =
            static_cast<std::int64_t>(card.number(file).value_or(defaultTimeoutMs)) * 1'000'000;
    }
    request.exec_queue_id =
        queues_.add({vm, request.width, std::make_shared<Queue>(machine, card, usage, engine, policy)});
    return 0;
}

Reply XeClient::execute(const Caller &caller, const drm_xe_exec &request) {
    constexpr size_t mostJobs = 1000;
    require(zero(request.extensions, request.pad, request.reserved) && request.num_syncs <= DRM_XE_MAX_SYNCS);
    const ExecQueue &queue = queues_.at(request.exec_queue_id);
    require(queue.jobs->engine() &&
            (request.num_batch_buffer == 0 || request.num_batch_buffer == queue.width));
    require(!queue.jobs->banned(), ECANCELED);
    require(queue.jobs->jobCount() < mostJobs, EAGAIN);
    Syncs syncs = readSyncs(caller, request.syncs, request.num_syncs, *queue.vm);
    if (request.num_batch_buffer == 0) {
        syncs.after.add(queue.jobs->lastFence());
        syncs.signalWith(syncs.after);
        return 0;
    }
    // Only media engines take several batches at once. Here they run one after another.
    const std::vector<std::uint64_t> batches =
        queue.width == 1 ? std::vector<std::uint64_t>{request.address}
                         : caller.readArray<std::uint64_t>(request.address, queue.width);
    for (const std::uint64_t &batch : batches) {
        Job job{syncs.after, queue.vm->memory, batch};
        // Here the user fence is at an address of the GPU.
        if (syncs.userFence && &batch == &batches.back())
            job.finish = [memory = job.memory, fence = *syncs.userFence] {
                memory->store(fence.addr, fence.timeline_value);
            };
        queue.jobs->submit(std::move(job));
    }
    syncs.signalWith(queue.jobs->lastFence());
    // The kernel makes munmap wait for such a batch. The emulator does not see that call, so it starts at
    // once.
    if (!queue.vm->longRunning() && queue.vm->memory->inProcessMemory(batches.front()))
        queue.jobs->advance();
    return 0;
}

Reply XeClient::waitForUserFence(const Caller &caller, drm_xe_wait_user_fence &request) {
    require(zero(request.extensions, request.pad, request.pad2, request.reserved));
    require(!(request.flags & ~DRM_XE_UFENCE_WAIT_FLAG_ABSTIME) && request.op <= DRM_XE_UFENCE_WAIT_OP_LTE);
    require(request.addr % 8 == 0);
    // A queue that is destroyed during the wait is killed, which the waiter takes for a reset.
    const bool banned = request.exec_queue_id &&
                        queues_.at(request.exec_queue_id, caller.resumed ? EIO : ENOENT).jobs->banned();
    const bool absolute = request.flags & DRM_XE_UFENCE_WAIT_FLAG_ABSTIME;
    const std::int64_t passed = nowNs() - (absolute ? 0 : caller.startNs);
    const bool late = request.timeout >= 0 && passed >= request.timeout;
    // The kernel does not poll: a store that no interrupt follows is seen only when the time is up.
    if (!caller.resumed)
        caller.kept = std::make_shared<std::uint64_t>();
    std::uint64_t &seen = *std::static_pointer_cast<std::uint64_t>(caller.kept);
    const bool interrupted = std::exchange(seen, binding->interrupts) != binding->interrupts;
    if (caller.resumed && !interrupted && !late && !banned)
        return Reply::Kind::retry;

    const std::uint64_t found = caller.read<std::uint64_t>(request.addr) & request.mask;
    const std::uint64_t wanted = request.value & request.mask;
    const std::array outcomes{found == wanted, found != wanted, found > wanted,
                              found >= wanted, found < wanted,  found <= wanted};
    const bool reached = outcomes.at(request.op);
    if (!reached && !banned && !late)
        return Reply::Kind::retry;
    if (!absolute)
        request.timeout = request.timeout > passed ? request.timeout - passed : 0;
    return reached ? 0 : banned ? -EIO : -ETIME;
}

} // namespace nadir::emulator
