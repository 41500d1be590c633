#pragma once

#include "base/lazy.h"
#include "os_interface/linux/descriptor.h"

#include <filesystem>

namespace nadir::os {

/// An open DRM node. Failures are Errors: DEVICE_LOST where the device is gone or takes no more requests.
class DrmFile {
public:
    explicit DrmFile(const std::filesystem::path &node);

    int descriptor() const { return file_.get(); }

    /// Opens the node a second time, for requests that would wait for this client's work.
    void openIdleClient() const;
    /// That, or else this.
    const DrmFile &idle() const { return idle_.peek() != nullptr ? *idle_.peek() : *this; }

    /// Returns 0, or errno.
    int tryControl(unsigned long request, void *argument) const noexcept;
    /// `subject` completes "cannot query ...".
    void query(unsigned long request, void *argument, std::string_view subject) const;

private:
    const std::filesystem::path path_;
    Descriptor file_;
    mutable Lazy<DrmFile> idle_;
};

} // namespace nadir::os
