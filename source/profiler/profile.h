#pragma once

#include "base/lazy.h"
#include "base/log.h"
#include "profiler/meters.h"
#include "profiler/timer.h"

namespace nadir::profiler {

/// What one process records. A thread writes it out as it comes, and the rest when the process exits.
class Profile {
public:
    Profile();

    /// Writes out what has finished.
    void write();

    Journal journal;
    Timer timer{journal};
    Meters meters{journal};

    /// Whether this thread may hold one of their locks.
    static inline thread_local bool isEntered = false;

private:
    enum Stage : uint8_t { Running, Exiting, Finished };

    void serve();
    void awaitFinish();

    std::atomic<uint32_t> stage_{Running};
};

/// Calls `step` with the process's Profile. A failure costs the profile's data, and never the program.
void tell(const auto &step) noexcept {
    Profile::isEntered = true;
    try {
        step(perProcess<Profile>());
    } catch (const std::exception &error) {
        log(LogLevel::Error, error.what());
    }
    Profile::isEntered = false;
}

} // namespace nadir::profiler
