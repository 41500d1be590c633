#pragma once

#include "opencl/event.h"

#include <boost/container/small_vector.hpp>

namespace nadir::opencl {

/// The appends of one command. The first gets the command's waits, and the last its signal.
class Submission {
public:
    /// A command without events.
    Submission(ze_command_list_handle_t list, const Device &device) : list_(list), device_(device) {}

    ze_command_list_handle_t list() const { return list_; }
    const Device &device() const { return device_; }

    /// Calls a zeCommandListAppend* function, with `arguments` between its list and its events.
    template <class Function, class... Arguments>
    void append(bool isLast, Function function, Arguments... arguments) {
        ze_event_handle_t signal = isLast ? signals_.end.get() : startSignal();
        check(function(list_, arguments..., signal, static_cast<uint32_t>(waits_.size()),
                       waits_.empty() ? nullptr : waits_.data()));
        waits_.clear();
        isComplete_ = isLast;
    }

private:
    friend Queue;

    ze_event_handle_t startSignal();

    ze_command_list_handle_t list_;
    const Device &device_;
    boost::container::small_vector<ze_event_handle_t, 4> waits_;
    Event::Signals signals_;
    /// Not null if the command is timed.
    Queue *timer_ = nullptr;
    bool isComplete_ = false;
};

/// Appends a command. If it appends nothing, or no step as the last, a marker follows.
using Action = std::function<void(Submission &)>;

} // namespace nadir::opencl
