// A fixture for tests of the order in which commands run, with short forms of the usual appends.
#pragma once

#include "../support/driver_function.h"
#include "device_test.h"

#include <atomic>
#include <deque>

/// An append's events.
struct Events {
    ze_event_handle_t signal = nullptr;
    std::vector<ze_event_handle_t> waits;

    uint32_t count() const { return static_cast<uint32_t>(waits.size()); }
    ze_event_handle_t *data() { return waits.empty() ? nullptr : waits.data(); }
};

/// External is counter-based too, and can be used across the boundary of a graph.
enum class EventKind : uint8_t { Regular, CounterBased, External };

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
inline void PrintTo(EventKind kind, std::ostream *out) {
    *out << std::array{"Regular", "CounterBased", "External"}.at(static_cast<size_t>(kind));
}

class CommandTest : public DeviceTest {
protected:
    using List = ze_command_list_handle_t;
    template <class Handle>
    using Owned = zello::Owned<Handle>;

    /// In nanoseconds. Only a failure takes this long, and it is within i915's limit for a batch.
    static constexpr uint64_t patiently = 15'000'000'000;

    Owned<ze_event_handle_t> createEvent(EventKind kind = EventKind::Regular, bool timed = false) {
        if (kind == EventKind::Regular)
            return zello::createEvent(
                pools_.emplace_back(createEventPool(1, timed ? ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP : 0)), 0);
        ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                           .flags = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE |
                                                    ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE |
                                                    ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE};
        if (kind == EventKind::External)
            desc.flags |= ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL;
        if (timed)
            desc.flags |= ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP;
        Owned<ze_event_handle_t> event(zeEventDestroy);
        CHECK(zeEventCounterBasedCreate(context, device, &desc, event.address()));
        return event;
    }

    /// It lasts as long as the test.
    ze_event_handle_t newEvent(EventKind kind = EventKind::Regular, bool timed = false) {
        return events_.emplace_back(createEvent(kind, timed));
    }

    /// An asynchronous immediate list that lasts as long as the test.
    List newList(Group group = Group::Compute) {
        return lists_.emplace_back(createImmediateList(group, asynchronous));
    }

    uint32_t &newCell(uint32_t value = 0) { return share<uint32_t>(1, value)[0]; }

    /// Destroys an object before its owner goes.
    template <class Handle>
    static void destroy(Owned<Handle> &object) {
        const Owned<Handle> last = std::move(object);
    }

    static ze_result_t tryBarrier(List list, Events events) {
        return zeCommandListAppendBarrier(list, events.signal, events.count(), events.data());
    }
    static void barrier(List list, Events events) { CHECK(tryBarrier(list, std::move(events))); }

    static void store(List list, uint32_t &to, uint32_t value, Events events = {}) {
        CHECK(zeCommandListAppendMemoryFill(list, &to, &value, sizeof value, sizeof value, events.signal,
                                            events.count(), events.data()));
    }

    static void copy(List list, uint32_t &to, const uint32_t &from, Events events = {}) {
        CHECK(zeCommandListAppendMemoryCopy(list, &to, &from, sizeof to, events.signal, events.count(),
                                            events.data()));
    }

    static void launch(List list, ze_kernel_handle_t kernel, Events events = {}, uint32_t groups = 1) {
        const ze_group_count_t count{groups, 1, 1};
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &count, events.signal, events.count(),
                                              events.data()));
    }

    static void appendList(List list, List recorded, Events events = {}) {
        CHECK(zeCommandListImmediateAppendCommandListsExp(list, 1, &recorded, events.signal, events.count(),
                                                          events.data()));
    }

    static void finish(List list) { CHECK(zeCommandListHostSynchronize(list, patiently)); }
    static void finish(ze_event_handle_t event) { CHECK(zeEventHostSynchronize(event, patiently)); }

    static bool staysPending(List list) {
        return zeCommandListHostSynchronize(list, briefly) == ZE_RESULT_NOT_READY;
    }
    static bool staysPending(ze_event_handle_t event) {
        return zeEventHostSynchronize(event, briefly) == ZE_RESULT_NOT_READY;
    }

    /// A kernel of kernels/commands.cl.
    template <class... Arguments>
    Owned<ze_kernel_handle_t> kernelOf(const char *name, Arguments... arguments) {
        return zello::createKernel(module("commands"), name, arguments...);
    }

    /// What the kernel `fold` makes of a value, in the first work-item of a group.
    static constexpr uint32_t folded(uint32_t value, uint32_t amount) { return value * 31 + amount; }

    /// Appends a kernel that runs until the result is destroyed or reset.
    [[nodiscard]] std::shared_ptr<void> occupy(List list, Events events = {}) {
        uint32_t &flag = newCell();
        launch(list, zello::createKernel(module("basic"), "wait_for_flag", &flag), std::move(events));
        return {&flag, [](uint32_t *word) { std::atomic_ref(*word).store(1); }};
    }

private:
    std::deque<Owned<ze_event_pool_handle_t>> pools_;
    std::deque<Owned<ze_event_handle_t>> events_;
    std::deque<Owned<List>> lists_;
};
