#include "core/graph.h"

#include "base/structures.h"
#include "base/text.h"
#include "core/captures.h"
#include "core/command_list.h"
#include "entry_points.h"

#include <cerrno>
#include <cstring>
#include <fstream>

namespace nadir::core {
namespace {

ze_result_t answer(bool isTrue) {
    return isTrue ? ZE_RESULT_QUERY_TRUE : ZE_RESULT_QUERY_FALSE;
}

[[noreturn]] void failInvalidGraph() {
    fail(ZE_RESULT_ERROR_INVALID_GRAPH, "the graph is invalid, as its capture did not end successfully");
}

} // namespace

void finishBranches(WeakHandle context) noexcept {
    if (!context.isAlive())
        return;
    try {
        fromHandle<Context>(context.as<ze_context_handle_t>(), "the graph's context").work().finishRunnable();
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the queues report what they discard.
    }
}

Graph::~Graph() {
    if (isCapturing_)
        Captures::get().forget(*this);
    for (const auto &[function, data] : callbacks_)
        function(data);
}

void Graph::beginCapture(const CommandList &primary) noexcept {
    isCapturing_ = true;
    primaryList_ = primary.handle();
}

void Graph::endCapture(std::shared_ptr<const GraphContents> contents) noexcept {
    isCapturing_ = false;
    contents_ = std::move(contents);
}

bool Graph::isEmpty() const {
    if (const auto soFar = Captures::get().isEmpty(*this))
        return *soFar;
    if (!contents_)
        failInvalidGraph();
    return contents_->schedule.empty();
}

std::shared_ptr<const GraphContents> Graph::contents() const {
    if (isCapturing_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph is still being captured into");
    if (!contents_)
        failInvalidGraph();
    return contents_;
}

ExecutableGraph::ExecutableGraph(const Graph &graph)
    : source_(graph.weakHandle()), context_(graph.context()), contents_(graph.contents()) {
    openQueues(checkObjects());
}

void ExecutableGraph::openQueues(Context &context) {
    std::deque<Submitter> queues;
    for (size_t branch = 1; branch < contents_->branches.size(); ++branch)
        queues.emplace_back(context, contents_->branches[branch].device, contents_->branches[branch].desc);
    queues_.swap(queues);
}

ExecutableGraph::~ExecutableGraph() {
    if (!queues_.empty() && finished_ && !finished_->isSignalled())
        finishBranches(context_);
}

Context &ExecutableGraph::checkObjects() const {
    const auto require = [](WeakHandle handle, const char *name) {
        if (!handle.isAlive())
            fail(ZE_RESULT_ERROR_INVALID_GRAPH, "the graph names {} that has been destroyed ({})", name,
                 handle.as<const void *>());
    };
    require(context_, Context::noun);
    for (const auto &[handle, name] : contents_->objects)
        require(handle, name);
    auto &context = fromHandle<Context>(context_.as<ze_context_handle_t>(), "the graph's context");
    for (const GraphContents::Branch &branch : contents_->branches)
        for (const backend::Resource &freed : branch.recording.findFreed(context))
            if (freed.use != backend::Resource::Use::Possible)
                fail(ZE_RESULT_ERROR_INVALID_GRAPH, "the graph uses the memory at {}, which has been freed",
                     freed.address);
    return context;
}

void ExecutableGraph::checkList(const CommandList &list) const {
    if (!list.isImmediate())
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "a graph runs on an immediate list, and this is a recorded one");
    if (list.contextHandle() != context_.as<ze_context_handle_t>())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph was captured in another context than the list's");
    if (contents_->branches.empty())
        return;
    const GraphContents::Branch &primary = contents_->branches.front();
    if (list.ordinal() != primary.desc.ordinal)
        fail(ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE,
             "the graph was captured in queue group {}, but the list is in group {}", primary.desc.ordinal,
             list.ordinal());
    if (!list.device().isWithin(primary.device))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph was captured on another device than the list's");
}

void ExecutableGraph::appendTo(CommandList &list, const Synchronization &events) {
    checkList(list);
    Context &context = checkObjects();
    if (Captures::areActive()) {
        auto span = makeSpan(events.signal);
        const auto addSubgraph = [&](GraphBuilder &builder, size_t branch) {
            builder.addSubgraph(branch, *contents_);
        };
        if (Captures::get().append(list, {span, addSubgraph}, events, {}))
            return;
    }

    list.submitter().finishIfSynchronous(submit(list, context, events));
}

backend::Serial ExecutableGraph::submit(CommandList &list, Context &context, const Synchronization &events) {
    backend::Stream &primary = *list.submitter().stream();
    const auto finished = std::make_shared<backend::EventState>(false);
    const std::lock_guard lock(mutex_);
    // The loss of an execution spreads to the queues of its branches, and is no reason to lose this one.
    if (finished_ && finished_->isOver() && !finished_->isSignalled())
        openQueues(context);
    if (!queues_.empty())
        list.noteBranches(context_);

    const backend::Serial start = primary.end();
    try {
        const backend::Serial end = list.submitBetween(events, [&](Execution &execution) {
            if (finished_ && !finished_->isOver())
                execution.add({.waits = {finished_}});
            addSchedule(execution, primary);
            execution.add({.signal = finished});
        });
        finished_ = finished;
        return end;
    } catch (...) {
        // What is enqueued cannot be taken back. The list is lost, so that no retry runs that part twice.
        if (primary.end() != start) {
            finished->markLost("only a part of a graph could be submitted");
            finished_ = finished;
            Execution loss;
            loss.add({.waits = {finished}});
            loss.enqueueOn(primary);
        }
        throw;
    }
}

void ExecutableGraph::addSchedule(Execution &execution, backend::Stream &primary) const {
    backend::Stream *stream = &primary;
    for (const auto &[branch, first, last] : contents_->schedule) {
        backend::Stream *next = branch == 0 ? &primary : queues_[branch - 1].stream().get();
        if (next != stream)
            execution.enqueueOn(*std::exchange(stream, next));
        execution.add(contents_->branches[branch].recording, first, last);
    }
    if (stream != &primary)
        execution.enqueueOn(*stream);
}

void zeGraphCreateExt(Context &context, const void *chain, ze_graph_handle_t &graph) {
    refuseExtensions(chain);
    graph = (new Graph(context))->publish();
}

void zeGraphDestroyExt(Graph &graph) {
    destroyObject(graph);
}

void zeCommandListBeginGraphCaptureExt(CommandList &list, const void *chain) {
    refuseExtensions(chain);
    Captures::get().checkPrimary(list);
    auto graph = std::make_unique<Graph>(list.context());
    Captures::get().begin(list, *graph);
    std::ignore = graph.release(); // The capture owns it, until it is published.
}

void zeCommandListBeginCaptureIntoGraphExt(CommandList &list, Graph &graph, const void *chain) {
    refuseExtensions(chain);
    Captures::get().checkPrimary(list);
    if (graph.context() != list.context().weakHandle())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph was created on another context than the list");
    if (!graph.isEmpty())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the graph is not empty");
    Captures::get().begin(list, graph);
}

ze_result_t zeCommandListIsGraphCaptureEnabledExt(CommandList &list) {
    return answer(Captures::areActive() && Captures::get().graphOf(list) != nullptr);
}

void zeCommandListEndGraphCaptureExt(CommandList &list, const void *chain, ze_graph_handle_t *graph) {
    refuseExtensions(chain);
    Captures::get().end(list, graph);
}

void zeCommandListGetGraphExt(CommandList &list, ze_graph_handle_t &result) {
    Graph *graph = Captures::get().graphOf(list);
    result = graph != nullptr ? graph->handle() : nullptr;
    if (graph == nullptr)
        fail(ZE_RESULT_ERROR_COMMAND_LIST_NOT_CAPTURING, "the list is not capturing a graph");
}

void zeGraphGetPrimaryCommandListExt(Graph &graph, ze_command_list_handle_t &list) {
    if (graph.primaryList() == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "no list has captured into the graph");
    list = graph.primaryList();
}

void zeGraphSetDestructionCallbackExt(Graph &graph, zex_mem_graph_free_callback_fn_t function, void *data,
                                      const void *chain) {
    refuseExtensions(chain);
    if (function == nullptr)
        fail(ZE_RESULT_ERROR_INVALID_NULL_POINTER, "pfnCallback is null");
    graph.addDestructionCallback(function, data);
}

void zeGraphGetIdExt(Graph &graph, uint64_t &id) {
    id = graph.id();
}

ze_result_t zeGraphIsEmptyExt(Graph &graph) {
    return answer(graph.isEmpty());
}

void zeGraphDumpContentsExt(Graph &graph, const char *path, const void *chain) {
    const auto *desc = findInChain<const ze_record_replay_graph_ext_dump_desc_t>(
        chain, ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_DUMP_DESC);
    const uint32_t mode = desc != nullptr ? desc->mode : ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_DETAILED;
    if (mode > ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_SIMPLE)
        fail(ZE_RESULT_ERROR_INVALID_ENUMERATION, "the dump mode is {}; it must be 0 or 1", mode);
    const std::string description =
        describeGraph(*graph.contents(), mode == ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_DETAILED);
    std::ofstream file(path);
    if (!(file << description << std::flush))
        fail(ZE_RESULT_ERROR_NOT_AVAILABLE, "{} cannot be written: {}", quote(path), std::strerror(errno));
}

void zeGraphInstantiateExt(Graph &graph, const void *chain, ze_executable_graph_handle_t &executable) {
    refuseExtensions(chain);
    executable = createObject<ExecutableGraph>(graph);
}

void zeExecutableGraphDestroyExt(ExecutableGraph &graph) {
    destroyObject(graph);
}

void zeExecutableGraphGetSourceGraphExt(ExecutableGraph &graph, ze_graph_handle_t &source) {
    if (!graph.source().isAlive())
        fail(ZE_RESULT_ERROR_INVALID_GRAPH, "the graph that this one was made from has been destroyed");
    source = graph.source().as<ze_graph_handle_t>();
}

void zeCommandListAppendGraphExt(CommandList &list, ExecutableGraph &graph, const void *chain, Event *signal,
                                 uint32_t waitCount, ze_event_handle_t *waits) {
    refuseExtensions(chain);
    if (waits == nullptr && waitCount != 0)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "phWaitEvents is null, but numWaitEvents is {}", waitCount);
    graph.appendTo(list, {signal, waitCount, waits});
}

} // namespace nadir::core
