#pragma once

#include "core/context.h"

namespace nadir::core {

class EventPool : public Object<EventPool, ze_event_pool_handle_t> {
public:
    static constexpr const char *noun = "an event pool";

    EventPool(Context &context, const ze_event_pool_desc_t &desc);

    ze_context_handle_t context() const { return context_; }
    ze_event_pool_flags_t flags() const { return flags_; }

    /// A new, unsignalled event at `index`. It keeps the pool's memory alive.
    backend::EventRef createState(uint32_t index) const;

private:
    ze_context_handle_t context_;
    ze_event_pool_flags_t flags_;
    uint32_t count_;
    backend::Memory records_;
};

class Event : public Object<Event, ze_event_handle_t> {
public:
    static constexpr const char *noun = "an event";

    Event(const EventPool &pool, const ze_event_desc_t &desc)
        : pool_(pool.handle()),
          signalScope_(desc.signal),
          waitScope_(desc.wait),
          state_(pool.createState(desc.index)) {}

    ze_event_pool_handle_t pool() const { return pool_; }
    ze_event_scope_flags_t signalScope() const { return signalScope_; }
    ze_event_scope_flags_t waitScope() const { return waitScope_; }
    const backend::EventRef &state() const { return state_; }

    /// The state; throws unless the event's pool keeps timestamps.
    const backend::EventRef &timedState() const;

private:
    ze_event_pool_handle_t pool_;
    ze_event_scope_flags_t signalScope_;
    ze_event_scope_flags_t waitScope_;
    backend::EventRef state_;
};

/// What a wait returns.
inline ze_result_t readiness(bool finished) {
    return finished ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

} // namespace nadir::core
