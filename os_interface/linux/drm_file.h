#pragma once

#include "os_interface/linux/descriptor.h"

#include <filesystem>

namespace nadir::os {

/// An open DRM node. Failures are Errors: DEVICE_LOST where the device is gone or takes no more requests.
class DrmFile {
public:
    explicit DrmFile(const std::filesystem::path &node);

    int descriptor() const { return file_.get(); }

    /// Returns 0, or errno.
    int tryControl(unsigned long request, void *argument) const noexcept;
    /// `subject` completes "cannot query ...".
    void query(unsigned long request, void *argument, std::string_view subject) const;

private:
    Descriptor file_;
};

} // namespace nadir::os
