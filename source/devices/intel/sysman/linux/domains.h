// Which of the kernel's files and queries are a card's sensors, and what their numbers mean (docs/sysman.md).
#pragma once

#include "backend/monitor.h"
#include "devices/intel/linux/reading.h"

namespace nadir::intel {

class Activity;
class Telemetry;

using backend::Sensors;

Sensors<backend::EngineSensor> findEngines(Card &card, Activity &activity);
Sensors<backend::ErrorCounters> findErrorCounters(Card &card);
Sensors<backend::FanSensor> findFans(Card &card);
Sensors<backend::Firmware> findFirmware(Card &card);
Sensors<backend::FrequencySensor> findFrequencies(Card &card);
Sensors<backend::MemorySensor> findMemory(Card &card, Telemetry &telemetry);
Sensors<backend::PerformanceControl> findPerformance(Card &card);
Sensors<backend::PowerSensor> findPower(Card &card, Telemetry &telemetry);
Sensors<backend::Scheduler> findSchedulers(Card &card);
Sensors<backend::StandbyControl> findStandby(Card &card);
Sensors<backend::TemperatureSensor> findTemperatures(Card &card, Telemetry &telemetry);
Sensors<backend::VirtualFunction> findVirtualFunctions(Card &card, Activity &activity);

void resetCard(Card &card, std::optional<zes_reset_type_t> type, bool force);

} // namespace nadir::intel
