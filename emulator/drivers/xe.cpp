// xe's ioctls, and its buffers.
#include "drivers/queries.h"
#include "drivers/xe_client.h"

namespace nadir::emulator {

XeClient::~XeClient() {
    for (const auto &[id, queue] : queues_)
        queue.jobs->ban();
    for (const auto &[id, vm] : addressSpaces_) {
        vm->bindings->ban();
        // A private object and its address space refer to each other.
        vm->memory->unmap(0, std::uint64_t{1} << card.gpu().addressBits());
    }
    if (!binding->ended)
        card.wake("closing a node");
}

void XeClient::beforeIoctl(const Ioctl &call) {
    require(!binding->wedged, ECANCELED);
    if (binding->suspended)
        card.wake(fmt::format("ioctl {:#04x}", call.number));
}

Reply XeClient::driverIoctl(Ioctl &call) {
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
    case DRM_XE_VM_DESTROY:
        return destroyAddressSpace(call.argument<drm_xe_vm_destroy>());
    case DRM_XE_VM_BIND:
        return bind(caller, call.argument<drm_xe_vm_bind>());
    case DRM_XE_VM_GET_PROPERTY:
        return reportFaults(caller, call.argument<drm_xe_vm_get_property>());
    case DRM_XE_EXEC_QUEUE_CREATE:
        return createQueue(caller, call.argument<drm_xe_exec_queue_create>());
    case DRM_XE_EXEC_QUEUE_DESTROY: {
        const auto &request = call.argument<drm_xe_exec_queue_destroy>();
        require(zero(request.pad, request.reserved));
        queues_.at(request.exec_queue_id).jobs->ban();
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
        return observe(caller, call.argument<drm_xe_observation_param>());
    default:
        return -EINVAL;
    }
}

std::string XeClient::driverFdinfo() {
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
            text +=
                fmt::format("drm-cycles-{0}:\t{1}\ndrm-total-cycles-{0}:\t{2}\n", engineClassNames[type],
                            static_cast<std::uint64_t>(usage->busyNs[type] * timestampHz / 1e9), timestamp);
        if (capacity > 1)
            text += fmt::format("drm-engine-capacity-{}:\t{}\n", engineClassNames[type], capacity);
    }
    return text;
}

Reply XeClient::createBuffer(drm_xe_gem_create &request) {
    const std::uint32_t tiles = request.placement >> 1;
    note("placement={:#x} flags={:#x} cpu_caching={} vm={} ", request.placement, request.flags,
         request.cpu_caching, request.vm_id);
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
    const std::shared_ptr<Vm> vm = request.vm_id ? addressSpaces_.at(request.vm_id) : nullptr;
    std::vector<unsigned> regions;
    // The kernel tries a tile's memory before the system's.
    for (const unsigned region : {1, 2, 0})
        if (request.placement >> region & 1)
            regions.push_back(region);
    // The kernel would evict other objects, and then end the address space that needs them back.
    if (!tiles && card.usedBytes(0) + request.size > card.totalBytes(0)) {
        machine.files.reap();
        require(card.usedBytes(0) + request.size <= card.totalBytes(0), ENOMEM);
    }
    const std::shared_ptr<BufferObject> object = allocate(request.size, regions);
    object->privateTo = vm;
    object->wantsCpuAccess = request.flags & DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM;
    object->cachedByCpu = request.cpu_caching == DRM_XE_GEM_CPU_CACHING_WB;
    object->compressible = !(request.flags & DRM_XE_GEM_CREATE_FLAG_NO_COMPRESSION);
    request.handle = addHandle(object);
    return 0;
}

Reply XeClient::mapOffset(drm_xe_gem_mmap_offset &request) {
    require(zero(request.extensions, request.reserved) &&
            !(request.flags & ~DRM_XE_MMAP_OFFSET_FLAG_PCI_BARRIER));
    require(!request.flags || (card.gpu().discrete() && !request.handle));
    request.offset = request.flags ? barrierOffset : offerMapping(objects.at(request.handle));
    return 0;
}

std::shared_ptr<Client> openXeClient(Machine &machine, Card &card, bool render) {
    return std::make_shared<XeClient>(machine, card, render);
}

} // namespace nadir::emulator
