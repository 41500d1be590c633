// i915's ioctls, and its buffers.
#include "drivers/i915_client.h"
#include "drivers/observation.h"
#include "drivers/queries.h"

namespace nadir::emulator {

I915Client::~I915Client() {
    defaultContext_.close();
    for (auto &[id, each] : contexts_)
        each.close();
}

Reply I915Client::driverIoctl(Ioctl &call) {
    const Caller &caller = call.caller;
    switch (call.number) {
    case DRM_I915_GETPARAM:
        i915GetParameter(*this, call);
        return 0;
    case DRM_I915_QUERY:
        i915Query(*this, call);
        return 0;
    case DRM_I915_REG_READ:
        return readRegister(call.argument<drm_i915_reg_read>());
    case DRM_I915_GEM_CREATE: {
        auto &request = call.argument<drm_i915_gem_create>();
        request.handle = createBuffer(request.size, {0});
        return 0;
    }
    case DRM_I915_GEM_CREATE_EXT:
        return createPlacedBuffer(caller, call.argument<drm_i915_gem_create_ext>());
    case DRM_I915_GEM_USERPTR:
        return wrapUserMemory(caller, call.argument<drm_i915_gem_userptr>());
    case DRM_I915_GEM_MMAP_GTT:
        return mapOffset(call.argument<drm_i915_gem_mmap_offset>());
    case DRM_I915_GEM_WAIT:
        return waitForObject(caller, call.argument<drm_i915_gem_wait>());
    case DRM_I915_GEM_BUSY:
        return reportBusy(call.argument<drm_i915_gem_busy>());
    case DRM_I915_GEM_SET_DOMAIN: {
        const auto &request = call.argument<drm_i915_gem_set_domain>();
        require(!card.gpu().discrete(), ENODEV);
        return objects.at(request.handle)->busyUntil(request.write_domain).signalled() ? Reply(0)
                                                                                       : Reply::Kind::retry;
    }
    case DRM_I915_GEM_SET_CACHING:
    case DRM_I915_GEM_GET_CACHING:
        return card.gpu().discrete() ? -ENODEV : -EOPNOTSUPP;
    case DRM_I915_GEM_THROTTLE:
        if (binding->wedged)
            return -EIO;
        // The kernel lets the last 20 ms of a client's work go on.
        for (const auto &[handle, object] : objects)
            if (!object->busyUntil(true).signalled())
                return Reply::Kind::retry;
        return 0;
    case DRM_I915_GEM_VM_CREATE:
    case DRM_I915_GEM_VM_DESTROY: {
        auto &request = call.argument<drm_i915_gem_vm_control>();
        require(zero(request.flags, request.extensions));
        if (call.number == DRM_I915_GEM_VM_CREATE)
            request.vm_id = addressSpaces_.add(std::make_shared<Vm>());
        else
            addressSpaces_.remove(request.vm_id);
        return 0;
    }
    case DRM_I915_GEM_CONTEXT_CREATE:
        return createContext(caller, call.argument<drm_i915_gem_context_create_ext>());
    case DRM_I915_GEM_CONTEXT_DESTROY:
        require(call.argument<drm_i915_gem_context_destroy>().pad == 0);
        contexts_.at(call.argument<drm_i915_gem_context_destroy>().ctx_id).close();
        contexts_.remove(call.argument<drm_i915_gem_context_destroy>().ctx_id);
        return 0;
    case DRM_I915_GEM_CONTEXT_GETPARAM:
        return getParameter(call.argument<drm_i915_gem_context_param>());
    case DRM_I915_GEM_CONTEXT_SETPARAM: {
        const auto &request = call.argument<drm_i915_gem_context_param>();
        setParameter(caller, context(request.ctx_id), request);
        return 0;
    }
    case DRM_I915_GET_RESET_STATS:
        return reportResets(caller, call.argument<drm_i915_reset_stats>());
    case DRM_I915_GEM_EXECBUFFER2:
        return execute(caller, call.argument<drm_i915_gem_execbuffer2>());
    case DRM_I915_PERF_OPEN:
    case DRM_I915_PERF_ADD_CONFIG:
    case DRM_I915_PERF_REMOVE_CONFIG:
        return i915Perf(*this, call);
    default:
        return call.number <= DRM_I915_GEM_CREATE_EXT ? -EOPNOTSUPP : -EINVAL;
    }
}

std::string I915Client::driverFdinfo() {
    constexpr std::array names{"render", "copy", "video", "video-enhance", "compute"};
    std::string text = memoryLines("system0", usage->bytes[0], true);
    if (card.gpu().discrete())
        text += memoryLines("local0", usage->bytes[1], true);
    text += memoryLines(card.gpu().discrete() ? "stolen-local0" : "stolen-system0", 0, true);
    const std::vector<Engine> engines = card.engines();
    for (const EngineClass type : {render, copy, video, videoEnhance, compute}) {
        const auto capacity = std::ranges::count(engines, type, &Engine::type);
        if (capacity > 0)
            text += fmt::format("drm-engine-{}:\t{:.0f} ns\n", names[type], usage->busyNs[type]);
        if (capacity > 1)
            text += fmt::format("drm-engine-capacity-{}:\t{}\n", names[type], capacity);
    }
    return text;
}

/// Only the render engine's timestamp may be read.
Reply I915Client::readRegister(drm_i915_reg_read &request) {
    constexpr std::uint64_t timestampRegister = 0x2358;
    require((request.offset & ~std::uint64_t{I915_REG_READ_8B_WA}) == timestampRegister);
    card.wake("ioctl REG_READ");
    request.val = card.timestamp();
    return 0;
}

/// Rounds the size up to the largest page of the regions.
std::uint32_t I915Client::createBuffer(__u64 &size, const std::vector<unsigned> &regions) {
    const bool local = std::ranges::max(regions) != 0;
    const std::uint64_t page = local ? card.gpu().vramPageSize() : 4096;
    size = (size + page - 1) / page * page;
    require(size != 0);
    if (local)
        card.wake("ioctl GEM_CREATE_EXT");
    return addHandle(allocate(size, regions));
}

Reply I915Client::createPlacedBuffer(const Caller &caller, drm_i915_gem_create_ext &request) {
    require(!(request.flags & ~I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS));
    std::vector<unsigned> regions;
    forEachExtension(caller, request.extensions, [&](std::uint32_t name, std::uint64_t address) {
        require(name <= I915_GEM_CREATE_EXT_SET_PAT);
        if (name != I915_GEM_CREATE_EXT_MEMORY_REGIONS) {
            require(name == I915_GEM_CREATE_EXT_SET_PAT && card.gpu().version >= 1270, ENODEV);
            constexpr std::uint32_t lastIndex = 4;
            const std::uint32_t index = caller.read<drm_i915_gem_create_ext_set_pat>(address).pat_index;
            note("pat_index={} ", index);
            return require(index <= lastIndex);
        }
        const auto list = caller.read<drm_i915_gem_create_ext_memory_regions>(address);
        require(list.pad == 0 && list.num_regions > 0 && list.num_regions <= 2 && regions.empty());
        for (const auto &each :
             caller.readArray<drm_i915_gem_memory_class_instance>(list.regions, list.num_regions)) {
            require(each.memory_class <= (card.gpu().discrete() ? 1 : 0) && each.memory_instance == 0);
            require(std::ranges::count(regions, each.memory_class) == 0);
            regions.push_back(each.memory_class);
        }
    });
    require(!request.flags || regions.size() == 2);
    request.handle = createBuffer(request.size, regions.empty() ? std::vector{0U} : regions);
    return 0;
}

Reply I915Client::wrapUserMemory(const Caller &caller, drm_i915_gem_userptr &request) {
    require(!(request.flags & ~(I915_USERPTR_READ_ONLY | I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_PROBE)));
    require(request.user_size != 0 && (request.user_ptr | request.user_size) % 4096 == 0);
    require(!(request.flags & (I915_USERPTR_UNSYNCHRONIZED | I915_USERPTR_READ_ONLY)), ENODEV);
    require(!(request.flags & I915_USERPTR_PROBE) ||
                SharedMemory::canPin(caller.thread, request.user_ptr, request.user_size, false),
            EFAULT);
    note("size={:#x} ", request.user_size);
    request.handle = addHandle(
        std::make_shared<BufferObject>(binding, request.user_size, caller.process(), request.user_ptr));
    return 0;
}

Reply I915Client::mapOffset(drm_i915_gem_mmap_offset &request) {
    require(request.extensions == 0 && request.flags <= I915_MMAP_OFFSET_FIXED);
    const std::shared_ptr<BufferObject> &object = objects.at(request.handle);
    require(!object->owner && !isForeign(*object) &&
                (request.flags == I915_MMAP_OFFSET_FIXED) == card.gpu().discrete(),
            ENODEV);
    request.offset = offerMapping(object);
    return 0;
}

Reply I915Client::waitForObject(const Caller &caller, drm_i915_gem_wait &request) {
    require(request.flags == 0);
    BufferObject &object = *objects.at(request.bo_handle);
    // Batches that are submitted during the wait do not prolong it.
    if (!caller.resumed)
        caller.kept = std::make_shared<Fence>(object.busyUntil(true));
    const bool idle = std::static_pointer_cast<Fence>(caller.kept)->signalled();
    const std::int64_t passed = nowNs() - caller.startNs;
    if (!idle && (request.timeout_ns < 0 || passed < request.timeout_ns))
        return Reply::Kind::retry;
    if (request.timeout_ns > 0)
        request.timeout_ns = std::max<std::int64_t>(request.timeout_ns - passed, 0);
    return idle ? 0 : -ETIME;
}

/// The high half has a bit for each class that reads, and the low half is one more than the class that
/// writes.
Reply I915Client::reportBusy(drm_i915_gem_busy &request) {
    request.busy = 0;
    for (const BufferObject::Use &use : objects.at(request.handle)->uses)
        if (!use.fence.signalled())
            request.busy |= 0x10000U << use.engine | (use.writes ? use.engine + 1 : 0);
    return 0;
}

std::shared_ptr<Client> openI915Client(Machine &machine, Card &card, bool render) {
    return std::make_shared<I915Client>(machine, card, render);
}

} // namespace nadir::emulator
