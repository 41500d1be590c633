#include "os_interface/clock.h"

#include <ctime>

namespace nadir::os {

std::chrono::nanoseconds rawMonotonicTime() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

} // namespace nadir::os
