#include "os_interface/linux/cgroup.h"

#include "base/text.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>

namespace nadir::os {
namespace {

namespace fs = std::filesystem;

struct Hierarchy {
    bool version1 = false;
    /// From the mount point down to the process's own group. A container sees only some of them.
    std::vector<fs::path> groups;
};

Hierarchy findHierarchy(const fs::path &root, std::string_view controller) {
    Hierarchy hierarchy;
    std::string_view ownGroup;
    const std::string memberships = probeText(root / "proc/self/cgroup");
    for (const std::string_view line : split(memberships, "\n")) { // id:controllers:path
        const size_t first = line.find(':');
        const size_t second = line.find(':', first + 1);
        if (second == std::string_view::npos)
            continue;
        const auto controllers = split(line.substr(first + 1, second - first - 1), ",");
        hierarchy.version1 = std::ranges::find(controllers, controller) != controllers.end();
        if (hierarchy.version1 || controllers.empty())
            ownGroup = line.substr(second + 1);
        if (hierarchy.version1)
            break;
    }
    hierarchy.groups = {root / "sys/fs/cgroup" / (hierarchy.version1 ? controller : "")};
    for (const std::string_view name : split(ownGroup, "/"))
        hierarchy.groups.push_back(hierarchy.groups.back() / name);
    return hierarchy;
}

} // namespace

std::optional<double> readCpuQuota(const fs::path &root) {
    const Hierarchy hierarchy = findHierarchy(root, "cpu");
    std::optional<double> tightest;
    for (const fs::path &group : hierarchy.groups) {
        const std::string limit = hierarchy.version1 ? probeText(group / "cpu.cfs_quota_us") + ' ' +
                                                           probeText(group / "cpu.cfs_period_us")
                                                     : probeText(group / "cpu.max");
        const auto words = split(limit, " ");
        if (words.size() != 2)
            continue;
        // No limit is "max" or -1.
        const auto quota = static_cast<double>(parseNumber<uint64_t>(words[0]).value_or(0));
        const auto period = static_cast<double>(parseNumber<uint64_t>(words[1]).value_or(0));
        if (quota > 0 && period > 0)
            tightest = std::min(quota / period, tightest.value_or(quota / period));
    }
    return tightest;
}

void applyMemoryLimits(const fs::path &root, SystemMemory &memory) {
    const Hierarchy hierarchy = findHierarchy(root, "memory");
    const bool version1 = hierarchy.version1;
    for (const fs::path &group : hierarchy.groups) {
        const auto limit = probeNumber(group / (version1 ? "memory.limit_in_bytes" : "memory.max"));
        if (!limit || *limit >= memory.physicalBytes)
            continue;
        uint64_t used =
            probeNumber(group / (version1 ? "memory.usage_in_bytes" : "memory.current")).value_or(0);
        // Usage includes the page cache, whose inactive part the kernel gives up on demand.
        const std::string statistics = probeText(group / "memory.stat");
        const auto inactive = findField(statistics, version1 ? "total_inactive_file" : "inactive_file");
        used -= std::min(used, parseNumber<uint64_t>(inactive).value_or(0));
        memory.usableBytes = std::min(memory.usableBytes, *limit);
        memory.availableBytes = std::min(memory.availableBytes, *limit - std::min(used, *limit));
    }
}

} // namespace nadir::os
