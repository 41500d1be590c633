#include "devices/host/monitor.h"

#include "backend/system_memory.h"
#include "devices/host/linux/sensors.h"

namespace nadir::host {
namespace {

using backend::Sensors;

class HostMonitor final : public backend::Monitor {
public:
    HostMonitor(os::Processor processor, fs::path root)
        : processor_(std::move(processor)), root_(std::move(root)) {}

    backend::Nameplate nameplate() override {
        return {.vendor = processor_.vendor, .model = processor_.model};
    }

    Sensors<backend::MemorySensor> findMemory() override {
        Sensors<backend::MemorySensor> sensors;
        sensors.push_back(std::make_unique<backend::SystemMemory>());
        return sensors;
    }
    Sensors<backend::EngineSensor> findEngines() override {
        return host::findEngines(root_, processor_.cpus);
    }
    Sensors<backend::FrequencySensor> findFrequencies() override {
        return host::findFrequencies(root_, processor_.cpus);
    }
    Sensors<backend::TemperatureSensor> findTemperatures() override { return host::findTemperatures(root_); }
    Sensors<backend::PowerSensor> findPower() override { return host::findPower(root_); }

private:
    os::Processor processor_;
    fs::path root_;
};

} // namespace

std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor, const fs::path &root) {
    return std::make_unique<HostMonitor>(processor, root);
}

} // namespace nadir::host
