#include "core/event.h"

#include "core/captures.h"
#include "entry_points.h"

namespace nadir::core {

std::shared_ptr<Tracker> Event::newTracker() {
    const auto state = std::make_shared<backend::EventState>(false);
    state->signal();
    return std::make_shared<Tracker>(state);
}

backend::EventRef Event::settableState() const {
    if (traits_.counterFlags != 0)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
             "a counter-based event is neither reset nor signalled by the host; it follows its last command");
    return state_;
}

void Event::requireTimed() const {
    if (!traits_.timed)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "the event was not created with {}",
             traits_.pool != nullptr ? "a pool that has ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP"
                                     : "ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP");
}

void zeEventCreate(EventPool &pool, const ze_event_desc_t &desc, ze_event_handle_t &event) {
    pool.checkIndex(desc.index);
    const Event::Traits traits{pool.context(), pool.handle(),       desc.signal,
                               desc.wait,      pool.counterFlags(), pool.isTimed()};
    event = traits.counterFlags != 0 ? createObject<Event>(traits, Event::newTracker())
                                     : createObject<Event>(traits, pool.createState(desc.index));
}

void zeEventDestroy(Event &event) {
    destroyObject(event);
}

void zeEventGetEventPool(Event &event, ze_event_pool_handle_t &pool) {
    pool = event.traits().pool;
}

void zeEventGetSignalScope(Event &event, ze_event_scope_flags_t &scope) {
    scope = event.traits().signalScope;
}

void zeEventGetWaitScope(Event &event, ze_event_scope_flags_t &scope) {
    scope = event.traits().waitScope;
}

// These two work on a copy of the pointer: a thread that sees the change may destroy the event at once.

void zeEventHostSignal(Event &event) {
    event.settableState()->signal();
}

void zeEventHostReset(Event &event) {
    event.settableState()->reset();
}

ze_result_t zeEventHostSynchronize(Event &event, uint64_t timeout) {
    if (Captures::areActive())
        Captures::get().refuseWait(event);
    return readiness(event.wait(os::deadlineAfter(timeout)));
}

ze_result_t zeEventQueryStatus(Event &event) {
    return core::zeEventHostSynchronize(event, 0);
}

} // namespace nadir::core
