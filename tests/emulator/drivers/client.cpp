#include "drivers/client.h"

#include <fmt/format.h>

#include <drm.h>

#include <algorithm>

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
    // There is no display, and buffers cannot be shared yet.
    require(which == DRM_CAP_TIMESTAMP_MONOTONIC || which == DRM_CAP_SYNCOBJ ||
                which == DRM_CAP_SYNCOBJ_TIMELINE || which == DRM_CAP_PRIME,
            EOPNOTSUPP);
    return which != DRM_CAP_PRIME;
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
    const auto request = static_cast<std::uint32_t>(caller.arguments[1]);
    require(!binding->ended, ENODEV);
    require(_IOC_TYPE(request) == DRM_IOCTL_BASE, ENOTTY);
    Ioctl call{caller, _IOC_NR(request)};
    beforeIoctl(call);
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
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): {
        // The range is not reused or cleared, as a mapping may outlive the handle.
        const std::uint32_t handle = call.argument<drm_gem_close>().handle;
        const BufferObject &object = objects.at(handle, EINVAL);
        usage->bytes.at(object.region) -= object.size;
        objects.remove(handle);
        return 0;
    }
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

std::uint32_t Client::createObject(BufferObject object) {
    machine.reapClients(card);
    const std::uint64_t total = card.totalBytes(object.region);
    require(object.size <= total, card.onXe() ? ENOMEM : E2BIG);
    // Nothing is evicted, so a full tile is the end.
    require(object.region == 0 || card.usedBytes(object.region) + object.size <= total, ENOMEM);
    object.fileOffset = nextFileOffset_;
    nextFileOffset_ += object.size;
    usage->bytes.at(object.region) += object.size;
    return objects.add(object);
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
