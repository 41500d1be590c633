#include "core/graph_builder.h"

#include <cassert>

namespace nadir::core {
namespace {

bool namesExternalEvent(const EventLinks &links) {
    const auto isExternal = [](const EventLinks::Input &input) { return input.tracker != nullptr; };
    if (std::ranges::any_of(links.waits, isExternal) || std::ranges::any_of(links.timeSources, isExternal))
        return true;
    if (!links.signal)
        return false;
    const std::lock_guard lock(links.signal->mutex);
    return !links.signal->event.expired();
}

} // namespace

std::shared_ptr<RecordedSignal> makeGraphSignal(bool timed, const std::shared_ptr<Tracker> &event) {
    auto signal = std::make_shared<RecordedSignal>(timed, event);
    signal->latest = signal->first;
    return signal;
}

size_t GraphBuilder::addBranch(Device &device, const ze_command_queue_desc_t &desc) {
    contents_->branches.emplace_back(device, desc);
    progress_.emplace_back();
    return progress_.size() - 1;
}

void GraphBuilder::schedule(size_t branch) {
    const size_t end = recordingOf(branch).size();
    if (size_t &scheduled = progress_[branch].scheduled; scheduled != end)
        contents_->schedule.push_back({branch, std::exchange(scheduled, end), end});
}

std::shared_ptr<RecordedSignal> GraphBuilder::signalOf(const Source &source) {
    Recording &recording = recordingOf(source.branch);
    EventLinks links = recording.linksOf(source.index);
    if (!links.signal) {
        const backend::Command &command = recording.list().commands()[source.index];
        assert(!command.signal);
        links.signal = makeGraphSignal(false, nullptr);
        recording.replaceEvents(source.index, command.waits, links.signal->first, links);
    }
    return links.signal;
}

void GraphBuilder::addWait(size_t branch, const Source &source, backend::Command &command,
                           EventLinks &links) {
    std::vector<size_t> &finished = progress_[branch].finished;
    finished.resize(progress_.size());
    if (source.branch == branch || source.index < finished[source.branch])
        return;
    const auto signal = signalOf(source);
    addInput(links.waits, command.waits.size(), {.signal = signal});
    command.waits.push_back(signal->first);
    if (source.index >= progress_[source.branch].scheduled)
        schedule(source.branch);
    for (size_t other = 0; other < source.finished.size(); ++other)
        finished[other] = std::max(finished[other], source.finished[other]);
}

void GraphBuilder::add(size_t branch, backend::Command command, EventLinks links) {
    const backend::Operation &operation = command.operation;
    const bool isWork = !std::holds_alternative<backend::Marker>(operation) &&
                        !std::holds_alternative<backend::EndSpan>(operation) &&
                        !std::holds_alternative<backend::ResetEvent>(operation);
    const bool isExternal = namesExternalEvent(links);
    recordingOf(branch).add(std::move(command), std::move(links));
    if (isWork)
        progress_[branch].workEnd = recordingOf(branch).size();
    if (isExternal)
        schedule(branch);
}

GraphBuilder::Source GraphBuilder::endOf(size_t branch) {
    const Recording &recording = recordingOf(branch);
    if (recording.list().commands().back().signal && !recording.linksOf(recording.size() - 1).signal)
        add(branch, {});
    Source source{branch, recording.size() - 1, progress_[branch].finished};
    source.finished.resize(progress_.size());
    source.finished[branch] = recording.size();
    return source;
}

void GraphBuilder::addRecording(size_t branch, const Recording &recording, size_t begin, size_t end) {
    bool hasLinks = false;
    for (size_t index = begin; index < end; ++index) {
        EventLinks links = recording.linksOf(index);
        hasLinks |= !links.empty();
        add(branch, recording.list().commands()[index], std::move(links));
    }
    if (hasLinks)
        schedule(branch);
}

void GraphBuilder::addSubgraph(size_t branch, const GraphContents &subgraph) {
    std::vector<size_t> branches{branch};
    for (size_t child = 1; child < subgraph.branches.size(); ++child) {
        branches.push_back(addBranch(subgraph.branches[child].device, subgraph.branches[child].desc));
        progress_.back().isJoined = true;
    }
    for (const auto &[own, begin, end] : subgraph.schedule) {
        addRecording(branches[own], subgraph.branches[own].recording, begin, end);
        if (branches.size() > 1)
            schedule(branches[own]);
    }
    contents_->objects.insert(subgraph.objects.begin(), subgraph.objects.end());
}

std::shared_ptr<const GraphContents> GraphBuilder::finish() {
    progress_.front().finished.resize(progress_.size());
    for (size_t child = 1; child < progress_.size(); ++child) {
        const size_t joined = progress_.front().finished[child];
        if (!progress_[child].isJoined && joined < std::max<size_t>(progress_[child].workEnd, 1))
            fail(ZE_RESULT_ERROR_GRAPH_UNJOINED_FORKS,
                 "fork {} of the capture {}: signal an event at its end, and wait for that on the list that "
                 "it "
                 "forked from",
                 child, joined == 0 ? "was never joined" : "has work after its last join");
    }

    // Waits and signals may follow a join, and are part of the graph too.
    backend::Command last;
    EventLinks links;
    for (size_t child = 1; child < progress_.size(); ++child) {
        const size_t joined = progress_.front().finished[child];
        if (!progress_[child].isJoined && joined < recordingOf(child).size())
            addWait(0, endOf(child), last, links);
        schedule(child);
    }
    if (!last.waits.empty())
        add(0, std::move(last), std::move(links));
    schedule(0);
    return contents_;
}

} // namespace nadir::core
