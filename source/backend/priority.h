#pragma once

#include <level_zero/ze_api.h>

namespace nadir::backend {

/// Of a queue. Unlike Level Zero's numbers, these are in order.
enum class Priority : uint8_t { Low, Normal, High };

inline Priority priorityOf(const ze_command_queue_desc_t &desc) {
    return desc.priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW    ? Priority::Low
           : desc.priority == ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH ? Priority::High
                                                                      : Priority::Normal;
}

} // namespace nadir::backend
