#include "core/captures.h"

#include "core/command_list.h"
#include "core/graph.h"

namespace nadir::core {
namespace {

bool isExternal(const Event &event) {
    return (event.traits().counterFlags & ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL) != 0;
}

/// Such an event only draws edges. Executing the graph leaves it alone, and the application may destroy it.
bool isInternal(const Event &event) {
    return event.tracker() && !isExternal(event);
}

bool canCapture(const CommandList &list) {
    return list.isImmediate() && list.submitter().desc().mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
}

/// For an event that the capture has not signalled.
EventLinks::Input outsideInput(const Event &event) {
    return {.tracker = isExternal(event) ? event.tracker() : nullptr};
}

void noteEvent(GraphBuilder &builder, const Event &event) {
    if (!isInternal(event))
        builder.addObject(event.weakHandle(), Event::noun);
}

[[noreturn]] void failNotCapturing() {
    fail(ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING, "the list is not capturing a graph");
}

[[noreturn]] void failDamaged() {
    fail(ZE_RESULT_ERROR_GRAPH_CAPTURE_INVALIDATED, "an append to the graph has run out of memory");
}

} // namespace

void Captures::checkPrimary(const CommandList &list) {
    if (!canCapture(list))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "only an immediate list that is not synchronous can capture a graph");
    if (graphOf(list) != nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the list is capturing a graph already");
}

void Captures::begin(const CommandList &list, Graph &graph) {
    std::list<Capture> added;
    Capture &capture = added.emplace_back(Capture{graph});
    const size_t branch = capture.builder.addBranch(list.device(), list.submitter().desc());
    const std::lock_guard lock(mutex_);
    if (std::ranges::any_of(captures_, [&](const Capture &other) { return &other.graph == &graph; }))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "another list is capturing into the graph");
    members_.emplace(&list, Member{&capture, branch});
    captures_.splice(captures_.end(), added);
    ++activeCount;
    graph.beginCapture(list);
}

void Captures::end(const CommandList &list, ze_graph_handle_t *result) {
    const std::lock_guard lock(mutex_);
    const auto member = members_.find(&list);
    if (member == members_.end())
        failNotCapturing();
    if (member->second.branch != 0)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the list is a fork; only the list that began a capture can end it");
    Capture &capture = *member->second.capture;
    Graph &graph = capture.graph;
    if (result != nullptr)
        *result = graph.publish();
    else if (!graph.isPublished())
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "phGraph is null, and the graph has no other handle");

    try {
        if (capture.isDamaged)
            failDamaged();
        graph.endCapture(capture.builder.finish());
    } catch (...) {
        graph.endCapture(nullptr);
        remove(capture);
        throw;
    }
    remove(capture);
}

void Captures::remove(const Capture &capture) noexcept {
    const auto isItsOwn = [&](const auto &entry) { return entry.second.capture == &capture; };
    std::erase_if(members_, isItsOwn);
    std::erase_if(signals_, isItsOwn);
    captures_.remove_if([&](const Capture &other) { return &other == &capture; });
    --activeCount;
}

Graph *Captures::graphOf(const CommandList &list) {
    const std::lock_guard lock(mutex_);
    const auto member = members_.find(&list);
    return member != members_.end() ? &member->second.capture->graph : nullptr;
}

std::optional<bool> Captures::isEmpty(const Graph &graph) {
    const std::lock_guard lock(mutex_);
    for (const Capture &capture : captures_)
        if (&capture.graph == &graph)
            return capture.builder.isEmpty();
    return std::nullopt;
}

const Captures::Signal *Captures::signalOf(const Event &event) const {
    const auto found = signals_.find(event.weakHandle());
    return found != signals_.end() ? &found->second : nullptr;
}

Captures::Capture *Captures::findCapture(const CommandList &list, const Synchronization &events,
                                         const Origin &origin) const {
    const auto member = members_.find(&list);
    Capture *capture = member != members_.end() ? member->second.capture : nullptr;
    const auto refuseIfInternal = [&](const Event &event) {
        if (const Signal *signal = signalOf(event);
            signal != nullptr && signal->capture != capture && isInternal(event))
            fail(ZE_RESULT_ERROR_GRAPH_INTERNAL_EVENT,
                 "a counter-based event is being captured in a graph; only one that was created with "
                 "ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL can be used outside it meanwhile");
    };

    for (uint32_t i = 0; i < events.waitCount; ++i) {
        const Event &event = events.wait(i);
        const Signal *signal = signalOf(event);
        if (signal == nullptr)
            continue;
        if (!list.isImmediate())
            refuseIfInternal(event);
        else if (!canCapture(list))
            fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
                 "a synchronous list cannot wait for an event that is being captured in a graph");
        else if (capture != nullptr && capture != signal->capture)
            fail(ZE_RESULT_ERROR_GRAPH_CAPTURE_MERGE_ATTEMPT,
                 "the wait would merge the captures of two graphs");
        else if (signal->capture->graph.contextHandle() != list.contextHandle())
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "the wait would fork a graph's capture into another context");
        else
            capture = signal->capture;
    }
    if (events.signal != nullptr)
        refuseIfInternal(*events.signal);
    for (const Event *event : origin.events)
        refuseIfInternal(*event);
    return capture;
}

bool Captures::append(const CommandList &list, const Addition &addition, const Synchronization &events,
                      const Origin &origin) {
    const std::lock_guard lock(mutex_);
    Capture *capture = findCapture(list, events, origin);
    if (capture == nullptr)
        return false;
    if (capture->isDamaged)
        failDamaged();
    try {
        if (!members_.contains(&list))
            members_.emplace(
                &list, Member{capture, capture->builder.addBranch(list.device(), list.submitter().desc())});
        record(members_.at(&list), addition, events, origin);
    } catch (...) {
        capture->isDamaged = true;
        throw;
    }
    return true;
}

void Captures::recordWait(Member member, const Event &event, backend::Command &command, EventLinks &links) {
    // An edge takes the place of the event, which may still be signalled from the graph's last execution.
    if (const Signal *signal = signalOf(event)) {
        member.capture->builder.addWait(member.branch, signal->source, command, links);
        // An aggregate event needs its other signals too.
        if (event.state()->counter().increment == 0)
            return;
    }
    noteEvent(member.capture->builder, event);
    addInput(links.waits, command.waits.size(), outsideInput(event));
    command.waits.push_back(event.state());
}

void Captures::recordOperands(Member member, const Origin &origin, backend::Command &command,
                              EventLinks &links) {
    GraphBuilder &builder = member.capture->builder;
    auto *copy = std::get_if<backend::CopyEventTimes>(&command.operation);
    for (size_t i = 0; i < origin.events.size(); ++i) {
        const Event &event = *origin.events[i];
        noteEvent(builder, event);
        const Signal *signal = signalOf(event);
        const bool isCaptured = signal != nullptr && signal->capture == member.capture;
        if (copy == nullptr) {
            if (isCaptured)
                signals_.erase(event.weakHandle()); // After its reset, a wait is for some later signal.
            continue;
        }
        copy->entries[i].event = event.state();
        addInput(links.timeSources, i,
                 isCaptured && event.tracker() ? EventLinks::Input{builder.signalOf(signal->source)}
                                               : outsideInput(event));
        if (isCaptured)
            builder.addWait(member.branch, signal->source, command, links);
    }
}

void Captures::record(Member member, const Addition &addition, const Synchronization &events,
                      const Origin &origin) {
    GraphBuilder &builder = member.capture->builder;
    for (const Kernel *kernel : origin.kernels)
        builder.addObject(kernel->weakHandle(), Kernel::noun);

    EventLinks links;
    for (uint32_t i = 0; i < events.waitCount; ++i)
        recordWait(member, events.wait(i), addition.commands.front(), links);
    recordOperands(member, origin, addition.commands.front(), links);
    for (backend::Command &command : addition.commands.first(addition.commands.size() - 1))
        builder.add(member.branch, std::move(command), std::exchange(links, {}));
    if (addition.between)
        addition.between(builder, member.branch);

    backend::Command &last = addition.commands.back();
    const Event *signal = events.signal;
    if (signal != nullptr && !signal->tracker()) {
        last.signal = signal->state();
    } else if (signal != nullptr && (isExternal(*signal) || signal->traits().timed)) {
        links.signal =
            makeGraphSignal(signal->traits().timed, isExternal(*signal) ? signal->tracker() : nullptr);
        last.signal = links.signal->first;
    }
    builder.add(member.branch, std::move(last), std::move(links));
    if (signal != nullptr) {
        noteEvent(builder, *signal);
        signals_.insert_or_assign(signal->weakHandle(), Signal{member.capture, builder.endOf(member.branch)});
    }
}

void Captures::refuseWait(const CommandList &list) {
    if (graphOf(list) != nullptr)
        fail(ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED,
             "the list is capturing a graph, so its commands do not run");
}

void Captures::refuseWait(const Event &event) {
    const std::lock_guard lock(mutex_);
    if (signalOf(event) != nullptr)
        fail(ZE_RESULT_ERROR_GRAPH_CAPTURE_UNSUPPORTED,
             "the event's command is being captured in a graph, so it does not run");
}

void Captures::forget(const CommandList &list) noexcept {
    std::unique_lock lock(mutex_);
    const auto member = members_.extract(&list);
    if (member.empty() || member.mapped().branch != 0)
        return;
    Graph &graph = member.mapped().capture->graph;
    graph.endCapture(nullptr);
    remove(*member.mapped().capture);
    lock.unlock();
    if (!graph.isPublished())
        destroyObject(graph);
}

void Captures::forget(const Graph &graph) noexcept {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find_if(captures_, [&](const Capture &it) { return &it.graph == &graph; });
    if (found != captures_.end())
        remove(*found);
}

} // namespace nadir::core
