#pragma once

#include "opencl/notifier.h"
#include "opencl/submission.h"

#include <unordered_set>

namespace nadir::opencl {

struct Command {
    /// How it is ordered with the others of an out-of-order queue.
    enum Order : uint8_t { Free = 0, AfterAll = 1, BeforeAll = 2 };

    cl_command_type type;
    Events events;
    /// The call returns when the command has ended.
    cl_bool isBlocking = CL_FALSE;
    uint8_t order = Free;
};

using EventList = std::vector<Ref<Event>>;

/// One immediate list, which runs its commands in order. A command that depends on a pending event is held
/// back by the context's Scheduler, and an out-of-order queue lets later commands pass it. Any thread may use
/// a queue.
class Queue : public Object<Queue, cl_command_queue>, public Counted {
public:
    static constexpr const char *noun = "a command queue";
    static constexpr cl_int invalid = CL_INVALID_COMMAND_QUEUE;

    struct Properties {
        cl_command_queue_properties flags = 0;
        ze_command_queue_priority_t priority = ZE_COMMAND_QUEUE_PRIORITY_NORMAL;
        /// As the application gave them.
        std::vector<cl_queue_properties> list;
    };

    Queue(Context &context, Device &device, Properties properties);
    ~Queue() override;

    Context &context() const { return *context_; }
    Device &device() const { return *device_; }
    const Properties &properties() const { return properties_; }
    bool isProfiling() const { return (properties_.flags & CL_QUEUE_PROFILING_ENABLE) != 0; }
    Notifier &notifier() { return notifier_; }

    /// `action` may run after the call has returned, so it keeps alive what it uses. One that does not has a
    /// `detach`, which makes one that does.
    void enqueue(const Command &command, const Action &action, const std::function<Action()> &detach = {});
    void finish();

    /// Keeps `guard` until the commands that have been submitted so far have ended.
    void keepUntilIdle(const std::shared_ptr<const void> &guard);
    /// Waits for those commands, or for the loss of the device.
    void waitUntilIdle() const noexcept { ze.CommandListHostSynchronize(list_.get(), UINT64_MAX); }

    Owned<ze_event_handle_t> takeEvent();
    /// A later signal does not disturb the commands that wait for an earlier one, so it need not have ended.
    void recycle(Owned<ze_event_handle_t> event) noexcept;

private:
    friend Scheduler;

    /// A queue whose commands still run is destroyed by its notifier's thread, so that no release blocks.
    void destroy() override;
    EventList checkWaits(const Events &events) const;
    /// The caller has the mutex. No wait is pending or has failed. `event` may be null.
    void submit(const Action &action, const EventList &waits, Event *event);

    Ref<Context> context_;
    Ref<Device> device_;
    Properties properties_;
    Owned<ze_command_list_handle_t> list_;
    Notifier notifier_;
    bool isEnding_ = false;

    std::mutex mutex_;
    uint64_t nextSerial_ = 0;
    /// The events of the commands that are held back, but for those that a held marker waits for. A change
    /// takes the scheduler's mutex too.
    std::unordered_set<Event *> held_;
    /// The latest of those that later commands may not pass. In an in-order queue that is any.
    Event *heldBarrier_ = nullptr;

    std::mutex sparesMutex_;
    std::vector<Owned<ze_event_handle_t>> spareEvents_;
};

} // namespace nadir::opencl
