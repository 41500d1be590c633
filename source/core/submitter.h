#pragma once

#include "core/context.h"

namespace nadir::core {

/// A stream and the descriptor that it was made from: what a command queue and an immediate list share.
class Submitter {
public:
    Submitter(Context &context, Device &device, const ze_command_queue_desc_t &desc)
        : context_(context.handle()),
          device_(context.requireMember(device)),
          desc_(desc),
          stream_(device.openStream(context_, desc)) {}
    Submitter(const Submitter &) = delete;
    Submitter &operator=(const Submitter &) = delete;
    ~Submitter() { device_.closeStream(stream_); }

    ze_context_handle_t context() const { return context_; }
    Device &device() const { return device_; }
    /// Its pNext is stale.
    const ze_command_queue_desc_t &desc() const { return desc_; }
    const std::shared_ptr<backend::Stream> &stream() const { return stream_; }

    /// Call it after enqueuing: a synchronous queue returns only when the work is done.
    void finishIfSynchronous(backend::Serial serial) const {
        if (desc_.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS)
            stream_->wait(serial, os::never);
    }

    /// Returns false if the time-out comes first.
    bool synchronize(uint64_t timeout) const {
        return stream_->wait(stream_->end(), os::deadlineAfter(timeout));
    }

private:
    ze_context_handle_t context_;
    Device &device_;
    ze_command_queue_desc_t desc_;
    std::shared_ptr<backend::Stream> stream_;
};

} // namespace nadir::core
