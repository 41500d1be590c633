// DRM sync objects, and their ioctls.
#include "drivers/client.h"

#include <drm.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

struct Point {
    SyncObject *object;
    std::uint64_t value;

    bool submitted() const { return object->submitted(value); }
};

std::vector<Point> lookUp(const Caller &caller, Handles<SyncObject> &objects, std::uint64_t handles,
                          std::uint64_t values, std::uint32_t count) {
    std::vector<Point> points;
    for (const std::uint32_t handle : caller.readArray<std::uint32_t>(handles, count))
        points.push_back(
            {&objects.at(handle), values ? caller.read<std::uint64_t>(values + 8 * points.size()) : 0});
    return points;
}

template <class Wait>
Reply wait(const Caller &caller, Handles<SyncObject> &objects, Wait &request, std::uint64_t values,
           std::uint32_t moreFlags) {
    require(!(request.flags & ~(DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL | DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT |
                                DRM_SYNCOBJ_WAIT_FLAGS_WAIT_DEADLINE | moreFlags)));
    const std::vector<Point> points = lookUp(caller, objects, request.handles, values, request.count_handles);
    require((request.flags & (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | moreFlags)) ||
            std::ranges::all_of(points, &Point::submitted));
    const auto reached = [&](const Point &point) {
        return request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_AVAILABLE ? point.submitted()
                                                                     : point.object->signalled(point.value);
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

void SyncObject::attach(std::uint64_t point, const Fence &fence) {
    if (point == 0)
        fences_.clear();
    // Of the points that are past, only the last still tells anything.
    fences_.erase(fences_.begin(), fences_.lower_bound(lastPoint(true)));
    fences_[point] = fence;
}

bool SyncObject::signalled(std::uint64_t point) const {
    if (!submitted(point))
        return false;
    const auto end = point == 0 ? fences_.end() : std::next(fences_.lower_bound(point));
    return std::all_of(fences_.begin(), end, [](const auto &entry) { return entry.second.expired(); });
}

std::uint64_t SyncObject::lastPoint(bool signalledOnly) const {
    std::uint64_t last = 0;
    for (const auto &[point, fence] : fences_) {
        if (signalledOnly && !fence.expired())
            break;
        last = point;
    }
    return last;
}

Reply Client::syncObjectIoctl(Ioctl &call) {
    const Caller &caller = call.caller;
    switch (call.number) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): {
        auto &request = call.argument<drm_syncobj_create>();
        require(!(request.flags & ~DRM_SYNCOBJ_CREATE_SIGNALED));
        request.handle = syncObjects.add({});
        if (request.flags)
            syncObjects.at(request.handle).attach(0, {});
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
