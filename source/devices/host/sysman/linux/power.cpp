#include "common/sysman/rising_counter.h"
#include "devices/host/sysman/linux/sensors.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <mutex>

namespace nadir::host {
namespace {

/// RAPL zones of one kind, summed over the packages. AMD's CPUs appear under the same name as Intel's.
class RaplEnergy final : public backend::PowerSensor {
public:
    RaplEnergy(zes_power_domain_t domain, const std::vector<fs::path> &folders) : domain_(domain) {
        for (const fs::path &folder : folders)
            zones_.push_back(
                {folder / "energy_uj",
                 backend::RisingCounter(os::probeNumber(folder / "max_energy_range_uj").value_or(0))});
    }

    zes_power_properties_t properties() const override {
        return {.defaultLimit = -1, .minLimit = -1, .maxLimit = -1};
    }
    zes_power_domain_t domain() const override { return domain_; }

    zes_power_energy_counter_t energy() override {
        const std::lock_guard lock(mutex_);
        uint64_t total = 0;
        for (Zone &zone : zones_)
            total += zone.microjoules.update(static_cast<uint64_t>(os::readNumber(zone.counter)));
        return {total, os::microsecondsNow()};
    }

private:
    struct Zone {
        fs::path counter;
        backend::RisingCounter microjoules;
    };

    zes_power_domain_t domain_;
    std::mutex mutex_;
    std::vector<Zone> zones_;
};

} // namespace

backend::Sensors<backend::PowerSensor> findPower(const fs::path &root) {
    backend::Sensors<backend::PowerSensor> sensors;
    // The colon leaves out "intel-rapl-mmio:0", which is the first package again.
    const auto zones = os::listDirectory(root / "sys/class/powercap", "intel-rapl:");
    const auto offer = [&](zes_power_domain_t domain, std::string_view nameStart) {
        std::vector<fs::path> folders;
        std::ranges::copy_if(zones, std::back_inserter(folders), [&](const fs::path &zone) {
            return os::probeText(zone / "name").starts_with(nameStart);
        });
        if (!folders.empty())
            sensors.push_back(std::make_unique<RaplEnergy>(domain, folders));
    };
    offer(ZES_POWER_DOMAIN_PACKAGE, "package");
    offer(ZES_POWER_DOMAIN_MEMORY, "dram");
    return sensors;
}

} // namespace nadir::host
