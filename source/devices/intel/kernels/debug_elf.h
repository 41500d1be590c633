#pragma once

#include "devices/intel/kernels/image.h"

namespace nadir::intel::kernels {

/// The image's zebin as profilers and debuggers take it: its sections, symbols and DWARF have the addresses
/// at which it lies on the GPU.
std::string debugElfOf(const Image &image);

} // namespace nadir::intel::kernels
