// DRM sync objects. No work is ever in flight, so a fence is signalled as soon as it exists.
#include "drivers/client.h"

#include <drm.h>

#include <algorithm>

namespace nadir::emulator {
namespace {

using SyncObject = std::optional<std::uint64_t>;

struct Point {
    SyncObject *object;
    std::uint64_t value;

    bool signalled() const { return object->has_value() && object->value_or(0) >= value; }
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
    if (std::ranges::all_of(points, &Point::signalled)) {
        request.first_signaled = 0;
        return 0;
    }
    require(request.flags & (DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT | moreFlags));
    const auto first = std::ranges::find_if(points, &Point::signalled);
    if (first != points.end() && !(request.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL)) {
        request.first_signaled = first - points.begin();
        return 0;
    }
    require(nowNs() < request.timeout_nsec, ETIME);
    return Reply::Kind::retry;
}

} // namespace

Reply Client::syncObjectIoctl(Ioctl &call) {
    const Caller &caller = call.caller;
    switch (call.number) {
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): {
        auto &request = call.argument<drm_syncobj_create>();
        require(!(request.flags & ~DRM_SYNCOBJ_CREATE_SIGNALED));
        request.handle = syncObjects.add(request.flags ? SyncObject(0) : std::nullopt);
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
            *point.object = call.number == _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL) ? SyncObject(0) : std::nullopt;
        return 0;
    }
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL): {
        const auto &request = call.argument<drm_syncobj_timeline_array>();
        require(request.flags == 0 && request.count_handles != 0);
        for (const Point &point :
             lookUp(caller, syncObjects, request.handles, request.points, request.count_handles))
            *point.object = std::max(point.object->value_or(0), point.value);
        return 0;
    }
    default: {
        const auto &query = call.argument<drm_syncobj_timeline_array>();
        require(!(query.flags & ~DRM_SYNCOBJ_QUERY_FLAGS_LAST_SUBMITTED) && query.count_handles != 0);
        std::string values;
        for (const Point &point : lookUp(caller, syncObjects, query.handles, 0, query.count_handles))
            values += bytesOf(point.object->value_or(0));
        caller.copyOut(query.points, values);
        return 0;
    }
    }
}

} // namespace nadir::emulator
