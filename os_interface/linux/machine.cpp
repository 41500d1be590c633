#include "os_interface/machine.h"

#include "base/error.h"
#include "os_interface/files.h"
#include "os_interface/linux/cgroup.h"
#include "os_interface/linux/cpu_set.h"
#include "os_interface/linux/descriptor.h"
#include "os_interface/linux/sysfs.h"

#include <fcntl.h>

#include <map>

namespace nadir::os {
namespace {

std::vector<unsigned> readAffinity() {
    // The main thread's mask, not the caller's: that is what taskset and MPI launchers set, while the
    // caller may be a worker that an OpenMP runtime has pinned.
    CpuSet set{};
    if (sched_getaffinity(getpid(), sizeof set, set.data()) != 0)
        failSystem(errno, "read", "the affinity mask");
    std::vector<unsigned> cpus;
    for (unsigned cpu = 0; cpu < maxCpus; ++cpu)
        if (CPU_ISSET_S(cpu, sizeof set, set.data()))
            cpus.push_back(cpu);
    return cpus;
}

/// The start of /proc/cpuinfo. The whole of it takes milliseconds on a large machine.
std::string readFirstCpuInfo() {
    const Descriptor file(open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC));
    std::string start(1024, '\0');
    const ssize_t size = uninterrupted([&] { return read(file.get(), start.data(), start.size()); });
    start.resize(size > 0 ? static_cast<size_t>(size) : 0);
    return start;
}

std::vector<uint64_t> readCacheSizes(const std::filesystem::path &cpu) {
    std::map<uint64_t, uint64_t, std::greater<>> byLevel;
    for (const auto &cache : listDirectory(cpu / "cache", "index")) {
        const std::string size = probeText(cache / "size"); // "512K"
        const auto kibibytes = parseNumber<uint64_t>(size.substr(0, size.find('K')));
        const auto level = probeNumber(cache / "level");
        if (kibibytes && level && probeText(cache / "type") != "Instruction")
            byLevel[*level] = *kibibytes * 1024;
    }
    std::vector<uint64_t> sizes;
    sizes.reserve(byLevel.size());
    for (const auto &[level, bytes] : byLevel)
        sizes.push_back(bytes);
    return sizes;
}

uint64_t memoryField(std::string_view meminfo, std::string_view key) {
    const std::string_view value = findField(meminfo, key); // "1234 kB"
    const auto kibibytes = parseNumber<uint64_t>(value.substr(0, value.find(' ')));
    if (!kibibytes)
        fail(ZE_RESULT_ERROR_UNKNOWN, "/proc/meminfo gives no {}", key);
    return *kibibytes * 1024;
}

} // namespace

Processor describeProcessor() {
    Processor processor;
    processor.cpus = readAffinity();
    processor.cpuQuota = readCpuQuota("/");

    const std::string info = readFirstCpuInfo();
    processor.vendor = findField(info, "vendor_id");
    processor.model = findField(info, "model name");

    const std::filesystem::path cpu = text("/sys/devices/system/cpu/cpu{}", processor.cpus.front());
    processor.cacheBytes = readCacheSizes(cpu);
    // A virtual machine has no cpufreq, and gives its nominal clock as the current one.
    if (const auto kilohertz = probeNumber(cpu / "cpufreq/cpuinfo_max_freq"))
        processor.maxClockMhz = static_cast<uint32_t>(*kilohertz / 1000);
    else
        processor.maxClockMhz =
            static_cast<uint32_t>(parseNumber<double>(findField(info, "cpu MHz")).value_or(0));

    // Containers often have an empty machine-id.
    processor.machineId = probeText("/etc/machine-id");
    if (processor.machineId.empty())
        processor.machineId = probeText("/proc/sys/kernel/hostname");
    return processor;
}

SystemMemory readSystemMemory() {
    const std::string meminfo = readFile("/proc/meminfo");
    const uint64_t total = memoryField(meminfo, "MemTotal");
    SystemMemory memory{total, total, memoryField(meminfo, "MemAvailable")};
    applyMemoryLimits("/", memory);
    return memory;
}

} // namespace nadir::os
