#pragma once

#include "core/submitter.h"

namespace nadir::core {

/// Any thread may use it.
class CommandQueue : public Object<CommandQueue, ze_command_queue_handle_t> {
public:
    static constexpr const char *noun = "a command queue";

    CommandQueue(Context &context, Device &device, const ze_command_queue_desc_t &desc)
        : submitter_(context, device, desc) {}

    const Submitter &submitter() const { return submitter_; }

private:
    Submitter submitter_;
};

/// A place in its queue's stream, so it costs the device nothing.
class Fence : public Object<Fence, ze_fence_handle_t> {
public:
    static constexpr const char *noun = "a fence";

    Fence(const CommandQueue &queue, bool signalled)
        : stream_(queue.submitter().stream()), serial_(signalled ? 0 : unset) {}

    bool belongsTo(const CommandQueue &queue) const { return stream_ == queue.submitter().stream(); }

    void signalAt(backend::Serial serial);
    void reset() { serial_ = unset; }
    /// Returns false if the deadline comes first. Another thread may yet submit the fence.
    bool wait(os::Deadline deadline);

private:
    static constexpr backend::Serial unset = UINT64_MAX;

    std::shared_ptr<backend::Stream> stream_;
    std::atomic<backend::Serial> serial_;
    /// Held while the serial is set, as the waiter that sees it may destroy the fence at once.
    std::mutex mutex_;
    backend::Notifier submitted_;
};

} // namespace nadir::core
