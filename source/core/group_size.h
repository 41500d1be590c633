// The rules for the shape of a launch.
#pragma once

#include "backend/kernel_info.h"

#include <level_zero/ze_api.h>

namespace nadir::core {

void checkGroupSize(const backend::Extent &size, const backend::KernelInfo &kernel,
                    const ze_device_compute_properties_t &limits);

void checkGroupCount(const backend::Extent &count, const ze_device_compute_properties_t &limits);

/// A valid group size that divides `global`, into no more groups than the device allows and in whole
/// sub-groups, where that is possible.
backend::Extent suggestGroupSize(const backend::Extent &global, const backend::KernelInfo &kernel,
                                 const ze_device_compute_properties_t &limits);

} // namespace nadir::core
