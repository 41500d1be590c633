// The ioctls in which Intel's out-of-tree i915 differs from upstream's, and its objects.
#include "drivers/observation.h"
#include "drivers/prelim_client.h"

namespace nadir::emulator {

PrelimClient::~PrelimClient() {
    if (!folder_.empty() && !binding->ended)
        machine.tree.remove(folder_);
}

void PrelimClient::beforeIoctl(const Ioctl &call) {
    if (!folder_.empty())
        return;
    folder_ = card.pathOf(fmt::format("clients/{}", id()));
    const auto add = [&](const std::string &name, const std::function<std::string(const Usage *)> &text) {
        machine.tree.file(fmt::format("{}/{}", folder_, name), "").show =
            [&on = machine, &of = card, client = std::weak_ptr(usage), text](const Caller &) {
                on.reapClients(of);
                of.counters();
                return text(client.lock().get()) + "\n";
            };
    };
    add("pid", [process = call.caller.process()](const Usage *client) {
        return client ? std::to_string(process) : fmt::format("<{}>", process);
    });
    add("total_device_memory_buffer_objects/created_bytes",
        [](const Usage *client) { return std::to_string(client ? client->bytes[1] + client->bytes[2] : 0); });
    add("total_device_memory_buffer_objects/imported_bytes", [](const Usage *) { return "0"; });
    for (unsigned type = render; type <= compute; ++type)
        if (card.gpu().engines[type] != 0)
            add(fmt::format("busy/{}", type), [type](const Usage *client) {
                return fmt::format("{:.0f}", client ? client->busyNs[type] : 0);
            });
}

Reply PrelimClient::driverIoctl(Ioctl &call) {
    const Caller &caller = call.caller;
    switch (call.number) {
    case DRM_I915_GEM_CREATE:
        return create(caller, call.argument<prelim::Create>());
    case DRM_I915_GEM_VM_CREATE:
        return createAddressSpace(caller, call.argument<drm_i915_gem_vm_control>());
    case DRM_I915_GEM_USERPTR: {
        // It always looks at the pages, and may take them for reading only.
        auto &request = call.argument<drm_i915_gem_userptr>();
        require(!(request.flags & I915_USERPTR_PROBE));
        drm_i915_gem_userptr upstream = request;
        upstream.flags = (request.flags & ~I915_USERPTR_READ_ONLY) | I915_USERPTR_PROBE;
        wrapUserMemory(caller, upstream);
        request.handle = upstream.handle;
        objects.at(request.handle)->readOnly = request.flags & I915_USERPTR_READ_ONLY;
        return 0;
    }
    case DRM_I915_GEM_MMAP_GTT: {
        auto &request = call.argument<drm_i915_gem_mmap_offset>();
        require(request.extensions == 0 && request.flags < I915_MMAP_OFFSET_FIXED);
        const std::shared_ptr<BufferObject> &object = objects.at(request.handle);
        require(request.flags != I915_MMAP_OFFSET_GTT && !object->owner && !isForeign(*object), ENODEV);
        note("flags={} ", request.flags);
        request.offset = offerMapping(object);
        return 0;
    }
    case DRM_I915_REG_READ:
        require(!binding->isVirtualFunction, EOPNOTSUPP);
        break;
    case DRM_I915_GET_RESET_STATS:
    case prelim::resetStatistics: {
        // Upstream's padding tells of a ban here.
        auto &request = call.argument<drm_i915_reset_stats>();
        request.pad = 0;
        reportResets(caller, request);
        request.pad = context(request.ctx_id).banned();
        return 0;
    }
    case DRM_I915_GEM_EXECBUFFER2:
        return executeBound(caller, call.argument<drm_i915_gem_execbuffer2>());
    case DRM_I915_PERF_OPEN:
        if (const auto &request = call.argument<drm_i915_perf_open_param>(); request.flags & prelim::mark)
            return openPrelimStallStream(*this, caller, request);
        break;
    case prelim::bind:
        return bind(caller, call.argument<prelim::Bind>());
    case prelim::unbind:
        return unbind(call.argument<prelim::Bind>());
    case prelim::waitUserFence:
        return waitForUserFence(caller, call.argument<prelim::Wait>());
    // Nothing migrates, so these two only check their arguments.
    case prelim::advise:
        objects.at(call.argument<prelim::Advice>().handle);
        require((call.argument<prelim::Advice>().attribute ^ prelim::mark) <= 3);
        return 0;
    case prelim::prefetch:
        addressSpaces_.at(call.argument<prelim::Prefetch>().vm);
        return 0;
    default:
        break;
    }
    return I915Client::driverIoctl(call);
}

unsigned PrelimClient::regionOf(prelim::Region named) const {
    const bool local = named.memory_class == I915_MEMORY_CLASS_DEVICE;
    require(named.memory_class <= I915_MEMORY_CLASS_DEVICE &&
            named.memory_instance < (local ? card.gpu().tiles : 1));
    return local ? 1 + named.memory_instance : 0;
}

Reply PrelimClient::create(const Caller &caller, prelim::Create &request) {
    enum Extension : std::uint8_t { setParameter = 1, protectedContent, privateToVm, memoryPolicy };
    constexpr std::uint64_t ofObject = 1ULL << 48;
    constexpr std::uint32_t placements = 1 << 16 | 1, chunkSize = 1 << 18 | 1;
    std::vector<unsigned> regions;
    std::shared_ptr<Vm> owner;
    forEachExtension(caller, request.extensions, [&](std::uint16_t name, std::uint64_t address) {
        require(name >= setParameter && name <= memoryPolicy);
        require(name != protectedContent, ENODEV);
        if (name == privateToVm)
            owner = addressSpaces_.at(caller.read<std::uint32_t>(address + sizeof(i915_user_extension)));
        if (name != setParameter)
            return;
        const auto parameter = caller.read<prelim::ObjectParameter>(address);
        require((parameter.name & ofObject) && parameter.handle == 0);
        if (static_cast<std::uint32_t>(parameter.name) == chunkSize)
            return require(parameter.data != 0 && parameter.data % card.gpu().vramPageSize() == 0);
        require(static_cast<std::uint32_t>(parameter.name) == placements && regions.empty());
        require(parameter.count > 0 && parameter.count <= 1 + card.gpu().tiles);
        for (const prelim::Region named : caller.readArray<prelim::Region>(parameter.data, parameter.count)) {
            require(std::ranges::count(regions, regionOf(named)) == 0);
            regions.push_back(regionOf(named));
        }
    });
    request.handle = createBuffer(request.size, regions.empty() ? std::vector{0U} : regions);
    objects.at(request.handle)->privateTo = owner;
    return 0;
}

Reply PrelimClient::createAddressSpace(const Caller &caller, drm_i915_gem_vm_control &request) {
    require(!(request.flags & ~(prelim::noScratchPage | prelim::pageFaults | prelim::usesBind)));
    require(!(request.flags & prelim::pageFaults) || card.gpu().hasPageFaults());
    // The region holds the page tables. Every tile can use them.
    forEachExtension(caller, request.extensions, [&](std::uint16_t name, std::uint64_t address) {
        require(name == 0);
        regionOf(caller.read<prelim::Region>(address + sizeof(i915_user_extension)));
    });
    require(!binding->wedged, EIO);
    request.vm_id = addressSpaces_.add(
        std::make_shared<Vm>(Vm{.memory = std::make_shared<AddressSpace>(
                                    card.gpu().addressBits(), !(request.flags & prelim::noScratchPage)),
                                .faults = (request.flags & prelim::pageFaults) != 0}));
    return 0;
}

std::shared_ptr<Client> openPrelimClient(Machine &machine, Card &card, bool render) {
    return std::make_shared<PrelimClient>(machine, card, render);
}

} // namespace nadir::emulator
