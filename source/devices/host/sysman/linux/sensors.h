// Which of Linux's files are the CPU's sensors, and what their numbers mean (docs/sysman.md).
#pragma once

#include "backend/monitor.h"
#include "os_interface/clock.h"

#include <filesystem>
#include <span>

namespace nadir::host {

namespace fs = std::filesystem;

/// The sub-device that some CPUs are; empty for the whole device.
using Part = std::optional<uint32_t>;

backend::Sensors<backend::EngineSensor> findEngines(const fs::path &root, std::span<const unsigned> cpus,
                                                    Part part);
backend::Sensors<backend::FrequencySensor> findFrequencies(const fs::path &root,
                                                           std::span<const unsigned> cpus, Part part);
backend::Sensors<backend::TemperatureSensor> findTemperatures(const fs::path &root);
backend::Sensors<backend::PowerSensor> findPower(const fs::path &root);

} // namespace nadir::host
