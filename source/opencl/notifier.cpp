#include "opencl/notifier.h"

#include "os_interface/thread.h"

#include <condition_variable>
#include <map>

namespace nadir::opencl {

struct Notifier::State {
    struct Task {
        ze_event_handle_t event;
        std::function<void()> run;
    };

    std::mutex mutex;
    std::condition_variable added;
    std::multimap<uint64_t, Task> tasks;
    bool hasThread = false;
};

void Notifier::add(uint64_t serial, ze_event_handle_t event, std::function<void()> task) {
    std::call_once(made_, [&] { state_ = std::make_shared<State>(); });
    const std::lock_guard lock(state_->mutex);
    if (!state_->hasThread)
        os::startThread("nadir-callbacks", {}, [state = state_] { serve(*state); });
    state_->hasThread = true;
    state_->tasks.emplace(serial, State::Task{event, std::move(task)});
    state_->added.notify_one();
}

void Notifier::serve(State &state) {
    using namespace std::chrono_literals;
    constexpr auto linger = 100ms;
    // A task for an earlier command may come while a later one is waited for.
    constexpr std::chrono::nanoseconds patience = 20ms;
    std::unique_lock lock(state.mutex);
    while (state.added.wait_for(lock, linger, [&] { return !state.tasks.empty(); })) {
        const auto first = state.tasks.begin();
        ze_event_handle_t event = first->second.event;
        lock.unlock();
        const bool hasEnded = ze.EventHostSynchronize(event, patience.count()) != ZE_RESULT_NOT_READY;
        lock.lock();
        if (!hasEnded)
            continue;
        auto task = state.tasks.extract(first);
        lock.unlock();
        task.mapped().run();
        task = {};
        lock.lock();
    }
    state.hasThread = false;
}

} // namespace nadir::opencl
