// Who has a DRM device open, and what they use of it (the kernel's drm-usage-stats).
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace nadir::os {

struct OpenFile {
    uint32_t process;
    uint32_t descriptor;

    auto operator<=>(const OpenFile &) const = default;
};

/// The descriptors that are open on any of the `devices` ("226:128"), in the processes that this user may
/// inspect, in order. It asks no device's driver anything.
std::vector<OpenFile> findOpenFiles(std::span<const std::string> devices);

/// One opening of a device. Duplicated and inherited descriptors are the same client.
struct DrmClient {
    uint64_t id = 0;
    std::string pciAddress;
    /// Without "drm-": "total-vram0", "engine-render". Sizes are in bytes, and times in nanoseconds.
    std::map<std::string, uint64_t, std::less<>> counters;
};

DrmClient parseDrmClient(std::string_view fdinfo);

/// Empty if the file has been closed since.
DrmClient readDrmClient(OpenFile file);

} // namespace nadir::os
