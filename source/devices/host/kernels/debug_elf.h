#pragma once

#include "devices/host/kernels/kernel_forms.h"

#include <deque>

namespace nadir::host {

/// An ELF file with the code of each form that the kernels have so far, at its address, under its kernel's
/// name, and with its source lines as DWARF 4.
std::string debugElfOf(const std::deque<KernelForms> &kernels, bool withTunedForms);

} // namespace nadir::host
