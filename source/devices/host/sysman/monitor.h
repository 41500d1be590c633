#pragma once

#include "backend/monitor.h"
#include "common/sysman/system_memory.h"
#include "devices/host/partition.h"
#include "os_interface/machine.h"

#include <filesystem>

namespace nadir::host {

/// What every operating system tells.
class BasicMonitor : public backend::Monitor {
public:
    BasicMonitor(os::Processor processor, std::vector<Partition> parts)
        : processor_(std::move(processor)), parts_(std::move(parts)) {}

    backend::Nameplate nameplate() override {
        return {.vendor = processor_.vendor, .model = processor_.model};
    }

    backend::Sensors<backend::MemorySensor> findMemory() override {
        backend::Sensors<backend::MemorySensor> sensors;
        // Programs add the modules up for a whole device, and take a sub-device's own for it.
        for (uint32_t part = 0; part < parts_.size(); ++part)
            sensors.push_back(std::make_unique<backend::SystemMemory>(part, parts_[part].share));
        if (sensors.empty())
            sensors.push_back(std::make_unique<backend::SystemMemory>());
        return sensors;
    }

protected:
    const os::Processor processor_;
    const std::vector<Partition> parts_;
};

/// The sensors of the CPUs in `processor`, found under `root`: "/", or a folder laid out like it.
/// `parts` are its sub-devices. Each operating system has its own definition.
std::unique_ptr<backend::Monitor> makeMonitor(const os::Processor &processor,
                                              const std::filesystem::path &root,
                                              std::vector<Partition> parts = {});

} // namespace nadir::host
