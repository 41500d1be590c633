#pragma once

#include "core/event_pool.h"

namespace nadir::core {

struct RecordedSignal;

/// What a counter-based event stands for: the last signal that it was given to. Each such signal has a state
/// of its own, so commands that wait for an earlier one are not disturbed. Any thread may use it.
class Tracker {
public:
    struct Point {
        backend::EventRef state;
        /// Null unless the signal is in a recorded list.
        std::shared_ptr<RecordedSignal> recorded;
    };

    explicit Tracker(backend::EventRef state) : point_{std::move(state)} {}

    Point point() {
        const std::lock_guard lock(mutex_);
        return point_;
    }
    void moveTo(Point point) {
        const std::lock_guard lock(mutex_);
        std::swap(point_, point);
    }

private:
    std::mutex mutex_;
    Point point_;
};

class Event : public Object<Event, ze_event_handle_t> {
public:
    static constexpr const char *noun = "an event";

    struct Traits {
        ze_context_handle_t context;
        /// Null for an event without a pool.
        ze_event_pool_handle_t pool = nullptr;
        ze_event_scope_flags_t signalScope = 0;
        ze_event_scope_flags_t waitScope = 0;
        /// 0 unless it is counter-based.
        ze_event_counter_based_flags_t counterFlags = 0;
        bool timed = false;
        /// Whether it came from an IPC handle.
        bool opened = false;
    };

    /// Every command that signals it signals `state`.
    Event(const Traits &traits, backend::EventRef state) : traits_(traits), state_(std::move(state)) {}
    Event(const Traits &traits, std::shared_ptr<Tracker> tracker)
        : traits_(traits), tracker_(std::move(tracker)) {}

    /// The tracker of a new counter-based event, which counts as signalled.
    static std::shared_ptr<Tracker> newTracker();

    const Traits &traits() const { return traits_; }
    /// Null where the state never changes.
    const std::shared_ptr<Tracker> &tracker() const { return tracker_; }
    backend::EventRef state() const { return tracker_ ? tracker_->point().state : state_; }

    /// Returns `function(*state())`, and copies the pointer only where it can change.
    template <class Function>
    bool withState(Function function) const {
        return tracker_ ? function(*state()) : function(*state_);
    }

    /// Returns false if the deadline comes first.
    bool wait(os::Deadline deadline) const {
        return withState([&](backend::EventState &state) { return state.wait(deadline); });
    }

    /// The state, for a reset or a signal by hand. Throws if the event is counter-based.
    backend::EventRef settableState() const;
    /// Throws unless it keeps timestamps.
    void requireTimed() const;

private:
    Traits traits_;
    backend::EventRef state_;
    std::shared_ptr<Tracker> tracker_;
};

/// What a wait returns.
inline ze_result_t readiness(bool finished) {
    return finished ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

} // namespace nadir::core
