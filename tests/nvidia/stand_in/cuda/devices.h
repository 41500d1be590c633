#pragma once

#include "../card.h"

namespace stand_in {

inline constexpr size_t deviceBytes = size_t{79} << 30;

/// These fail the call for a device that CUDA does not show.
const Card &cardOf(CUdevice device);
int attributeOf(CUdevice device, CUdevice_attribute attribute);

} // namespace stand_in
