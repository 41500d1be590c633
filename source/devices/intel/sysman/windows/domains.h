// Sysman's domains of an Intel GPU on Windows. Each has its own file.
#pragma once

#include "backend/monitor.h"
#include "devices/intel/windows/card.h"

namespace nadir::intel {

using backend::Sensors;

std::unique_ptr<backend::Monitor> makeMonitor(Card &card);

Sensors<backend::PowerSensor> findPower(kmd::Driver &driver);
Sensors<backend::FrequencySensor> findFrequencies(kmd::Driver &driver, const Product &product);
std::unique_ptr<backend::Overclock> makeOverclock(kmd::Driver &driver, uint32_t domain);
Sensors<backend::TemperatureSensor> findTemperatures(kmd::Driver &driver);
Sensors<backend::FanSensor> findFans(kmd::Driver &driver);
Sensors<backend::EngineSensor> findEngines(kmd::Driver &driver);
Sensors<backend::PerformanceControl> findPerformance(kmd::Driver &driver);
void watchEvents(kmd::Driver &driver, const backend::Monitor::Listener &listener);

// These have something to say without the escape code.

Sensors<backend::MemorySensor> findMemory(Card &card);
std::unique_ptr<backend::PciLink> makePciLink(Card &card);
std::vector<zes_process_state_t> listProcesses(Card &card);

} // namespace nadir::intel
