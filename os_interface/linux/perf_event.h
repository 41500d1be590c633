#pragma once

#include "os_interface/linux/descriptor.h"
#include "os_interface/thread.h"

#include <linux/perf_event.h>

namespace nadir::os {

/// An event in user code, which needs no privilege up to a perf_event_paranoid of 2.
perf_event_attr userEvent(uint32_t type, uint64_t config);

/// Follows the thread to any CPU. On failure the result is closed, and errno says why.
Descriptor tryThreadEvent(const perf_event_attr &event, ThreadId thread, int leader = -1);

/// The same, but a failure is an Error that says what to do.
Descriptor openThreadEvent(const perf_event_attr &event, ThreadId thread, int leader = -1);

} // namespace nadir::os
