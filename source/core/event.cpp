#include "core/event.h"

#include "base/error.h"
#include "entry_points.h"

namespace nadir::core {

using backend::EventRecord;

EventPool::EventPool(Context &context, const ze_event_pool_desc_t &desc)
    : context_(context.handle()),
      flags_(desc.flags),
      count_(desc.count),
      records_(
          context.driver().backend().allocateHost(desc.count * sizeof(EventRecord), alignof(EventRecord))) {}

backend::EventRef EventPool::createState(uint32_t index) const {
    if (index >= count_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc->index is {}, but the pool has {} events", index,
             count_);
    auto *record = new (records_.get() + index * sizeof(EventRecord)) EventRecord;
    const bool timed = (flags_ & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP) != 0;
    return std::make_shared<backend::EventState>(std::shared_ptr<EventRecord>(records_, record), timed);
}

const backend::EventRef &Event::timedState() const {
    if (!state_->timed())
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
             "the event's pool was not created with ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP");
    return state_;
}

void zeEventPoolCreate(Context &context, const ze_event_pool_desc_t &desc, uint32_t deviceCount,
                       ze_device_handle_t *devices, ze_event_pool_handle_t &pool) {
    for (auto *device : std::span(devices, deviceCount))
        context.requireMember(fromHandle<Device>(device, "an element of phDevices"));
    if ((desc.flags & (ZE_EVENT_POOL_FLAG_IPC | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP)) != 0)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "Nadir has no IPC event pools and no mapped timestamps");
    pool = createObject<EventPool>(context, desc);
}

void zeEventPoolDestroy(EventPool &pool) {
    destroyObject(pool);
}

void zeEventPoolGetContextHandle(EventPool &pool, ze_context_handle_t &context) {
    context = pool.context();
}

void zeEventPoolGetFlags(EventPool &pool, ze_event_pool_flags_t &flags) {
    flags = pool.flags();
}

void zeEventCreate(EventPool &pool, const ze_event_desc_t &desc, ze_event_handle_t &event) {
    event = createObject<Event>(pool, desc);
}

void zeEventDestroy(Event &event) {
    destroyObject(event);
}

void zeEventGetEventPool(Event &event, ze_event_pool_handle_t &pool) {
    pool = event.pool();
}

void zeEventGetSignalScope(Event &event, ze_event_scope_flags_t &scope) {
    scope = event.signalScope();
}

void zeEventGetWaitScope(Event &event, ze_event_scope_flags_t &scope) {
    scope = event.waitScope();
}

void zeEventHostSignal(Event &event) {
    // A copy: a thread that sees the signal may destroy the event before this call is over.
    const backend::EventRef state = event.state(); // NOLINT(performance-unnecessary-copy-initialization)
    state->signal();
}

void zeEventHostReset(Event &event) {
    event.state()->reset();
}

ze_result_t zeEventHostSynchronize(Event &event, uint64_t timeout) {
    return readiness(event.state()->wait(os::deadlineAfter(timeout)));
}

ze_result_t zeEventQueryStatus(Event &event) {
    return core::zeEventHostSynchronize(event, 0);
}

ze_result_t zeEventQueryKernelTimestamp(Event &event, ze_kernel_timestamp_result_t &result) {
    backend::EventState &state = *event.timedState();
    const auto times = state.wait(os::deadlineAfter(0)) ? state.times() : std::nullopt;
    if (times)
        result = *times;
    return readiness(times.has_value());
}

} // namespace nadir::core
