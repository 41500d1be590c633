#include "os_interface/linux/udev.h"

#include "base/error.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/thread.h"

#include <libudev.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

namespace nadir::os {
namespace {

using Device = std::unique_ptr<udev_device, decltype(&udev_device_unref)>;

std::shared_ptr<udev> openUdev() {
    std::shared_ptr<udev> context(udev_new(), udev_unref);
    if (!context)
        throw std::bad_alloc();
    return context;
}

std::string orEmpty(const char *value) {
    return value != nullptr ? value : "";
}

void report(udev_device *event, const std::string &pathStart, const std::function<void(DrmEvent)> &listener) {
    // A connector's folder is inside the card's.
    const std::string path = orEmpty(udev_device_get_syspath(event));
    if (!path.starts_with(pathStart) || path.find('/', pathStart.size()) != std::string::npos)
        return;
    const std::string action = orEmpty(udev_device_get_action(event));
    if (action == "add" || action == "remove")
        listener(action == "add" ? DrmEvent::Added : DrmEvent::Removed);
    else if (udev_device_get_property_value(event, "WEDGED") != nullptr)
        listener(DrmEvent::Wedged);
}

} // namespace

PciAddress parsePciAddress(const std::string &slot) {
    PciAddress a;
    if (std::sscanf(slot.c_str(), "%x:%x:%x.%x", &a.domain, &a.bus, &a.device, &a.function) != 4)
        fail(ZE_RESULT_ERROR_UNKNOWN, "{} is not a PCI address", quote(slot));
    return a;
}

std::vector<RenderNode> findRenderNodes() {
    std::vector<RenderNode> nodes;
    const auto context = openUdev();
    for (const std::filesystem::path &path : listDirectory("/dev/dri", "renderD")) {
        // By number, not by name: a container may have renamed the node.
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode))
            continue;
        const Device node(udev_device_new_from_devnum(context.get(), 'c', status.st_rdev), udev_device_unref);
        udev_device *pci = node ? udev_device_get_parent(node.get()) : nullptr;
        if (pci == nullptr)
            continue;
        RenderNode found{path, udev_device_get_syspath(pci),
                         orEmpty(udev_device_get_property_value(pci, "DRIVER"))};
        const std::string ids = orEmpty(udev_device_get_property_value(pci, "PCI_ID"));
        if (std::sscanf(ids.c_str(), "%x:%x", &found.vendorId, &found.deviceId) == 2)
            nodes.push_back(std::move(found));
    }
    std::ranges::sort(nodes, {}, [](const RenderNode &node) { return node.device.filename(); });
    return nodes;
}

void watchDrmDevice(const std::filesystem::path &device, std::function<void(DrmEvent)> listener) {
    const auto context = openUdev();
    // The kernel's own messages: those of the source "udev" come from the daemon.
    const std::shared_ptr<udev_monitor> monitor(udev_monitor_new_from_netlink(context.get(), "kernel"),
                                                udev_monitor_unref);
    int error =
        monitor ? -udev_monitor_filter_add_match_subsystem_devtype(monitor.get(), "drm", nullptr) : errno;
    if (error <= 0)
        error = -udev_monitor_enable_receiving(monitor.get());
    if (error > 0)
        failSystem(error, "listen to", "the kernel's device events");
    startThread(
        "nadir-events", {},
        [context, monitor, listener = std::move(listener), start = (device / "drm/card").native()] {
            pollfd socket{udev_monitor_get_fd(monitor.get()), POLLIN, 0};
            while (uninterrupted([&] { return poll(&socket, 1, -1); }) > 0 &&
                   (socket.revents & (POLLNVAL | POLLHUP)) == 0) {
                try {
                    if (const Device event{udev_monitor_receive_device(monitor.get()), udev_device_unref})
                        report(event.get(), start, listener);
                } catch (
                    const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the next event may fare better.
                }
            }
        });
}

} // namespace nadir::os
