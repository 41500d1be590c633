#include "devices/host/sysman/monitor.h"

#include "os_interface/clock.h"
#include "os_interface/windows/system.h"

#include <bit>
#include <mutex>

namespace nadir::host {
namespace {

/// The time that the machine's CPUs were busy, with anybody's work, averaged over them.
class MachineActivity final : public backend::EngineSensor {
public:
    explicit MachineActivity(zes_engine_group_t group) : group_(group) {}

    zes_engine_properties_t properties() const override { return {.type = group_}; }

    zes_engine_stats_t activity() override {
        const std::lock_guard lock(mutex_);
        FILETIME idle{};
        FILETIME kernel{};
        FILETIME user{};
        if (GetSystemTimes(&idle, &kernel, &user) == 0)
            os::failSystem("read", "the CPUs' times");
        // In units of 100 ns. The kernel's includes the idle time.
        const uint64_t busy =
            std::bit_cast<uint64_t>(kernel) + std::bit_cast<uint64_t>(user) - std::bit_cast<uint64_t>(idle);
        microseconds_ = std::max(microseconds_, busy / 10 / GetActiveProcessorCount(ALL_PROCESSOR_GROUPS));
        return {microseconds_, os::microsecondsNow()};
    }

private:
    const zes_engine_group_t group_;
    std::mutex mutex_;
    uint64_t microseconds_ = 0;
};

struct HostMonitor final : BasicMonitor {
    using BasicMonitor::BasicMonitor;

    backend::Sensors<backend::EngineSensor> findEngines() override {
        backend::Sensors<backend::EngineSensor> sensors;
        for (const auto group : {ZES_ENGINE_GROUP_ALL, ZES_ENGINE_GROUP_COMPUTE_ALL})
            sensors.push_back(std::make_unique<MachineActivity>(group));
        return sensors;
    }
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor, const std::filesystem::path &,
                                              std::vector<Partition> parts) {
    return std::make_unique<HostMonitor>(processor, std::move(parts));
}

} // namespace nadir::host
