// The appends that order, signal and time other commands.

#include "base/structures.h"
#include "core/command_list.h"
#include "entry_points.h"

namespace nadir::core {

// Commands run in order, each seeing the writes of the last: a barrier only has its events to add.

void zeCommandListAppendBarrier(CommandList &list, Event *signal, uint32_t waitCount,
                                ze_event_handle_t *waits) {
    list.appendMarker({signal, waitCount, waits});
}

void zeCommandListAppendMemoryRangesBarrier(CommandList &list, uint32_t, const size_t *, const void **,
                                            Event *signal, uint32_t waitCount, ze_event_handle_t *waits) {
    list.appendMarker({signal, waitCount, waits});
}

void zeCommandListAppendSignalEvent(CommandList &list, Event &event) {
    list.appendMarker({.signal = &event});
}

void zeCommandListAppendWaitOnEvents(CommandList &list, uint32_t count, ze_event_handle_t *events) {
    if (events == nullptr && count != 0)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "phEvents is null, but numEvents is {}", count);
    list.appendMarker({nullptr, count, events});
}

void zeCommandListAppendEventReset(CommandList &list, Event &event) {
    const Event *const reset = &event;
    list.append(backend::ResetEvent{event.settableState()}, {}, {.events = {&reset, 1}});
}

void zeCommandListAppendHostFunction(CommandList &list, ze_host_function_callback_t function, void *data,
                                     const void *chain, Event *signal, uint32_t waitCount,
                                     ze_event_handle_t *waits) {
    if (function == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pfnHostFunction is null");
    refuseExtensions(chain);
    list.append(backend::HostCall{function, data}, {signal, waitCount, waits});
}

void zeCommandListAppendWriteGlobalTimestamp(CommandList &list, uint64_t &to, Event *signal,
                                             uint32_t waitCount, ze_event_handle_t *waits) {
    list.context().allocations().checkRange(&to, sizeof to, "dstptr");
    list.append(backend::WriteTimestamp{reinterpret_cast<std::byte *>(&to)}, {signal, waitCount, waits});
}

void zeCommandListAppendQueryKernelTimestamps(CommandList &list, uint32_t count, ze_event_handle_t *events,
                                              void *to, const size_t *offsets, Event *signal,
                                              uint32_t waitCount, ze_event_handle_t *waits) {
    constexpr size_t resultSize = sizeof(ze_kernel_timestamp_result_t);
    if (offsets != nullptr && !list.device().driver().backend().memory().isHostVisible(offsets))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "pOffsets is in device memory; it is read at the append, so give host or shared memory");
    backend::CopyEventTimes copy;
    std::vector<const Event *> sources;
    for (uint32_t i = 0; i < count; ++i) {
        const size_t offset = offsets != nullptr ? offsets[i] : i * resultSize;
        list.context().allocations().checkRange(to, std::min(offset, SIZE_MAX - resultSize) + resultSize,
                                                "dstptr");
        const Event &event = fromHandle<Event>(events[i], "an element of phEvents");
        event.requireTimed();
        sources.push_back(&event);
        copy.entries.push_back({nullptr, static_cast<std::byte *>(to) + offset});
    }
    list.append(std::move(copy), {signal, waitCount, waits}, {.events = sources});
}

} // namespace nadir::core
