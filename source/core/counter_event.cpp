// The entry points of counter-based events that have no pool.

#include "base/structures.h"
#include "core/command_resources.h"
#include "core/counter_board.h"
#include "core/event.h"
#include "core/submitter.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

constexpr ze_event_counter_based_flags_t timestamps =
    ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
constexpr ze_event_counter_based_flags_t anyList =
    ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;

/// Reads a counter in a device's memory, through a queue of its own where the CPU cannot reach that.
class DeviceWordReader {
public:
    DeviceWordReader(Context &context, Device &device, uint64_t *word)
        : context_(context.weakHandle()),
          device_(device),
          word_(word),
          allocation_(context.allocations().find(word)) {}

    /// 0 if it cannot be read now.
    uint64_t read() noexcept try {
        if (!context_.isAlive())
            return 0;
        auto &context = fromHandle<Context>(context_.as<ze_context_handle_t>(), "the event's context");
        if (allocation_ && context.allocations().find(word_).value_or(Allocation{}).id != allocation_->id)
            return 0;
        if (context.driver().backend().memory().isHostVisible(word_))
            return std::atomic_ref(*word_);
        // The last group copies, so the read does not queue up behind kernels.
        const auto lastGroup = static_cast<uint32_t>(device_.description().queueGroups.size() - 1);
        if (!queue_)
            queue_.emplace(context, device_, ze_command_queue_desc_t{.ordinal = lastGroup});
        backend::Command copy{backend::Copy{reinterpret_cast<std::byte *>(&value_),
                                            reinterpret_cast<const std::byte *>(word_), sizeof value_}};
        copy.resources = findResources(copy.operation, context, false);
        auto run = backend::CommandRun::of(std::move(copy));
        queue_->stream()->wait(queue_->stream()->enqueue({&run, 1}), os::never);
        return value_;
    } catch (const std::exception &) {
        return 0;
    }

private:
    const WeakHandle context_;
    Device &device_;
    uint64_t *const word_;
    const std::optional<Allocation> allocation_;
    uint64_t value_ = 0;
    std::optional<Submitter> queue_;
};

void checkCounter(Context &context, uint64_t *word, const char *name) {
    if (word == nullptr || numberOf(word) % sizeof *word != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "{} is {}; it must be the address of 64 aligned bits", name,
             static_cast<void *>(word));
    context.allocations().checkRange(word, sizeof *word, name);
}

/// The state of a counter in the application's memory.
backend::EventRef watch(Context &context, uint64_t *word, const char *name, uint64_t goal, uint64_t increment,
                        bool timed, std::function<uint64_t()> readDeviceWord = {}) {
    checkCounter(context, word, name);
    if (!context.driver().backend().memory().isHostVisible(word))
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "{} is in device memory; Nadir keeps counters in host or shared memory", name);
    const std::shared_ptr<uint64_t> unowned(word, [](const uint64_t *) {});
    return std::make_shared<backend::EventState>(
        backend::EventState::Counter{unowned, goal, increment, std::move(readDeviceWord)}, timed,
        context.driver().counterBoard().poller());
}

CounterBoard &boardOf(const Event &event) {
    if (event.traits().counterFlags == 0)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, "the event is not counter-based");
    return fromHandle<Context>(event.traits().context, "the event's context").driver().counterBoard();
}

/// Intel's structure of the same members may stand in for the specification's.
template <class Extension>
const Extension *findEither(const void *chain, uint32_t stype, uint32_t intelStype) {
    const auto *found = findInChain<const Extension>(chain, stype);
    return found != nullptr ? found : findInChain<const Extension>(chain, intelStype);
}

} // namespace

void zeEventCounterBasedCreate(Context &context, Device &device, const ze_event_counter_based_desc_t &desc,
                               ze_event_handle_t &event) {
    context.requireMember(device);
    const bool timed = (desc.flags & timestamps) != 0;
    if ((desc.flags & timestamps) == timestamps)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "desc->flags asks for both device and host timestamps");
    if (timed && (desc.flags & ZE_EVENT_COUNTER_BASED_FLAG_IPC) != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "desc->flags asks for timestamps and IPC, which exclude each other");
    const auto *external = findEither<ze_event_counter_based_external_sync_allocation_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC,
        ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_SYNC_ALLOC_PROPERTIES);
    const auto *aggregate = findEither<ze_event_counter_based_external_aggregate_storage_desc_t>(
        desc.pNext, ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_AGGREGATE_STORAGE_DESC,
        ZEX_STRUCTURE_COUNTER_BASED_EVENT_EXTERNAL_STORAGE_ALLOC_PROPERTIES);
    if (external != nullptr && aggregate != nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "an event has an external allocation or aggregate storage, not both");

    const bool namesLists = (desc.flags & anyList) != 0;
    const Event::Traits traits{
        .context = context.handle(),
        .signalScope = desc.signal,
        .waitScope = desc.wait,
        .counterFlags = namesLists ? desc.flags : desc.flags | ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE,
        .timed = timed};
    if (aggregate != nullptr) {
        if (aggregate->incrementValue == 0)
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "incrementValue is 0");
        event =
            createObject<Event>(traits, watch(context, aggregate->deviceAddress, "deviceAddress",
                                              aggregate->completionValue, aggregate->incrementValue, timed));
    } else if (external != nullptr) {
        // The host waits for the host's counter, and commands for either.
        std::function<uint64_t()> readDeviceWord;
        if (uint64_t *word = external->deviceAddress; word != nullptr && word != external->hostAddress) {
            checkCounter(context, word, "deviceAddress");
            readDeviceWord = [reader = std::make_shared<DeviceWordReader>(context, device, word)] {
                return reader->read();
            };
        }
        event = createObject<Event>(
            traits,
            std::make_shared<Tracker>(watch(context, external->hostAddress, "hostAddress",
                                            external->completionValue, 0, false, std::move(readDeviceWord))));
    } else {
        event = createObject<Event>(traits, Event::newTracker());
    }
}

void zeEventGetCounterBasedFlags(Event &event, ze_event_counter_based_flags_t &flags) {
    flags = event.traits().counterFlags;
}

void zeEventCounterBasedGetDeviceAddress(Event &event, uint64_t &goal, uint64_t &address) {
    CounterBoard &board = boardOf(event);
    const backend::EventRef state = event.state();
    if (const backend::EventState::Counter &counter = state->counter(); counter.word) {
        goal = counter.goal;
        address = numberOf(counter.word.get());
        return;
    }
    const CounterBoard::Mark mark = board.follow(state);
    goal = mark.goal;
    address = numberOf(board.address(mark));
}

void zeEventCounterBasedGetIpcHandle(Event &event, ze_ipc_event_counter_based_handle_t &result) {
    CounterBoard &board = boardOf(event);
    if ((event.traits().counterFlags & ZE_EVENT_COUNTER_BASED_FLAG_IPC) == 0)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
             "the event was not created with ZE_EVENT_COUNTER_BASED_FLAG_IPC");
    IpcHandle handle = board.ipcHandle(board.follow(event.state()));
    handle.flags = event.traits().counterFlags;
    handle.write(result.data);
}

void zeEventCounterBasedOpenIpcHandle(Context &context, ze_ipc_event_counter_based_handle_t bytes,
                                      ze_event_handle_t &event) {
    const IpcHandle handle = IpcHandle::read(bytes.data, IpcHandle::Kind::Counter);
    const Event::Traits traits{.context = context.handle(),
                               .counterFlags = handle.flags | ZE_EVENT_COUNTER_BASED_FLAG_IPC,
                               .opened = true};
    event = createObject<Event>(traits, std::make_shared<Tracker>(CounterBoard::open(handle)));
}

void zeEventCounterBasedCloseIpcHandle(Event &event) {
    if (!event.traits().opened)
        fail(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT,
             "the event did not come from zeEventCounterBasedOpenIpcHandle");
    destroyObject(event);
}

void zeDeviceGetCounterBasedEventMaxValue(Device &, uint64_t &value) {
    value = UINT64_MAX;
}

// A command signals once, however many threads or engines share it.
void zeDeviceGetAggregatedCopyOffloadIncrementValue(Device &, uint32_t &value) {
    value = 1;
}

// Intel's earlier names for the same.

void zexCounterBasedEventCreate2(Context &context, Device &device, const ze_event_counter_based_desc_t *desc,
                                 ze_event_handle_t &event) {
    constexpr ze_event_counter_based_desc_t byDefault{.flags =
                                                          anyList | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE,
                                                      .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                                      .wait = ZE_EVENT_SCOPE_FLAG_DEVICE};
    core::zeEventCounterBasedCreate(context, device, desc != nullptr ? *desc : byDefault, event);
}

void zexCounterBasedEventCreate(Context &context, Device &device, uint64_t *deviceAddress,
                                uint64_t *hostAddress, uint64_t goal, const ze_event_desc_t &desc,
                                ze_event_handle_t &event) {
    const ze_event_counter_based_external_sync_allocation_desc_t external{
        ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_EXTERNAL_SYNC_ALLOCATION_DESC, desc.pNext, deviceAddress,
        hostAddress, goal};
    const bool isExternal = deviceAddress != nullptr && hostAddress != nullptr;
    core::zeEventCounterBasedCreate(context, device,
                                    {.pNext = isExternal ? &external : desc.pNext,
                                     .flags = anyList,
                                     .signal = desc.signal,
                                     .wait = desc.wait},
                                    event);
}

void zexCounterBasedEventGetIpcHandle(Event &event, ze_ipc_event_counter_based_handle_t &result) {
    core::zeEventCounterBasedGetIpcHandle(event, result);
}

void zexCounterBasedEventOpenIpcHandle(Context &context, ze_ipc_event_counter_based_handle_t bytes,
                                       ze_event_handle_t &event) {
    core::zeEventCounterBasedOpenIpcHandle(context, bytes, event);
}

void zexCounterBasedEventCloseIpcHandle(Event &event) {
    core::zeEventCounterBasedCloseIpcHandle(event);
}

void zexEventGetDeviceAddress(Event &event, uint64_t &goal, uint64_t &address) {
    core::zeEventCounterBasedGetDeviceAddress(event, goal, address);
}

void zexDeviceGetAggregatedCopyOffloadIncrementValue(Device &device, uint32_t &value) {
    core::zeDeviceGetAggregatedCopyOffloadIncrementValue(device, value);
}

} // namespace nadir::core
