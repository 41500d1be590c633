#include "os_interface/topology.h"

#include "base/text.h"
#include "os_interface/linux/cpu_set.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <map>

namespace nadir::os {
namespace {

/// A file such as "0-3,8".
std::vector<unsigned> readCpuList(const std::filesystem::path &file) {
    std::vector<unsigned> cpus;
    const std::string list = probeText(file);
    for (const std::string_view range : split(list, ",")) {
        const auto first = parseNumber<unsigned>(range.substr(0, range.find('-')));
        const auto last = parseNumber<unsigned>(range.substr(range.find('-') + 1));
        if (first && last && *last < maxCpus)
            for (unsigned cpu = *first; cpu <= *last; ++cpu)
                cpus.push_back(cpu);
    }
    return cpus;
}

/// Names each group of CPUs after its first, and reads one file for a group instead of one for a CPU.
class Groups {
public:
    template <class FindList>
    unsigned of(unsigned cpu, unsigned otherwise, FindList findList) {
        if (!groups_.contains(cpu)) {
            const std::vector<unsigned> members = readCpuList(findList());
            for (const unsigned member : members)
                groups_.emplace(member, members.front());
        }
        return groups_.emplace(cpu, otherwise).first->second;
    }

private:
    std::map<unsigned, unsigned> groups_;
};

} // namespace

std::vector<Place> locateCpus(std::span<const unsigned> cpus, const std::filesystem::path &root) {
    const std::filesystem::path system = root / "sys/devices/system";
    std::map<unsigned, unsigned> nodes;
    for (const std::filesystem::path &folder : listDirectory(system / "node", "node"))
        if (const auto node = parseNumber<unsigned>(folder.filename().native().substr(4)))
            for (const unsigned cpu : readCpuList(folder / "cpulist"))
                nodes[cpu] = *node;

    Groups caches;
    Groups cores;
    std::vector<Place> places;
    for (const unsigned cpu : cpus) {
        const std::filesystem::path folder = system / text("cpu/cpu{}", cpu);
        const auto lastCache = [&] {
            const auto levels = listDirectory(folder / "cache", "index");
            return levels.empty() ? folder / "cache/none" : levels.back() / "shared_cpu_list";
        };
        places.push_back({nodes[cpu], caches.of(cpu, 0, lastCache),
                          cores.of(cpu, cpu, [&] { return folder / "topology/thread_siblings_list"; }), cpu});
    }
    std::ranges::sort(places);
    return places;
}

} // namespace nadir::os
