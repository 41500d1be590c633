// What udev knows of DRM devices. None of it needs the udev daemon.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace nadir::os {

struct PciAddress {
    uint32_t domain = 0;
    uint32_t bus = 0;
    uint32_t device = 0;
    uint32_t function = 0;
};

/// From "0000:03:00.0". Throws an Error for any other form.
PciAddress parsePciAddress(const std::string &slot);

struct RenderNode {
    std::filesystem::path node;
    /// The PCI function's folder in /sys/devices. Its name is the address.
    std::filesystem::path device;
    std::string driver;
    uint32_t deviceId = 0;
};

/// The PCI devices' render nodes that /dev has, in the order of their addresses. A container's /sys shows
/// more.
std::vector<RenderNode> findRenderNodes();

enum class DrmEvent : uint8_t { Added, Removed, Wedged };

/// From now on, and for ever, tells `listener` on a thread of its own what happens to the PCI function's
/// card.
void watchDrmDevice(const std::filesystem::path &device, std::function<void(DrmEvent)> listener);

} // namespace nadir::os
