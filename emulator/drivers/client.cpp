#include "drivers/client.h"

#include "drivers/shared_files.h"

#include <fmt/format.h>

#include <drm.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

namespace nadir::emulator {
namespace {

std::uint64_t addressOf(const char *pointer) {
    return reinterpret_cast<std::uintptr_t>(pointer);
}

/// Copies what fits, with no terminator, and reports the whole length.
void copyField(const Caller &caller, const char *buffer, __kernel_size_t &length, std::string_view value) {
    const size_t room = std::exchange(length, value.size());
    if (buffer)
        caller.copyOut(addressOf(buffer), value.substr(0, room));
}

std::uint64_t capability(std::uint64_t which) {
    // There is no display.
    require(which == DRM_CAP_TIMESTAMP_MONOTONIC || which == DRM_CAP_SYNCOBJ ||
                which == DRM_CAP_SYNCOBJ_TIMELINE || which == DRM_CAP_PRIME,
            EOPNOTSUPP);
    return which == DRM_CAP_PRIME ? DRM_PRIME_CAP_IMPORT | DRM_PRIME_CAP_EXPORT : 1;
}

void failIfScripted(Card &card, unsigned number) {
    for (IoctlFailure &failure : card.ioctlFailures) {
        if (failure.number.value_or(number) != number || failure.count == 0)
            continue;
        if (failure.skip > 0) {
            --failure.skip;
            continue;
        }
        --failure.count;
        throw Errno{failure.error};
    }
}

/// Another card's memory has no offset of its own, and touching a mapping of it raises SIGBUS.
std::uint64_t offsetOf(const BufferObject &object, bool foreign) {
    return object.start + (foreign ? SharedMemory::end : 0);
}

std::string sizeText(std::uint64_t bytes) {
    if (bytes == 0 || bytes % 1024)
        return std::to_string(bytes);
    return bytes % (1 << 20) ? fmt::format("{} KiB", bytes >> 10) : fmt::format("{} MiB", bytes >> 20);
}

} // namespace

Client::Client(Machine &on, Card &of, bool render)
    : machine(on), card(of), binding(of.binding()), render_(render), id_(++on.lastClientId) {
    std::erase_if(binding->clients, [](const std::weak_ptr<Usage> &each) { return each.expired(); });
    binding->clients.push_back(usage);
    if (!render) {
        machine.files.reap();
        wasMaster_ = binding->master.expired();
        if (wasMaster_)
            binding->master = usage;
    }
}

Reply Client::ioctl(const Caller &caller) {
    notes_.clear();
    Reply reply;
    try {
        reply = serveIoctl(caller);
    } catch (const Errno &error) {
        reply = -error.code;
    }
    if (machine.trace && reply.kind == Reply::Kind::result)
        dprintf(machine.trace.get(), "%s ioctl 0x%02x %s%s\n", card.primaryName().c_str(),
                static_cast<unsigned>(_IOC_NR(caller.arguments[1])), notes_.c_str(),
                reply.value < 0 ? strerrorname_np(static_cast<int>(-reply.value)) : "done");
    return reply;
}

Reply Client::serveIoctl(const Caller &caller) {
    const auto request = static_cast<std::uint32_t>(caller.arguments[1]);
    Ioctl call{caller, _IOC_NR(request)};
    // A call that has blocked is past these checks, whatever has become of the card since.
    if (!caller.resumed) {
        require(_IOC_TYPE(request) == DRM_IOCTL_BASE, ENOTTY);
        ++card.ioctls.at(call.number);
        require(!binding->ended, ENODEV);
        beforeIoctl(call);
        failIfScripted(card, call.number);
    }
    const size_t size = std::min<size_t>(_IOC_SIZE(request), call.bytes.size());
    if (request & IOC_IN)
        caller.copyIn(call.bytes.data(), caller.arguments[2], size);
    const std::array before = call.bytes;

    const bool own = call.number >= DRM_COMMAND_BASE && call.number < DRM_COMMAND_END;
    call.number -= own ? DRM_COMMAND_BASE : 0;
    Reply reply = own ? driverIoctl(call) : coreIoctl(call);
    if ((request & IOC_OUT) && (call.bytes != before || !(request & IOC_IN)))
        caller.copyOut(caller.arguments[2], {call.bytes.data(), size});
    return reply;
}

void Client::describeDriver(Ioctl &call) {
    auto &version = call.argument<drm_version>();
    version.version_major = 1;
    version.version_minor = card.onXe() ? 1 : 6;
    version.version_patchlevel = 0;
    copyField(call.caller, version.name, version.name_len, card.description().driverName());
    copyField(call.caller, version.date, version.date_len, "0");
    copyField(call.caller, version.desc, version.desc_len,
              card.onXe() ? "Intel Xe2 Graphics" : "Intel Graphics");
}

Reply Client::changeMaster(const Caller &caller, bool acquire) {
    require(!render_ && (wasMaster_ || caller.privileged()), EACCES);
    machine.files.reap();
    const std::shared_ptr<Usage> current = binding->master.lock();
    require(current == usage || (acquire && !current), acquire ? EBUSY : EINVAL);
    binding->master = acquire ? usage : nullptr;
    wasMaster_ = true;
    return 0;
}

Reply Client::coreIoctl(Ioctl &call) {
    switch (call.number) {
    case _IOC_NR(DRM_IOCTL_VERSION):
        describeDriver(call);
        return 0;
    case _IOC_NR(DRM_IOCTL_GET_CAP):
        call.argument<drm_get_cap>().value = capability(call.argument<drm_get_cap>().capability);
        return 0;
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE):
        return closeHandle(call.argument<drm_gem_close>().handle);
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD):
        return exportObject(call);
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE):
        return importObject(call);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE):
        return shareSyncObject(call);
    case _IOC_NR(DRM_IOCTL_SET_CLIENT_NAME): {
        const auto &request = call.argument<drm_set_client_name>();
        require(request.name_len <= DRM_CLIENT_NAME_MAX_LEN);
        const auto name = call.caller.readArray<char>(request.name, request.name_len);
        require(std::ranges::all_of(name, [](char each) { return each > ' ' && each <= '~'; }));
        name_.assign(name.begin(), name.end());
        return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_QUERY):
        return syncObjectIoctl(call);
    case _IOC_NR(DRM_IOCTL_SET_MASTER):
    case _IOC_NR(DRM_IOCTL_DROP_MASTER):
        return changeMaster(call.caller, call.number == _IOC_NR(DRM_IOCTL_SET_MASTER));
    case _IOC_NR(DRM_IOCTL_GET_CLIENT):
    case _IOC_NR(DRM_IOCTL_GET_MAGIC):
    case _IOC_NR(DRM_IOCTL_GET_UNIQUE):
    case _IOC_NR(DRM_IOCTL_MODE_GETRESOURCES):
        return render_ ? -EACCES : -EOPNOTSUPP;
    default:
        return -EOPNOTSUPP;
    }
}

std::shared_ptr<BufferObject> Client::allocate(std::uint64_t size, const std::vector<unsigned> &regions) {
    require(std::ranges::any_of(regions, [&](unsigned region) { return size <= card.totalBytes(region); }),
            card.onXe() ? ENOMEM : E2BIG);
    // Nothing is evicted, so a full tile is the end. System memory is overcommitted.
    const auto hasRoom = [&](unsigned region) {
        return region == 0 || card.usedBytes(region) + size <= card.totalBytes(region);
    };
    if (!hasRoom(regions.front()))
        machine.files.reap();
    const auto region = std::ranges::find_if(regions, hasRoom);
    require(region != regions.end(), ENOMEM);
    auto object = std::make_shared<BufferObject>(machine.memory, binding, size, *region);
    object->mayBeInVram = std::ranges::max(regions) != 0;
    object->mayBeInSystemMemory = std::ranges::min(regions) == 0;
    note("size={:#x} region={} ", size, *region);
    return object;
}

std::uint32_t Client::addHandle(const std::shared_ptr<BufferObject> &object) {
    accountOf(*object) += object->owner ? 0 : object->size;
    const std::uint32_t handle = objects.add(object);
    note("handle={} ", handle);
    return handles_[object.get()] = handle;
}

Reply Client::closeHandle(std::uint32_t handle) {
    const BufferObject &object = *objects.at(handle, EINVAL);
    accountOf(object) -= object.owner ? 0 : object.size;
    handles_.erase(&object);
    if (!object.owner)
        offered_.erase(offsetOf(object, isForeign(object)));
    objects.remove(handle);
    return 0;
}

std::uint64_t Client::offerMapping(const std::shared_ptr<BufferObject> &object) {
    const std::uint64_t offset = offsetOf(*object, isForeign(*object));
    offered_[offset] = object.get();
    return offset;
}

Reply Client::map(const Caller &caller) {
    const std::uint64_t size = caller.arguments[1];
    const std::uint64_t offset = caller.arguments[5];
    require(!binding->ended, ENODEV);
    if (offset == barrierOffset && (card.onXe() || card.onPrelim())) {
        require(card.gpu().discrete() && size <= 4096 && !(caller.arguments[2] & (PROT_READ | PROT_EXEC)));
        return Reply::Kind::toHost;
    }
    auto found = offered_.upper_bound(offset);
    require(found != offered_.begin());
    // Only Intel's i915 maps an object from the middle.
    const std::uint64_t skipped = offset - (--found)->first;
    require((skipped == 0 || card.onPrelim()) && size <= found->second->size &&
            skipped <= found->second->size - size);
    // A kernel would let it be mapped, and raise SIGBUS at the first touch.
    const BufferObject &object = *found->second;
    require(!binding->hasSmallBar || object.mayBeInSystemMemory ||
                (object.wantsCpuAccess && object.size <= 256 << 20),
            EFAULT);
    found->second->mappedByProgram = true;
    return Reply::Kind::toHost;
}

Reply Client::exportObject(Ioctl &call) {
    auto &request = call.argument<drm_prime_handle>();
    require(!(request.flags & ~(DRM_CLOEXEC | DRM_RDWR)));
    const std::shared_ptr<BufferObject> object = objects.at(request.handle);
    require(!object->privateTo, EPERM);
    require(!object->owner);
    request.fd = call.caller.install(
        machine.files.add(std::make_shared<DmaBuf>(machine, object), static_cast<int>(request.flags)));
    return 0;
}

Reply Client::importObject(Ioctl &call) {
    auto &request = call.argument<drm_prime_handle>();
    const auto file = std::dynamic_pointer_cast<DmaBuf>(machine.files.find(call.caller.thread, request.fd));
    if (!file)
        return readHostLink(fmt::format("/proc/{}/fd/{}", call.caller.thread, request.fd)).empty() ? -EBADF
                                                                                                   : -EINVAL;
    require(!isForeign(*file->object) || file->object->mayBeInSystemMemory ||
                (binding->hasPeers && file->object->binding->hasPeers),
            EOPNOTSUPP);
    // One object has one handle, however often it is imported, and one GEM_CLOSE ends it.
    const auto known = handles_.find(file->object.get());
    request.handle = known != handles_.end() ? known->second : addHandle(file->object);
    return 0;
}

std::string Client::fdinfo() {
    if (binding->ended)
        return {};
    card.counters();
    return fmt::format("drm-driver:\t{}\ndrm-client-id:\t{}\ndrm-pdev:\t{}\n{}{}",
                       card.description().driverName(), id_, card.description().address.name(),
                       name_.empty() ? "" : "drm-client-name:\t" + name_ + "\n", driverFdinfo());
}

std::string Client::memoryLines(std::string_view region, std::uint64_t bytes, bool purgeable) {
    return fmt::format(
               "drm-total-{0}:\t{1}\ndrm-shared-{0}:\t0\ndrm-active-{0}:\t0\ndrm-resident-{0}:\t{1}\n",
               region, sizeText(bytes)) +
           (purgeable ? fmt::format("drm-purgeable-{}:\t0\n", region) : "");
}

void forEachExtension(const Caller &caller, std::uint64_t address,
                      const std::function<void(std::uint32_t, std::uint64_t)> &visit) {
    struct Header {
        std::uint64_t next;
        std::uint32_t name;
        std::uint32_t flags;
    };
    constexpr int longestChain = 16;
    for (int count = 0; address; ++count) {
        require(count < longestChain, E2BIG);
        const auto header = caller.read<Header>(address);
        require(header.flags == 0);
        visit(header.name, address);
        address = header.next;
    }
}

} // namespace nadir::emulator
