#pragma once

#include "core/context.h"
#include "core/ipc_handle.h"

namespace nadir::core {

class EventPool : public Object<EventPool, ze_event_pool_handle_t> {
public:
    static constexpr const char *noun = "an event pool";

    EventPool(Context &context, const ze_event_pool_desc_t &desc);
    /// Opens another process's pool, or another of this one's.
    EventPool(Context &context, const IpcHandle &handle);

    ze_context_handle_t context() const { return context_; }
    ze_event_pool_flags_t flags() const { return flags_; }
    bool isOpened() const { return opened_; }
    bool isTimed() const;
    /// 0 unless its events are counter-based.
    ze_event_counter_based_flags_t counterFlags() const { return counterFlags_; }

    /// Throws unless the pool has such an event.
    void checkIndex(uint32_t index) const;
    /// A new event at `index`. It keeps the pool's memory alive.
    backend::EventRef createState(uint32_t index) const;

    IpcHandle ipcHandle() const;

private:
    void watchOtherProcesses();

    ze_context_handle_t context_;
    ze_event_pool_flags_t flags_;
    uint32_t count_;
    bool opened_ = false;
    ze_event_counter_based_flags_t counterFlags_ = 0;
    /// A header, then a slot for each event. Null where they are counter-based.
    std::shared_ptr<backend::Block> memory_;
    std::shared_ptr<backend::Watcher> watcher_;
};

} // namespace nadir::core
