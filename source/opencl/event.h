#pragma once

#include "opencl/context.h"

namespace nadir::opencl {

struct HeldCommand;

/// The last three parameters of each clEnqueue*.
struct Events {
    cl_uint waitCount = 0;
    const cl_event *waits = nullptr;
    cl_event *signal = nullptr;
};

/// An event is pending until its command has been submitted to the driver or has failed, or until the
/// application sets it if it is a user event. A submitted command ends without the application's help. Any
/// thread may use an event.
class Event : public Object<Event, cl_event>, public Counted {
public:
    static constexpr const char *noun = "an event";
    static constexpr cl_int invalid = CL_INVALID_EVENT;

    /// A user event.
    explicit Event(Context &context);
    Event(Queue &queue, cl_command_type type);
    ~Event() override;

    Context &context() const;
    /// Null for a user event.
    const Ref<Queue> &queue() const { return queue_; }
    cl_command_type type() const { return type_; }

    bool isPending() const { return status_ == CL_QUEUED; }
    bool hasFailed() const { return status_ < 0; }
    /// The driver's event, while the command may still be running. Otherwise null.
    ze_event_handle_t running() const { return status_ == CL_SUBMITTED ? signals_.end.get() : nullptr; }

    /// As the application sees it. The driver does not say when a command starts, so it is never CL_RUNNING.
    cl_int status();
    /// Returns CL_COMPLETE, or the error.
    cl_int wait();

    /// The driver's events that a command signals.
    struct Signals {
        Owned<ze_event_handle_t> end;
        /// On a profiling queue, that of the first step of a command that has several.
        Owned<ze_event_handle_t> start;
    };

    // Exactly one of these ends the pending state. Whoever calls it then calls announce(), without holding a
    // lock.
    void setSubmitted(Signals signals, uint64_t serial, cl_ulong time);
    void setEnded(cl_int status);
    /// Wakes the threads that wait, and sees to the callbacks.
    void announce() noexcept;

    struct Callback {
        void(CL_CALLBACK *function)(cl_event, cl_int, void *);
        void *userData;
        cl_int status;
    };
    void addCallback(const Callback &callback);

    cl_ulong timeOf(cl_profiling_info moment);

    /// The commands that are held back until it is no longer pending. The scheduler's mutex guards them.
    std::vector<HeldCommand *> dependents;

private:
    /// Returns the new status.
    cl_int poll(uint64_t timeout);
    /// Calls the callbacks whose status has been reached, and has the queue's notifier come back for the
    /// rest.
    void callBack();

    Ref<Context> userContext_;
    Ref<Queue> queue_;
    cl_command_type type_;
    /// CL_QUEUED while it is pending.
    std::atomic<cl_int> status_{CL_QUEUED};
    Signals signals_;
    /// The command's position in its queue's list.
    uint64_t serial_ = 0;
    cl_ulong queuedTime_ = 0;
    cl_ulong submitTime_ = 0;

    std::mutex mutex_;
    std::vector<Callback> callbacks_;
    bool isWatched_ = false;
    /// The start and the end. They are read once, as each reading compares the clocks anew.
    std::optional<std::pair<cl_ulong, cl_ulong>> times_;
};

} // namespace nadir::opencl
