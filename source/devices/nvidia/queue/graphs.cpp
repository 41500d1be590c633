#include "devices/nvidia/queue/graphs.h"

#include "base/log.h"
#include "common/sync/event_state.h"
#include "devices/nvidia/memory/residence.h"
#include "devices/nvidia/queue/operations.h"

namespace nadir::nvidia {
namespace {

using namespace backend;

constexpr size_t leastNodes = 2;
constexpr size_t mostNodes = 8192;

/// Host memory is left out: a node remembers how it was pinned, and sharing it changes that.
bool suitsGraph(const Command &command) {
    const auto isOnDevice = [](const void *address) { return residenceOf(address) == Residence::Device; };
    if (command.signal && command.signal->timed())
        return false;
    if (const auto *launch = std::get_if<Launch>(&command.operation))
        return launch->indirect.groups == nullptr && !launch->cooperative && !kernelOf(*launch).hasOutput;
    if (const auto *copy = std::get_if<Copy>(&command.operation))
        return copy->size != 0 && copy->size <= INT32_MAX && isOnDevice(copy->to) && isOnDevice(copy->from);
    if (const auto *fill = std::get_if<Fill>(&command.operation))
        return fill->size != 0 && isOnDevice(fill->to) && fillingFor(*fill);
    return std::holds_alternative<Marker>(command.operation);
}

/// A stretch ends where the scheduler may cut a run, and where the host is to learn of its progress.
size_t measureStretch(std::span<const Command> commands) {
    size_t count = 0;
    while (count < std::min(commands.size(), mostNodes) &&
           (count == 0 || (commands[count].waits.empty() && !commands[count - 1].signal)) &&
           suitsGraph(commands[count]))
        ++count;
    return count;
}

/// A graph whose nodes run one after another.
class Chain {
public:
    explicit Chain(const Gpu &gpu) : context_(gpu.context()) { cuda().createGraph(&graph_, 0); }
    Chain(const Chain &) = delete;
    Chain &operator=(const Chain &) = delete;
    ~Chain() { cuda().destroyGraph.attempt(graph_); }

    void add(const Operation &operation) {
        if (const auto *launch = std::get_if<Launch>(&operation)) {
            if (const KernelCall kernel(*launch); !kernel.isEmpty())
                addNode(cuda().addCall, &kernel.call);
        } else if (const auto *copy = std::get_if<Copy>(&operation)) {
            const Cuda::Box box{{.address = copy->from, .pitch = copy->size, .rows = 1},
                                {.address = copy->to, .pitch = copy->size, .rows = 1},
                                copy->size};
            addNode(cuda().addCopy, &box, context_);
        } else if (const auto *fill = std::get_if<Fill>(&operation)) {
            if (const auto filling = fillingFor(*fill))
                addNode(cuda().addFilling, &*filling, context_);
        }
    }

    Cuda::Executable instantiate() const {
        Cuda::Executable executable = nullptr;
        cuda().instantiate(&executable, graph_, 0);
        return executable;
    }

private:
    template <class Add, class... Details>
    void addNode(const Add &add, Details... details) {
        Cuda::Node before = last_;
        add(&last_, graph_, before != nullptr ? &before : nullptr, before != nullptr ? 1 : 0, details...);
    }

    Cuda::Context context_;
    Cuda::Graph graph_ = nullptr;
    Cuda::Node last_ = nullptr;
};

} // namespace

Graphs::Stretch Graphs::find(const CommandRun &run) {
    if (run.count < leastNodes)
        return {};
    if (const auto found = seen_.find(run.first.get());
        found != seen_.end() && !found->second.owner.expired() && found->second.count <= run.count) {
        Seen &seen = found->second;
        if (!std::exchange(seen.wasTried, true))
            build(seen, run.commands().first(seen.count));
        return {seen.count, seen.graph.get()};
    }
    const size_t count = measureStretch(run.commands());
    if (count < leastNodes)
        return {};
    if (seen_.size() >= sweepAt_) {
        std::erase_if(seen_, [](const auto &entry) { return entry.second.owner.expired(); });
        sweepAt_ = 2 * seen_.size() + 16;
    }
    seen_[run.first.get()] = {run.first, count};
    return {count};
}

void Graphs::build(Seen &seen, std::span<const Command> commands) try {
    Chain chain(gpu_);
    for (const Command &command : commands)
        chain.add(command.operation);
    seen.graph = {chain.instantiate(), [&gpu = gpu_](Cuda::Executable graph) {
                      gpu.dispose([graph] { cuda().destroyExecutable.attempt(graph); });
                  }};
    log(LogLevel::Debug, text("{} commands have become a CUDA graph", commands.size()));
} catch (const Error &error) {
    log(LogLevel::Info, text("a list runs without a CUDA graph: {}", error.what()));
}

} // namespace nadir::nvidia
