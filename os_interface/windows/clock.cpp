#include "os_interface/clock.h"

#include "os_interface/windows/system.h"

namespace nadir::os {

std::chrono::nanoseconds rawMonotonicTime() {
    LARGE_INTEGER ticks{};
    LARGE_INTEGER rate{};
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return std::chrono::seconds(ticks.QuadPart / rate.QuadPart) +
           std::chrono::nanoseconds(ticks.QuadPart % rate.QuadPart * std::nano::den / rate.QuadPart);
}

} // namespace nadir::os
