// What the system around the driver provides.

#include "cli/doctor/finding.h"
#include "cli/installation.h"
#include "cli/linux/libraries.h"
#include "cli/linux/programs.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"
#include "os_interface/linux/udev.h"
#include "os_interface/process.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/stat.h>

#include <cstring>
#include <iostream>

namespace nadir::cli {
namespace {

using enum Finding::Level;
namespace fs = std::filesystem;

std::string_view valueIn(std::string_view uevent, std::string_view key) {
    for (const std::string_view line : split(uevent, "\n"))
        if (line.starts_with(key))
            return line.substr(key.size());
    return {};
}

std::string boundDriver(const fs::path &function) {
    return os::resolve(function / "driver").filename();
}

std::string grantAccess(const fs::path &node) {
    struct stat status{};
    const group *owner =
        stat(node.c_str(), &status) == 0 && status.st_gid != 0 ? getgrgid(status.st_gid) : nullptr;
    return text("sudo usermod -aG {} \"$USER\"    # then log in again",
                owner != nullptr ? owner->gr_name : "render");
}

Finding examineIntelCard(const fs::path &function) {
    const std::string subject = "Intel GPU at " + function.filename().native();
    const std::vector<os::RenderNode> nodes = os::findRenderNodes();
    const auto node = std::ranges::find(nodes, function.filename(),
                                        [](const os::RenderNode &found) { return found.device.filename(); });
    const std::string driver = node != nodes.end() ? node->driver : boundDriver(function);
    const std::string kernel = os::probeText("/proc/sys/kernel/osrelease");
    if (driver.empty())
        return {
            Problem, subject,
            text("No kernel driver has taken it. This is Linux {}; Arc A needs 6.2, and Arc B and Lunar Lake "
                 "6.12, each with its firmware.",
                 kernel),
            "sudo modprobe -a xe i915; sudo dmesg | grep -Ei 'xe |i915'"};
    if (driver != "xe" && driver != "i915")
        return {Note, subject, text("The kernel driver {} holds it; Nadir needs xe or i915.", quote(driver)),
                text("sudo driverctl unset-override {}", function.filename().native())};
    if (node == nodes.end())
        return {Note, subject,
                "/dev/dri has no render node for it, as in a container that was not given one.",
                "docker run --device /dev/dri ..."};
    if (os::Descriptor(open(node->node.c_str(), O_RDWR | O_CLOEXEC)))
        return {Ok, subject, text("{} on Linux {}, through {}", driver, kernel, node->node.native())};
    if (errno == EACCES || errno == EPERM)
        return {Problem, subject, text("You have no permission to open {}.", node->node.native()),
                grantAccess(node->node)};
    return {Problem, subject, text("{} does not open: {}.", node->node.native(), std::strerror(errno)),
            text("sudo dmesg | grep {}", function.filename().native())};
}

Finding examineNvidiaCard(const fs::path &function) {
    const std::string subject = "NVIDIA GPU at " + function.filename().native();
    if (const std::string driver = boundDriver(function); driver != "nvidia")
        return {
            Note, subject,
            text("Nadir needs NVIDIA's own kernel driver, and it has {}.", driver.empty() ? "none" : driver),
            "sudo apt install nvidia-driver libcuda1"};
    const std::string cuda = locateLibrary("libcuda.so.1");
    if (cuda.empty())
        return {Problem, subject, "CUDA's driver, libcuda.so.1, is not installed.",
                "sudo apt install libcuda1"};
    return {Ok, subject, "through " + cuda};
}

/// Another vendor's driver is loaded only in a child.
std::string usualDriver() {
    if (const std::string named = os::environmentVariable(driversVariable); !trim(named).empty())
        return os::exists(named) ? os::resolve(named).native() : named;
    return isolate([] { std::cout << locateLibrary(driverName); }, std::chrono::seconds(20)).output;
}

} // namespace

void examineCards(const Report &report) {
    constexpr uint32_t display = 0x03;
    for (const fs::path &function : os::listDirectory("/sys/bus/pci/devices", "")) {
        const std::string facts = os::probeText(function / "uevent");
        if (parseHex<uint32_t>(valueIn(facts, "PCI_CLASS=")).value_or(0) >> 16 != display)
            continue;
        if (const auto vendor = parseHex<uint32_t>(valueIn(facts, "PCI_ID=").substr(0, 4)); vendor == 0x8086)
            report(examineIntelCard(function));
        else if (vendor == 0x10de)
            report(examineNvidiaCard(function));
    }
}

void examineLibraries(const Report &report) {
    const char *const run = "nadir run -- PROGRAM";
    if (const std::string loader = locateLibrary(loaderName); loader.empty())
        report({Note, "Loader", "The system has no Level Zero loader. Nadir brings its own.", run});
    else if (!isRecentLoader(loaderName))
        report({Note, "Loader",
                text("{} is too old: it lacks zeInitDrivers. Nadir brings a newer one.", loader), run});
    else
        report({Ok, "Loader", loader});

    if (const std::string driver = usualDriver(); driver.empty())
        report({Note, "Driver", "A program that is started plainly finds no driver.", run});
    else if (driver != os::resolve(ownDriver()))
        report({Note, "Driver",
                text("Another driver is in the way: a program that is started plainly gets {}.", driver),
                run});
    else
        report({Ok, "Driver", driver});
}

} // namespace nadir::cli
