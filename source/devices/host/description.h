#pragma once

#include "backend/adapter.h"
#include "devices/host/cpu.h"

namespace nadir::host {

/// `cpu` has been narrowed to `partition`.
backend::Description describe(const Cpu &cpu, const Partition &partition);

} // namespace nadir::host
