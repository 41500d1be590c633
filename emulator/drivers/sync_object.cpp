// DRM sync objects, and their ioctls.
#include "drivers/client.h"

#include "drivers/shared_files.h"

#include <drm.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

using SyncObjects = Handles<std::shared_ptr<SyncObject>>;

struct Point {
    SyncObject *object;
    std::uint64_t value;

    bool submitted() const { return object->submitted(value); }
    bool signalled() const { return submitted() && object->fenceAt(value).signalled(); }
};

std::vector<Point> lookUp(const Caller &caller, SyncObjects &objects, std::uint64_t handles,
                          std::uint64_t values, std::uint32_t count) {
    std::vector<Point> points;
    for (const std::uint32_t handle : caller.readArray<std::uint32_t>(handles, count))
        points.push_back(
            {objects.at(handle).get(), values ? caller.read<std::uint64_t>(values + 8 * points.size()) : 0});
    return points;
}

template <class Wait>
Reply wait(const Caller &caller, SyncObjects &objects, Wait &request, std::uint64_t values,
           std::uint32_t moreFlags) {
    require(!(request.flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                                DRM_SYNCOBJ_WAIT_FLAGS_WAIT_DEADLINE | moreFlags)));
    const std::vector<Point> points = lookUp(caller, objects, request.handles, values, request.count_handles);
    require(caller.resumed || (request.flags & (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | moreFlags)) ||
            std::ranges::all_of(points, &Point::submitted));
    const auto reached = [&](const Point &point) {
        return request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE ? point.submitted() : point.signalled();
    };
    const auto first = std::ranges::find_if(points, reached);
    if (std::ranges::all_of(points, reached) ||
        (first != points.end() && !(request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL))) {
        request.first_signaled = first - points.begin();
        return 0;
    }
    require(nowNs() < request.timeout_nsec, ETIME);
    return Reply::Kind::retry;
}

} // namespace

void Fence::add(const Fence &other) {
    std::ranges::copy_if(other.tokens_, std::back_inserter(tokens_),
                         [](const std::weak_ptr<void> &token) { return !token.expired(); });
}

bool Fence::signalled() const {
    return std::ranges::all_of(tokens_, &std::weak_ptr<void>::expired);
}

void SyncObject::attach(std::uint64_t point, const Fence &fence) {
    if (point == 0)
        fences_.clear();
    // Of the points that are past, only the last still tells anything.
    fences_.erase(fences_.begin(), fences_.lower_bound(lastPoint(true)));
    // A point out of order joins the latest.
    fences_[std::max(point, lastPoint(false))].add(fence);
}

Fence SyncObject::fenceAt(std::uint64_t point) const {
    require(submitted(point));
    const auto end = point == 0 ? fences_.end() : std::next(fences_.lower_bound(point));
    Fence all;
    std::for_each(fences_.begin(), end, [&](const auto &entry) { all.add(entry.second); });
    return all;
}

std::uint64_t SyncObject::lastPoint(bool signalledOnly) const {
    std::uint64_t last = 0;
    for (const auto &[point, fence] : fences_) {
        if (signalledOnly && !fence.signalled())
            break;
        last = point;
    }
    return last;
}

Reply Client::shareSyncObject(Ioctl &call) {
    // Exporting and importing number their flags alike.
    constexpr std::uint32_t asSyncFile = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_EXPORT_SYNC_FILE;
    constexpr std::uint32_t hasPoint = DRM_SYNCOBJ_HANDLE_TO_FD_FLAGS_TIMELINE;
    const Caller &caller = call.caller;
    auto &request = call.argument<drm_syncobj_handle>();
    const bool exports = call.number == _IOC_NR(DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD);
    require(request.pad == 0 && !(request.flags & ~(asSyncFile | hasPoint)));
    if (request.flags & asSyncFile) {
        const std::uint64_t point = request.flags & hasPoint ? request.point : 0;
        if (exports) {
            request.fd = installSyncFile(machine, caller, syncObjects.at(request.handle)->fenceAt(point));
        } else {
            const Fence fence = fenceOfSyncFile(machine, caller, request.fd);
            syncObjects.at(request.handle)->attach(point, fence);
        }
        return 0;
    }
    require(request.point == 0);
    if (exports) {
        const auto file = std::make_shared<SyncObjectFile>();
        file->path = "anon_inode:syncobj_file";
        file->object = syncObjects.at(request.handle, EINVAL);
        request.fd = caller.install(machine.files.add(file, O_RDONLY | O_CLOEXEC));
    } else {
        const auto file =
            std::dynamic_pointer_cast<SyncObjectFile>(machine.files.find(caller.thread, request.fd));
        require(file != nullptr);
        request.handle = syncObjects.add(file->object);
    }
    return 0;
}

Reply Client::syncObjectIoctl(Ioctl &call) {
    const Caller &caller = call.caller;
    switch (call.number) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): {
        auto &request = call.argument<drm_syncobj_create>();
        require(!(request.flags & ~DRM_SYNCOBJ_CREATE_SIGNALED));
        request.handle = syncObjects.add(std::make_shared<SyncObject>());
        if (request.flags)
            syncObjects.at(request.handle)->attach(0, {});
        return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY):
        require(zero(call.argument<drm_syncobj_destroy>().pad));
        syncObjects.remove(call.argument<drm_syncobj_destroy>().handle, EINVAL);
        return 0;
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT):
        return wait(caller, syncObjects, call.argument<drm_syncobj_wait>(), 0, 0);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT): {
        auto &request = call.argument<drm_syncobj_timeline_wait>();
        return wait(caller, syncObjects, request, request.points, DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE);
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET):
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL): {
        const auto &request = call.argument<drm_syncobj_array>();
        require(request.pad == 0 && request.count_handles != 0);
        for (const Point &point : lookUp(caller, syncObjects, request.handles, 0, request.count_handles))
            if (call.number == _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL))
                point.object->attach(0, {});
            else
                *point.object = {};
        return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): {
        const auto &request = call.argument<drm_syncobj_timeline_array>();
        require(request.flags == 0 && request.count_handles != 0);
        for (const Point &point :
             lookUp(caller, syncObjects, request.handles, request.points, request.count_handles))
            point.object->attach(point.value, {});
        return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TRANSFER): {
        const auto &request = call.argument<drm_syncobj_transfer>();
        require(request.pad == 0);
        SyncObject &to = *syncObjects.at(request.dst_handle);
        require(!(request.flags & ~DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT));
        const SyncObject &from = *syncObjects.at(request.src_handle);
        if (request.flags && !from.submitted(request.src_point)) {
            constexpr std::int64_t patienceNs = 5'000'000'000;
            require(nowNs() - caller.startNs < patienceNs, ETIME);
            return Reply::Kind::retry;
        }
        to.attach(request.dst_point, from.fenceAt(request.src_point));
        return 0;
    }
    default: {
        const auto &query = call.argument<drm_syncobj_timeline_array>();
        require(!(query.flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED) && query.count_handles != 0);
        std::string values;
        for (const Point &point : lookUp(caller, syncObjects, query.handles, 0, query.count_handles))
            values += bytesOf(point.object->lastPoint(query.flags == 0));
        caller.copyOut(query.points, values);
        return 0;
    }
    }
}

} // namespace nadir::emulator
