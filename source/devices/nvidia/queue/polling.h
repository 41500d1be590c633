#pragma once

#include "devices/nvidia/cuda.h"

#include <thread>

namespace nadir::nvidia {

/// CUDA's own waits spin for ever. This spins at first, and then sleeps a share of the time that it has
/// waited. `ready` gets the time. Returns false if the deadline comes first.
template <class Ready>
bool pollUntil(Ready ready, os::Deadline deadline) {
    using namespace std::chrono_literals;
    for (os::Deadline start = os::Clock::now(), now = start; !ready(now); now = os::Clock::now()) {
        if (now >= deadline)
            return false;
        if (now - start > 5ms)
            std::this_thread::sleep_until(
                std::min(deadline, now + std::min<os::Clock::duration>((now - start) / 100, 4ms)));
        else if (now - start > 50us)
            std::this_thread::yield(); // The thread that is to submit the work may need this very CPU.
    }
    return true;
}

/// Throws if a kernel has faulted.
inline bool isIdle(Cuda::Stream stream) {
    const int result = cuda().streamQuery.attempt(stream);
    if (result != Cuda::notReady)
        cuda().streamQuery.check(result);
    return result == 0;
}

inline void awaitIdle(Cuda::Stream stream) {
    pollUntil([&](os::Deadline) { return isIdle(stream); }, os::never);
}

} // namespace nadir::nvidia
