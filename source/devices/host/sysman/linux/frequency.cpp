#include "base/text.h"
#include "devices/host/sysman/linux/sensors.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <numeric>

namespace nadir::host {
namespace {

/// The clocks of all the device's CPUs as one domain. The files are in kHz.
class CpuFrequency final : public backend::FrequencySensor {
public:
    CpuFrequency(std::vector<fs::path> folders, zes_freq_range_t hardware, Part part)
        : folders_(std::move(folders)), hardware_(hardware), part_(part) {}

    zes_freq_properties_t properties() const override {
        return {.type = ZES_FREQ_DOMAIN_GPU,
                .onSubdevice = part_.has_value(),
                .subdeviceId = part_.value_or(0),
                .min = hardware_.min,
                .max = hardware_.max};
    }

    zes_freq_state_t state() override {
        const std::vector<double> clocks = readMhz("scaling_cur_freq");
        const double mean =
            std::accumulate(clocks.begin(), clocks.end(), 0.0) / static_cast<double>(clocks.size());
        return {.currentVoltage = -1, .request = -1, .tdp = -1, .efficient = -1, .actual = mean};
    }

    zes_freq_range_t range() override {
        return {std::ranges::min(readMhz("scaling_min_freq")), std::ranges::max(readMhz("scaling_max_freq"))};
    }

private:
    std::vector<double> readMhz(const char *file) const {
        std::vector<double> values;
        values.reserve(folders_.size());
        for (const fs::path &folder : folders_)
            values.push_back(static_cast<double>(os::readNumber(folder / file)) / 1000);
        return values;
    }

    std::vector<fs::path> folders_;
    zes_freq_range_t hardware_;
    Part part_;
};

} // namespace

backend::Sensors<backend::FrequencySensor> findFrequencies(const fs::path &root,
                                                           std::span<const unsigned> cpus, Part part) {
    std::vector<fs::path> folders;
    uint64_t lowest = UINT64_MAX;
    uint64_t highest = 0;
    for (const unsigned cpu : cpus) {
        fs::path folder = root / text("sys/devices/system/cpu/cpu{}/cpufreq", cpu);
        const auto least = os::probeNumber(folder / "cpuinfo_min_freq");
        const auto most = os::probeNumber(folder / "cpuinfo_max_freq");
        if (!least || !most)
            continue;
        lowest = std::min(lowest, *least);
        highest = std::max(highest, *most);
        folders.push_back(std::move(folder));
    }
    backend::Sensors<backend::FrequencySensor> sensors;
    if (!folders.empty())
        sensors.push_back(std::make_unique<CpuFrequency>(
            std::move(folders),
            zes_freq_range_t{static_cast<double>(lowest) / 1000, static_cast<double>(highest) / 1000}, part));
    return sensors;
}

} // namespace nadir::host
