// A sample as text. docs/monitoring.md describes the fields, which scripts rely on.
#pragma once

#include "cli/json.h"
#include "cli/top/card.h"

namespace nadir::cli {

Json toJson(const Sample &sample);
std::string csvHeading();
std::string toCsv(const Sample &sample);
std::string toPrometheus(const Sample &sample);
/// A row for each card, then the processes.
std::string toTable(const Sample &sample);
/// Every reading.
std::string toSensorList(const Sample &sample);

/// A heading, then a row for each process. No row at all if there is none.
std::string tabulateProcesses(const Sample &sample);

} // namespace nadir::cli
