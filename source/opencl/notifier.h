#pragma once

#include "opencl/level_zero.h"

#include <functional>
#include <mutex>

namespace nadir::opencl {

/// Runs tasks when commands of one list have ended. It has a thread only while there are tasks, and for a
/// moment after. So the application's callbacks never run on a thread of the driver's, where they would hold
/// up the device.
class Notifier {
public:
    /// `serial` orders the commands. The task keeps `event` alive, and is also run if the device is lost. It
    /// may destroy the notifier.
    void add(uint64_t serial, ze_event_handle_t event, std::function<void()> task);

private:
    struct State;
    static void serve(State &state);

    std::once_flag made_;
    std::shared_ptr<State> state_;
};

} // namespace nadir::opencl
