#include "opencl/event.h"

#include "opencl/queue.h"
#include "opencl/scheduler.h"
#include "opencl/thunk.h"
#include "os_interface/clock.h"

namespace nadir::opencl {
namespace {

ze_synchronized_timestamp_data_ext_t hostTimesOf(const Owned<ze_event_handle_t> &event,
                                                 const Device &device) {
    ze_kernel_timestamp_result_t ticks{};
    ze_synchronized_timestamp_result_ext_t times{};
    ze_event_query_kernel_timestamps_results_ext_properties_t results{
        ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES, nullptr, &ticks, &times};
    uint32_t count = 1;
    check(ze.EventQueryKernelTimestampsExt(event.get(), device.native(), &count, &results));
    return times.global;
}

Ref<Event> clCreateUserEvent(Context &context) {
    return make<Event>(context);
}

void clSetUserEventStatus(Event &event, cl_int status) {
    if (event.queue())
        refuse(CL_INVALID_EVENT, "the event is a command's, not a user event");
    if (status > CL_COMPLETE)
        refuse(CL_INVALID_VALUE, "execution_status is {}; it must be CL_COMPLETE or negative", status);
    event.context().scheduler().setUserEvent(event, status);
}

void clWaitForEvents(cl_uint count, const cl_event *handles) {
    // Callbacks may release the events meanwhile.
    boost::container::small_vector<Ref<Event>, 4> events;
    for (auto *handle : requiredList(count, handles, "event_list")) {
        events.emplace_back(&objectOf<Event>(handle));
        events.front()->context().requireOwn(*events.back());
    }
    cl_int failure = CL_COMPLETE;
    for (const Ref<Event> &event : events)
        failure = std::min(failure, event->wait());
    if (failure != CL_COMPLETE)
        refuse(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "an event has the status {}", failure);
}

void clGetEventInfo(Event &event, cl_event_info name, Query query) {
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
        return query.give<cl_command_queue>(handleOf(event.queue()));
    case CL_EVENT_CONTEXT:
        return query.give<cl_context>(event.context().handle());
    case CL_EVENT_COMMAND_TYPE:
        return query.give<cl_command_type>(event.type());
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return query.give<cl_int>(event.status());
    case CL_EVENT_REFERENCE_COUNT:
        return query.give<cl_uint>(event.references());
    default:
        refuseQuery(name);
    }
}

void clGetEventProfilingInfo(Event &event, cl_profiling_info name, Query query) {
    query.give<cl_ulong>(event.timeOf(name));
}

void clSetEventCallback(Event &event, cl_int status, decltype(Event::Callback::function) function,
                        void *userData) {
    requireCallback(function);
    if (status != CL_SUBMITTED && status != CL_RUNNING && status != CL_COMPLETE)
        refuse(CL_INVALID_VALUE, "{} is no status that has callbacks", status);
    event.addCallback({function, userData, status});
}

} // namespace

Event::Event(Context &context) : userContext_(&context), type_(CL_COMMAND_USER) {}

Event::Event(Queue &queue, cl_command_type type)
    : queue_(&queue), type_(type), queuedTime_(queue.isProfiling() ? os::rawMonotonicTime().count() : 0) {}

Event::~Event() {
    if (signals_.end)
        queue_->recycle(std::move(signals_.end));
}

Context &Event::context() const {
    return queue_ ? queue_->context() : *userContext_;
}

cl_int Event::poll(uint64_t timeout) {
    cl_int status = status_;
    if (status != CL_SUBMITTED)
        return status;
    const ze_result_t result = ze.EventHostSynchronize(signals_.end.get(), timeout);
    if (result == ZE_RESULT_NOT_READY)
        return status;
    if (status_.compare_exchange_strong(status,
                                        result == ZE_RESULT_SUCCESS ? CL_COMPLETE : CL_OUT_OF_RESOURCES) &&
        result != ZE_RESULT_SUCCESS)
        context().notify(driverSentence());
    return status_;
}

cl_int Event::status() {
    return !queue_ && isPending() ? CL_SUBMITTED : poll(0);
}

cl_int Event::wait() {
    status_.wait(CL_QUEUED);
    return poll(UINT64_MAX);
}

void Event::setSubmitted(Signals signals, uint64_t serial, cl_ulong time) {
    signals_ = std::move(signals);
    serial_ = serial;
    submitTime_ = time;
    status_ = CL_SUBMITTED;
}

void Event::setEnded(cl_int status) {
    status_ = status;
}

void Event::announce() noexcept {
    // A callback may cause the next, in a chain of any length. Past this depth the outermost call takes over.
    constexpr unsigned mostDepth = 32;
    thread_local unsigned depth = 0;
    thread_local std::vector<Ref<Event>> *postponed = nullptr;
    std::vector<Ref<Event>> own;
    if (depth++ == 0)
        postponed = &own;
    status_.notify_all();
    try {
        if (depth > mostDepth)
            postponed->emplace_back(this);
        else
            callBack();
    } catch (...) {
        // Without a thread to wait for the command, this one does.
        wait();
        callBack();
    }
    while (!own.empty())
        for (const Ref<Event> &event : std::exchange(own, {}))
            event->announce();
    --depth;
}

void Event::addCallback(const Callback &callback) {
    // The callback may release the event.
    const Ref<Event> self = this;
    {
        const std::lock_guard lock(mutex_);
        callbacks_.push_back(callback);
    }
    announce();
}

void Event::callBack() {
    for (std::unique_lock lock(mutex_); !callbacks_.empty(); lock.lock()) {
        lock.unlock();
        const cl_int reached = status();
        lock.lock();
        const auto first = std::ranges::max_element(callbacks_, {}, &Callback::status);
        if (first == callbacks_.end())
            return;
        if (first->status < reached) {
            // If it has just stopped being pending, announce() is yet to come.
            if (queue_ && reached == CL_SUBMITTED && !isWatched_) {
                queue_->notifier().add(serial_, signals_.end.get(),
                                       [self = Ref<Event>(this)] { self->callBack(); });
                isWatched_ = true;
            }
            return;
        }
        const Callback callback = *first;
        callbacks_.erase(first);
        lock.unlock();
        callback.function(handle(), reached < 0 ? reached : callback.status, callback.userData);
    }
}

cl_ulong Event::timeOf(cl_profiling_info moment) {
    if (moment < CL_PROFILING_COMMAND_QUEUED || moment > CL_PROFILING_COMMAND_COMPLETE)
        refuseQuery(moment);
    if (!queue_ || !queue_->isProfiling())
        refuse(CL_PROFILING_INFO_NOT_AVAILABLE,
               "the event is not of a queue that has CL_QUEUE_PROFILING_ENABLE");
    if (status() != CL_COMPLETE)
        refuse(CL_PROFILING_INFO_NOT_AVAILABLE, "the command is not complete");
    if (moment < CL_PROFILING_COMMAND_START)
        return moment == CL_PROFILING_COMMAND_QUEUED ? queuedTime_ : submitTime_;
    const std::lock_guard lock(mutex_);
    if (!times_) {
        auto [start, end] = hostTimesOf(signals_.end, queue_->device());
        if (signals_.start)
            start = std::min(start, hostTimesOf(signals_.start, queue_->device()).kernelStart);
        // A GPU's clock is matched to the host's only within microseconds.
        const cl_ulong early = submitTime_ - std::min<cl_ulong>(start, submitTime_);
        times_.emplace(start + early, end + early);
    }
    return moment == CL_PROFILING_COMMAND_START ? times_->first : times_->second;
}

void bindEvents(EntryPoints &entries) {
    BIND(clCreateUserEvent);
    BIND(clSetUserEventStatus);
    BIND_AS(clRetainEvent, retainObject<Event>);
    BIND_AS(clReleaseEvent, releaseObject<Event>);
    BIND(clWaitForEvents);
    BIND(clGetEventInfo);
    BIND(clGetEventProfilingInfo);
    BIND(clSetEventCallback);
}

} // namespace nadir::opencl
