#include "devices/host/monitor.h"

#include "backend/system_memory.h"
#include "devices/host/linux/sensors.h"

namespace nadir::host {
namespace {

using backend::Sensors;

class HostMonitor final : public backend::Monitor {
public:
    HostMonitor(os::Processor processor, fs::path root, std::vector<Partition> parts)
        : processor_(std::move(processor)), root_(std::move(root)), parts_(std::move(parts)) {}

    backend::Nameplate nameplate() override {
        return {.vendor = processor_.vendor, .model = processor_.model};
    }

    Sensors<backend::MemorySensor> findMemory() override {
        Sensors<backend::MemorySensor> sensors;
        // Programs add the modules up for a whole device, and take a sub-device's own for it.
        for (uint32_t part = 0; part < parts_.size(); ++part)
            sensors.push_back(std::make_unique<backend::SystemMemory>(part, parts_[part].share));
        if (sensors.empty())
            sensors.push_back(std::make_unique<backend::SystemMemory>());
        return sensors;
    }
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

    os::Processor processor_;
    fs::path root_;
    std::vector<Partition> parts_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor, const fs::path &root,
                                              std::vector<Partition> parts) {
    return std::make_unique<HostMonitor>(processor, root, std::move(parts));
}

} // namespace nadir::host
