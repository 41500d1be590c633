// External semaphores. Vulkan's and OpenGL's are DRM sync objects.

#include "base/error.h"
#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/gem_connection.h"

#include <drm.h>
#include <unistd.h>

namespace nadir::intel {
namespace {

class SyncObject final : public backend::Semaphore {
public:
    SyncObject(const GemConnection &connection, int descriptor, Kind kind)
        : connection_(connection), kind_(kind) {
        drm_syncobj_handle request{.fd = descriptor};
        const int error = connection.tryCall(DRM_IOCTL_SYNCOBJ_FD_TO_HANDLE, &request);
        if (error == EINVAL || error == EBADF)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "descriptor {} is not a DRM sync object", descriptor);
        if (error != 0)
            GemConnection::failTo("import a semaphore", error, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
        handle_ = request.handle;
    }
    SyncObject(const SyncObject &) = delete;
    SyncObject &operator=(const SyncObject &) = delete;
    ~SyncObject() override {
        drm_syncobj_destroy request{.handle = handle_};
        connection_.tryCall(DRM_IOCTL_SYNCOBJ_DESTROY, &request);
    }

    void signal(uint64_t value) override {
        // To the kernel, point 0 is the binary state, which would replace the whole timeline.
        if (kind_ == Kind::Timeline && value == 0)
            return;
        const uint64_t point = kind_ == Kind::Timeline ? value : 0;
        drm_syncobj_array binary{.handles = addressOf(&handle_), .count_handles = 1};
        drm_syncobj_timeline_array timeline{
            .handles = binary.handles, .points = addressOf(&point), .count_handles = 1};
        if (kind_ == Kind::Timeline)
            connection_.call(DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, &timeline, "signal an external semaphore");
        else
            connection_.call(DRM_IOCTL_SYNCOBJ_SIGNAL, &binary, "signal an external semaphore");
    }

    bool tryWait(uint64_t value) noexcept override {
        if (kind_ == Kind::Timeline && value == 0)
            return true;
        const uint64_t point = kind_ == Kind::Timeline ? value : 0;
        drm_syncobj_timeline_wait request{.handles = addressOf(&handle_),
                                          .points = addressOf(&point),
                                          .count_handles = 1,
                                          .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT};
        const int error = connection_.tryCall(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &request);
        if (error != 0 || kind_ == Kind::Timeline)
            return error == 0 || error == ENODEV;
        drm_syncobj_array reset{.handles = addressOf(&handle_), .count_handles = 1};
        return connection_.tryCall(DRM_IOCTL_SYNCOBJ_RESET, &reset) != ENOMEM;
    }

private:
    const GemConnection &connection_;
    const Kind kind_;
    uint32_t handle_ = 0;
};

} // namespace

std::shared_ptr<backend::Semaphore> GemConnection::importSemaphore(int descriptor,
                                                                   backend::Semaphore::Kind kind) {
    auto semaphore = std::make_shared<SyncObject>(*this, descriptor, kind);
    ::close(descriptor);
    return semaphore;
}

} // namespace nadir::intel
