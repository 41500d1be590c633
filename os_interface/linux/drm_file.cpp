#include "os_interface/linux/drm_file.h"

#include "base/error.h"

#include <fcntl.h>
#include <xf86drm.h>

namespace nadir::os {

DrmFile::DrmFile(const std::filesystem::path &node)
    : path_(node), file_(uninterrupted([&] { return open(node.c_str(), O_RDWR | O_CLOEXEC); })) {
    if (const int error = errno; !file_)
        failSystem(error, "open", quote(node.native()));
}

void DrmFile::openIdleClient() const {
    idle_.get([&] { return std::make_unique<DrmFile>(path_); });
}

int DrmFile::tryControl(unsigned long request, void *argument) const noexcept {
    return drmIoctl(file_.get(), request, argument) == 0 ? 0 : errno;
}

void DrmFile::query(unsigned long request, void *argument, std::string_view subject) const {
    const int error = tryControl(request, argument);
    if (error == ENODEV || error == ECANCELED)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "cannot query {}: the GPU is {}", subject,
             error == ENODEV ? "gone" : "wedged");
    if (error != 0)
        failSystem(error, "query", subject);
}

} // namespace nadir::os
