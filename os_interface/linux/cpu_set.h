#pragma once

#include <sched.h>

#include <array>

namespace nadir::os {

/// The most CPUs that Linux can be configured for. One cpu_set_t holds only 1,024.
inline constexpr unsigned maxCpus = 8192;

using CpuSet = std::array<cpu_set_t, maxCpus / CPU_SETSIZE>;

} // namespace nadir::os
