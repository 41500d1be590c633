#include "opencl/queue.h"

#include "opencl/scheduler.h"
#include "opencl/thunk.h"
#include "os_interface/clock.h"

namespace nadir::opencl {
namespace {

Ref<Queue> createQueue(Context &context, Device &device, Queue::Properties properties) {
    constexpr cl_command_queue_properties onHost =
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
    context.requireMember(device);
    if ((properties.flags & ~(onHost | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) != 0)
        refuse(CL_INVALID_VALUE, "the queue's properties are {:#x}, which has unknown bits",
               properties.flags);
    if ((properties.flags & ~onHost) != 0)
        refuse(CL_INVALID_QUEUE_PROPERTIES, "no device of Nadir's has queues of its own");
    return make<Queue>(context, device, std::move(properties));
}

Ref<Queue> clCreateCommandQueue(Context &context, Device &device, cl_command_queue_properties flags) {
    return createQueue(context, device, {flags});
}

Ref<Queue> clCreateCommandQueueWithProperties(Context &context, Device &device,
                                              const cl_queue_properties *list) {
    Queue::Properties properties;
    bool hasSize = false;
    properties.list =
        readProperties(list, CL_INVALID_VALUE, [&](cl_queue_properties name, cl_queue_properties value) {
            if (name == CL_QUEUE_PRIORITY_KHR) {
                if (value != CL_QUEUE_PRIORITY_MED_KHR)
                    properties.priority = value == CL_QUEUE_PRIORITY_LOW_KHR
                                              ? ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_LOW
                                              : ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH;
                return value == CL_QUEUE_PRIORITY_LOW_KHR || value == CL_QUEUE_PRIORITY_MED_KHR ||
                       value == CL_QUEUE_PRIORITY_HIGH_KHR;
            }
            if (name == CL_QUEUE_PROPERTIES)
                properties.flags = value;
            hasSize |= name == CL_QUEUE_SIZE;
            return name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE;
        });
    if (hasSize && (properties.flags & CL_QUEUE_ON_DEVICE) == 0)
        refuse(CL_INVALID_VALUE, "only a queue on a device has CL_QUEUE_SIZE");
    return createQueue(context, device, std::move(properties));
}

void clGetCommandQueueInfo(Queue &queue, cl_command_queue_info name, Query query) {
    switch (name) {
    case CL_QUEUE_CONTEXT:
        return query.give<cl_context>(queue.context().handle());
    case CL_QUEUE_DEVICE:
        return query.give<cl_device_id>(queue.device().handle());
    case CL_QUEUE_REFERENCE_COUNT:
        return query.give<cl_uint>(queue.references());
    case CL_QUEUE_PROPERTIES:
        return query.give<cl_command_queue_properties>(queue.properties().flags);
    case CL_QUEUE_PROPERTIES_ARRAY:
        return query.giveAll(queue.properties().list);
    case CL_QUEUE_DEVICE_DEFAULT:
        return query.give<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
        refuse(CL_INVALID_COMMAND_QUEUE, "only a queue on a device has CL_QUEUE_SIZE");
    default:
        refuseQuery(name);
    }
}

// Each command is submitted as soon as it can be.
void clFlush(Queue &) {}

void clFinish(Queue &queue) {
    queue.finish();
}

void enqueueMarker(Queue &queue, cl_command_type type, const Events &events) {
    const uint8_t order = (events.waitCount == 0 ? Command::AfterAll : 0) |
                          (type == CL_COMMAND_BARRIER ? Command::BeforeAll : 0);
    queue.enqueue({type, events, CL_FALSE, order}, [](Submission &) {});
}

void clEnqueueMarkerWithWaitList(Queue &queue, Events events) {
    enqueueMarker(queue, CL_COMMAND_MARKER, events);
}

void clEnqueueBarrierWithWaitList(Queue &queue, Events events) {
    enqueueMarker(queue, CL_COMMAND_BARRIER, events);
}

void clEnqueueMarker(Queue &queue, cl_event *event) {
    requirePointer(static_cast<const void *>(event), "event");
    enqueueMarker(queue, CL_COMMAND_MARKER, {.signal = event});
}

void clEnqueueBarrier(Queue &queue) {
    enqueueMarker(queue, CL_COMMAND_BARRIER, {});
}

void clEnqueueWaitForEvents(Queue &queue, cl_uint count, const cl_event *events) {
    for (auto *event : requiredList(count, events, "event_list"))
        objectOf<Event>(event);
    enqueueMarker(queue, CL_COMMAND_BARRIER, {count, events});
}

} // namespace

ze_event_handle_t Submission::startSignal() {
    if (timer_ == nullptr || signals_.start)
        return nullptr;
    signals_.start = timer_->takeEvent();
    return signals_.start.get();
}

Queue::Queue(Context &context, Device &device, Properties properties)
    : context_(&context), device_(&device), properties_(std::move(properties)) {
    const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                       .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
                                       .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS,
                                       .priority = properties_.priority};
    list_ = create<ze_command_list_handle_t>(ze.CommandListCreateImmediate, context.native(), device.native(),
                                             &desc);
    context.addQueue(*this);
}

Queue::~Queue() {
    // Until then, the context must find the commands that may use a buffer's memory.
    waitUntilIdle();
    context_->removeQueue(*this);
}

void Queue::destroy() {
    if (std::exchange(isEnding_, true))
        return Counted::destroy();
    const Ref<Queue> self = this;
    try {
        keepUntilIdle(std::make_shared<Ref<Queue>>(self));
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the destructor waits instead.
    }
}

EventList Queue::checkWaits(const Events &events) const {
    EventList waits;
    for (auto *handle :
         optionalList(events.waitCount, events.waits, "event_wait_list", CL_INVALID_EVENT_WAIT_LIST))
        waits.emplace_back(&context_->requireOwn(objectOf<Event>(handle, CL_INVALID_EVENT_WAIT_LIST)));
    return waits;
}

void Queue::enqueue(const Command &command, const Action &action, const std::function<Action()> &detach) {
    EventList waits = checkWaits(command.events);
    Ref<Event> event = command.events.signal != nullptr ? make<Event>(*this, command.type) : nullptr;
    const auto obstructs = [](const Ref<Event> &wait) { return wait->isPending() || wait->hasFailed(); };

    std::unique_lock lock(mutex_);
    const bool isFree = heldBarrier_ == nullptr &&
                        (held_.empty() || (command.order & Command::AfterAll) == 0) &&
                        std::ranges::none_of(waits, obstructs);
    if (isFree)
        submit(action, waits, event.get());
    lock.unlock();
    if (!isFree) {
        if (!event)
            event = make<Event>(*this, command.type);
        const bool isInOrder = (properties_.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
        // The one before it in an in-order queue has waited for all the others.
        context_->scheduler().hold(event, std::move(waits),
                                   isInOrder ? uint8_t{Command::BeforeAll} : command.order,
                                   detach ? detach() : action);
    }

    if (command.isBlocking != CL_FALSE && !event)
        check(ze.CommandListHostSynchronize(list_.get(), UINT64_MAX));
    else if (const cl_int status = command.isBlocking != CL_FALSE ? event->wait() : CL_COMPLETE;
             status != CL_COMPLETE)
        refuse(status, "the command has failed, or one that it waits for has");
    if (command.events.signal != nullptr)
        *command.events.signal = handOut(event);
}

void Queue::submit(const Action &action, const EventList &waits, Event *event) {
    Submission submission(list_.get(), *device_);
    for (const Ref<Event> &wait : waits)
        if (ze_event_handle_t running = wait->running(); running != nullptr && wait->queue() != this)
            submission.waits_.push_back(running);
    if (event != nullptr) {
        submission.signals_.end = takeEvent();
        submission.timer_ = isProfiling() ? this : nullptr;
    }
    const cl_ulong time = submission.timer_ != nullptr ? os::rawMonotonicTime().count() : 0;
    action(submission);
    if (!submission.isComplete_ && (event != nullptr || !submission.waits_.empty()))
        submission.append(true, ze.CommandListAppendBarrier);
    if (event != nullptr)
        event->setSubmitted(std::move(submission.signals_), nextSerial_++, time);
}

void Queue::finish() {
    std::unique_lock lock(mutex_);
    const std::vector<Ref<Event>> held(held_.begin(), held_.end());
    lock.unlock();
    for (const Ref<Event> &event : held)
        event->wait();
    check(ze.CommandListHostSynchronize(list_.get(), UINT64_MAX));
}

void Queue::keepUntilIdle(const std::shared_ptr<const void> &guard) {
    const std::lock_guard lock(mutex_);
    if (ze.CommandListHostSynchronize(list_.get(), 0) != ZE_RESULT_NOT_READY)
        return;
    const std::shared_ptr<_ze_event_handle_t> event = takeEvent();
    check(ze.CommandListAppendBarrier(list_.get(), event.get(), 0, nullptr));
    // The event goes before the guard, which keeps its context alive.
    notifier_.add(nextSerial_++, event.get(), [kept = std::pair(guard, event)] {});
}

Owned<ze_event_handle_t> Queue::takeEvent() {
    if (const std::lock_guard lock(sparesMutex_); !spareEvents_.empty()) {
        Owned<ze_event_handle_t> event = std::move(spareEvents_.back());
        spareEvents_.pop_back();
        return event;
    }
    const ze_event_counter_based_desc_t desc{
        .stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
        .flags = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE |
                 (isProfiling() ? uint32_t{ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP} : 0),
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_DEVICE};
    return create<ze_event_handle_t>(ze.EventCounterBasedCreate, context_->native(), device_->native(),
                                     &desc);
}

void Queue::recycle(Owned<ze_event_handle_t> event) noexcept try {
    constexpr size_t mostSpares = 256;
    const std::lock_guard lock(sparesMutex_);
    if (spareEvents_.size() < mostSpares)
        spareEvents_.push_back(std::move(event));
} catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the event is destroyed instead.
}

void bindQueues(EntryPoints &entries) {
    BIND(clCreateCommandQueue);
    BIND(clCreateCommandQueueWithProperties);
    BIND_EXTENSION_AS(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithProperties);
    BIND_AS(clRetainCommandQueue, retainObject<Queue>);
    BIND_AS(clReleaseCommandQueue, releaseObject<Queue>);
    BIND(clGetCommandQueueInfo);
    BIND(clFlush);
    BIND(clFinish);
    BIND(clEnqueueMarkerWithWaitList);
    BIND(clEnqueueBarrierWithWaitList);
    BIND(clEnqueueMarker);
    BIND(clEnqueueBarrier);
    BIND(clEnqueueWaitForEvents);
}

} // namespace nadir::opencl
