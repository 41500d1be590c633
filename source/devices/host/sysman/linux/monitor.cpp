#include "devices/host/sysman/monitor.h"

#include "devices/host/sysman/linux/sensors.h"

namespace nadir::host {
namespace {

using backend::Sensors;

class HostMonitor final : public BasicMonitor {
public:
    HostMonitor(os::Processor processor, fs::path root, std::vector<Partition> parts)
        : BasicMonitor(std::move(processor), std::move(parts)), root_(std::move(root)) {}

    Sensors<backend::EngineSensor> findEngines() override { return forWholeAndParts(host::findEngines); }
    Sensors<backend::FrequencySensor> findFrequencies() override {
        return forWholeAndParts(host::findFrequencies);
    }
    Sensors<backend::TemperatureSensor> findTemperatures() override { return host::findTemperatures(root_); }
    Sensors<backend::PowerSensor> findPower() override { return host::findPower(root_); }

private:
    template <class Sensor>
    Sensors<Sensor> forWholeAndParts(Sensors<Sensor> (*find)(const fs::path &, std::span<const unsigned>,
                                                             Part)) const {
        Sensors<Sensor> sensors = find(root_, processor_.cpus, std::nullopt);
        for (uint32_t part = 0; part < parts_.size(); ++part)
            std::ranges::move(find(root_, parts_[part].cpus(), part), std::back_inserter(sensors));
        return sensors;
    }

    fs::path root_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor, const fs::path &root,
                                              std::vector<Partition> parts) {
    return std::make_unique<HostMonitor>(processor, root, std::move(parts));
}

} // namespace nadir::host
