#include "base/error.h"
#include "devices/host/sysman/linux/sensors.h"
#include "os_interface/files.h"
#include "os_interface/linux/sysfs.h"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace nadir::host {
namespace {

/// The time that the device's CPUs were busy, with anybody's work, averaged over them.
class CpuActivity final : public backend::EngineSensor {
public:
    CpuActivity(zes_engine_group_t group, fs::path file, std::span<const unsigned> cpus, Part part)
        : group_(group), part_(part), file_(std::move(file)) {
        for (const unsigned cpu : cpus)
            busyTicks_[cpu] = 0;
    }

    zes_engine_properties_t properties() const override {
        return {.type = group_, .onSubdevice = part_.has_value(), .subdeviceId = part_.value_or(0)};
    }

    zes_engine_stats_t activity() override {
        const std::lock_guard lock(mutex_);
        const std::string contents = os::readFile(file_);
        const uint64_t timestamp = os::microsecondsNow();
        bool found = false;
        for (const std::string_view line : split(contents, "\n"))
            found = (line.starts_with("cpu") && update(split(line, " "))) || found;
        if (!found)
            fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "{} lists none of the device's CPUs", quote(file_.native()));

        uint64_t ticks = 0;
        for (const auto &[cpu, busy] : busyTicks_)
            ticks += busy;
        const auto microsecondsInTick = static_cast<uint64_t>(std::micro::den / sysconf(_SC_CLK_TCK));
        return {ticks * microsecondsInTick / busyTicks_.size(), timestamp};
    }

private:
    /// Takes in one line, if it is of one of our CPUs: cpuN user nice system idle iowait irq softirq ...
    bool update(const std::vector<std::string_view> &fields) {
        const auto cpu = parseNumber<unsigned>(fields[0].substr(3));
        const auto known = cpu ? busyTicks_.find(*cpu) : busyTicks_.end();
        if (known == busyTicks_.end())
            return false;
        uint64_t busy = 0;
        for (const size_t column : {1, 2, 3, 6, 7}) {
            const auto ticks = column < fields.size() ? parseNumber<uint64_t>(fields[column]) : std::nullopt;
            if (!ticks)
                fail(ZE_RESULT_ERROR_UNKNOWN, "the line of CPU {} in {} is garbled", known->first,
                     quote(file_.native()));
            busy += *ticks;
        }
        known->second = std::max(known->second, busy);
        return true;
    }

    zes_engine_group_t group_;
    Part part_;
    fs::path file_;
    std::mutex mutex_;
    /// Remembered, as a CPU that goes offline drops out of the file.
    std::map<unsigned, uint64_t> busyTicks_;
};

} // namespace

backend::Sensors<backend::EngineSensor> findEngines(const fs::path &root, std::span<const unsigned> cpus,
                                                    Part part) {
    backend::Sensors<backend::EngineSensor> sensors;
    const fs::path file = root / "proc/stat";
    // Monitors look for one group or the other. The CPUs do all the work of both.
    if (!os::probeText(file).empty())
        for (const auto group : {ZES_ENGINE_GROUP_ALL, ZES_ENGINE_GROUP_COMPUTE_ALL})
            sensors.push_back(std::make_unique<CpuActivity>(group, file, cpus, part));
    return sensors;
}

} // namespace nadir::host
