#pragma once

#include "devices/intel/linux/card.h"

namespace nadir::intel {

/// Samples stalls through Intel's out-of-tree i915.
std::unique_ptr<Observer> observeMaxOnPrelim(const Card &card, uint32_t tile);

} // namespace nadir::intel
