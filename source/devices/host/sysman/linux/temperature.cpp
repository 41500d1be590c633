#include "devices/host/sysman/linux/sensors.h"
#include "os_interface/linux/sysfs.h"

#include <algorithm>
#include <array>

namespace nadir::host {
namespace {

struct Channel {
    std::string_view chip;
    std::string_view labelStart;
};

/// A chip's channels that stand for the whole package, the best first. Where AMD gives both, Tctl is Tdie
/// plus an offset for fan control.
constexpr auto packageChannels = std::to_array<Channel>({
    {"coretemp", "Package id"},
    {"coretemp", "Core"},
    {"k10temp", "Tdie"},
    {"k10temp", "Tctl"},
    {"zenpower", "Tdie"},
});

/// The channels ("hwmonN/tempM") of a chip whose labels start so. Their numbers mean nothing.
std::vector<std::string> findLabelled(const fs::path &chip, std::string_view labelStart) {
    constexpr std::string_view suffix = "_label";
    std::vector<std::string> channels;
    for (const fs::path &file : os::listDirectory(chip, "temp"))
        if (const std::string &name = file.native();
            name.ends_with(suffix) && os::probeText(file).starts_with(labelStart))
            channels.push_back(name.substr(0, name.size() - suffix.size()));
    return channels;
}

/// The hottest package. The files are in thousandths of a degree.
class CpuTemperature final : public backend::TemperatureSensor {
public:
    explicit CpuTemperature(std::vector<std::string> channels)
        : channels_(std::move(channels)),
          criticalCelsius_(static_cast<double>(os::probeNumber(channels_.front() + "_crit").value_or(0)) /
                           1000) {}

    zes_temp_properties_t properties() const override {
        return {.type = ZES_TEMP_SENSORS_GLOBAL, .maxTemperature = criticalCelsius_};
    }

    double celsius() override {
        int64_t hottest = INT64_MIN;
        for (const std::string &channel : channels_)
            hottest = std::max(hottest, os::readNumber(channel + "_input"));
        return static_cast<double>(hottest) / 1000;
    }

private:
    std::vector<std::string> channels_;
    double criticalCelsius_;
};

} // namespace

backend::Sensors<backend::TemperatureSensor> findTemperatures(const fs::path &root) {
    std::vector<std::string> channels;
    for (const fs::path &chip : os::listDirectory(root / "sys/class/hwmon", "hwmon")) {
        const std::string name = os::probeText(chip / "name");
        std::vector<std::string> found;
        for (const Channel &channel : packageChannels)
            if (found.empty() && channel.chip == name)
                found = findLabelled(chip, channel.labelStart);
        channels.insert(channels.end(), found.begin(), found.end());
    }
    backend::Sensors<backend::TemperatureSensor> sensors;
    if (!channels.empty())
        sensors.push_back(std::make_unique<CpuTemperature>(std::move(channels)));
    return sensors;
}

} // namespace nadir::host
