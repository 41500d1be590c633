#pragma once

#include "backend/monitor.h"
#include "devices/intel/linux/card.h"

namespace nadir::intel {

std::unique_ptr<backend::Monitor> makeMonitor(Card &card);

} // namespace nadir::intel
