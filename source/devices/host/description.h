#pragma once

#include "backend/adapter.h"
#include "devices/host/cpu.h"

namespace nadir::host {

backend::Description describe(const Cpu &cpu);

} // namespace nadir::host
