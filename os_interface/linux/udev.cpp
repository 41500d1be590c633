#include "os_interface/linux/udev.h"

#include "base/error.h"
#include "base/log.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/thread.h"

#include <libudev.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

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

/// The numbers between colons and dots.
std::vector<uint32_t> parseHexList(std::string_view list) {
    std::vector<uint32_t> numbers;
    for (const std::string_view piece : split(list, ":."))
        if (const auto number = parseHex<uint32_t>(piece))
            numbers.push_back(*number);
    return numbers;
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
    const std::vector<uint32_t> numbers = parseHexList(slot);
    if (numbers.size() != 4)
        fail(ZE_RESULT_ERROR_UNKNOWN, "{} is not a PCI address", quote(slot));
    return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

std::vector<RenderNode> findRenderNodes() {
    std::vector<RenderNode> nodes;
    for (const std::filesystem::path &path : listDirectory("/dev/dri", "renderD")) {
        // By number, not by name: a container may have renamed the node.
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || !S_ISCHR(status.st_mode))
            continue;
        // The link leads to "PCI FUNCTION/drm/renderDN". libudev would take a hundred system calls, and a
        // want of memory for a missing device.
        const std::filesystem::path numbers = "/sys/dev/char";
        std::error_code gone;
        const auto link =
            read_symlink(numbers / text("{}:{}", major(status.st_rdev), minor(status.st_rdev)), gone);
        const auto folder = (numbers / link).lexically_normal().parent_path().parent_path();
        const std::string properties = gone ? "" : probeText(folder / "uevent");
        const auto property = [&](std::string_view start) {
            for (const std::string_view line : split(properties, "\n"))
                if (line.starts_with(start))
                    return std::string(line.substr(start.size()));
            return std::string();
        };
        if (const auto ids = parseHexList(property("PCI_ID=")); ids.size() == 2)
            nodes.push_back({path, folder, property("DRIVER="), ids[1]});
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
                } catch (const std::bad_alloc &) {
                    log(LogLevel::Warning, "a device event was lost for want of memory");
                }
            }
        });
}

} // namespace nadir::os
