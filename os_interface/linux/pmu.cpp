#include "os_interface/linux/pmu.h"

#include "base/text.h"
#include "os_interface/linux/sysfs.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>

namespace nadir::os {
namespace {

std::filesystem::path folderOf(const std::string &name) {
    return "/sys/bus/event_source/devices/" + name;
}

/// A device's counters belong to no CPU, but are opened on the one that its mask names.
int firstCpu(const std::string &mask) {
    const auto cpus = split(mask, ",-");
    return cpus.empty() ? 0 : parseNumber<int>(cpus[0]).value_or(0);
}

} // namespace

PmuGroup::PmuGroup(const std::string &name)
    : name_(name),
      typeFile_(open((folderOf(name) / "type").c_str(), O_RDONLY | O_CLOEXEC)),
      type_(static_cast<uint32_t>(readNumber(folderOf(name) / "type"))),
      cpu_(firstCpu(probeText(folderOf(name) / "cpumask"))) {}

size_t PmuGroup::add(uint64_t config) {
    perf_event_attr attributes{
        .type = type_, .size = sizeof attributes, .config = config, .read_format = PERF_FORMAT_GROUP};
    const int leader = counters_.empty() ? -1 : counters_.front().get();
    Descriptor counter(
        static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, cpu_, leader, PERF_FLAG_FD_CLOEXEC)));
    if (const int error = errno; !counter)
        failSystem(error, "open", text("event {:#x} of the PMU {}", config, name_));
    counters_.push_back(std::move(counter));
    return counters_.size() - 1;
}

bool PmuGroup::isAlive() const {
    char digit = 0;
    return uninterrupted([&] { return pread(typeFile_.get(), &digit, 1, 0); }) > 0;
}

std::vector<uint64_t> PmuGroup::read() const {
    std::vector<uint64_t> values(1 + counters_.size()); // Their count comes first.
    const size_t bytes = values.size() * sizeof(uint64_t);
    const ssize_t size = ::read(counters_.at(0).get(), values.data(), bytes);
    if (const int error = size < 0 ? errno : ENODATA; size != static_cast<ssize_t>(bytes))
        failSystem(error, "read", "the PMU " + name_);
    values.erase(values.begin());
    return values;
}

} // namespace nadir::os
