#include "devices/intel/queue/encoder.h"

#include "base/overloaded.h"
#include "common/sync/event_state.h"
#include "devices/intel/commands/batch.h"
#include "devices/intel/queue/bundle.h"
#include "devices/intel/queue/probe.h"
#include "devices/intel/queue/staging.h"

#include <cstring>

namespace nadir::intel {
namespace {

/// A launch that may print has a buffer of some MiB.
constexpr size_t mostLaunchesWithResources = 8;

/// Whether the engine can read and write these words by itself.
bool reachesWords(Gpu &gpu, const void *start, size_t size) {
    return addressOf(start) % sizeof(uint32_t) == 0 && gpu.addresses().reach(gpu, start, size).gpu == &gpu;
}

bool readsCounts(Gpu &gpu, const backend::IndirectCounts &counts) {
    return reachesWords(gpu, counts.groups, sizeof *counts.groups) &&
           (counts.launches == nullptr || reachesWords(gpu, counts.launches, sizeof *counts.launches));
}

/// Large and odd counts choose the settings that suit any launch, and the largest load.
backend::Launch withNominalCounts(backend::Launch launch) {
    launch.groupCount = {UINT16_MAX, UINT16_MAX, 1};
    return launch;
}

uint64_t *ticksIn(const backend::Block &block) {
    return reinterpret_cast<uint64_t *>(block.data());
}

class RingCompletion final : public backend::Completion {
public:
    /// `resources` and `ticks` may be null. The command reads `inputs`.
    RingCompletion(const Gpu &gpu, std::atomic<size_t> &launchesWithResources,
                   std::unique_ptr<LaunchResources> resources, std::shared_ptr<backend::Block> ticks,
                   std::vector<std::shared_ptr<backend::Block>> inputs)
        : gpu_(gpu),
          launchesWithResources_(launchesWithResources),
          resources_(std::move(resources)),
          ticks_(std::move(ticks)),
          inputs_(std::move(inputs)) {
        launchesWithResources_ += resources_ ? 1 : 0;
    }

    const std::shared_ptr<EventTimes::Signal> &makeSignal(bool hasTheseTimes) {
        return signal_ = std::make_shared<EventTimes::Signal>(hasTheseTimes ? ticks_ : nullptr);
    }

    backend::Timestamps finish() noexcept override {
        if (resources_) {
            resources_->finish();
            --launchesWithResources_;
        }
        return ticks_ ? kernelTimestamps(gpu_, ticksIn(*ticks_)[0], ticksIn(*ticks_)[1])
                      : backend::Timestamps{};
    }

private:
    const Gpu &gpu_;
    std::atomic<size_t> &launchesWithResources_;
    const std::unique_ptr<LaunchResources> resources_;
    const std::shared_ptr<backend::Block> ticks_;
    const std::vector<std::shared_ptr<backend::Block>> inputs_;
    std::shared_ptr<EventTimes::Signal> signal_;
};

} // namespace

backend::Timestamps kernelTimestamps(const Gpu &gpu, uint64_t start, uint64_t end) {
    const uint64_t valid = UINT64_MAX >> (64 - gpu.hardware().kernelTimestampBits());
    return {start & valid, end & valid};
}

backend::Executor RingEncoder::executorOf(const backend::Operation &operation) {
    using namespace backend;
    const auto deviceIf = [](bool onDevice) { return onDevice ? Executor::Device : Executor::AnyThread; };
    const auto forTransfer = [&] {
        const auto transfer = Transfer::of(operation);
        return deviceIf(!transfer || managesAlone(group_.gpu(), group_.first(), *transfer));
    };
    return std::visit(
        Overloaded{
            [&](const Launch &launch) {
                return deviceIf(!launch.isIndirect() || readsCounts(group_.gpu(), launch.indirect));
            },
            [&](const OneOf<Copy, CopyRegion, Fill> auto &) { return forTransfer(); },
            [&](const WriteTimestamp &write) {
                return deviceIf(
                    addressOf(write.to) % sizeof(uint64_t) == 0 &&
                    managesAlone(group_.gpu(), group_.first(), {.to = write.to, .width = sizeof(uint64_t)}));
            },
            [](const Measure &measure) {
                return intel::Probe::of(measure).write ? Executor::Device : Executor::QueueThread;
            },
            [&](const CopyEventTimes &query) { return deviceIf(findTimes(query)); },
            [](const HostCall &) { return Executor::QueueThread; },
            [](const CopyImage &) -> Executor { failWrongExecutor(); },
            [](const OneOf<Marker, EndSpan, ResetEvent> auto &) { return Executor::Device; },
        },
        operation);
}

bool RingEncoder::encode(const backend::Operation &operation, bool timed,
                         std::unique_ptr<backend::Completion> &completion) {
    using namespace backend;
    if (timed && !state_.ticks) {
        if (!writer_.makeRoom())
            return false;
        state_.ticks = group_.gpu().ownMemory().allocate(OwnMemory::Use::Exchange, 2 * sizeof(uint64_t));
        group_.first().storeTimestamp(ticksIn(*state_.ticks));
    }

    std::unique_ptr<LaunchResources> resources;
    const auto withRoom = [&](const auto &write) {
        const bool hasRoom = writer_.makeRoom();
        if (hasRoom)
            write();
        return hasRoom;
    };
    const bool isEncoded =
        std::visit(Overloaded{
                       [&](const Launch &launch) {
                           return launch.isIndirect() ? encodeLaunch(withNominalCounts(launch), resources)
                                                      : encodeLaunch(launch, resources);
                       },
                       [&](const OneOf<Copy, CopyRegion, Fill> auto &) { return encodeTransfer(operation); },
                       [&](const WriteTimestamp &write) {
                           return withRoom([&] { group_.first().storeTimestamp(write.to); });
                       },
                       [&](const Measure &measure) {
                           return withRoom([&] { intel::Probe::of(measure).write(group_.first()); });
                       },
                       [](const OneOf<Marker, EndSpan, ResetEvent> auto &) { return true; },
                       [&](const CopyEventTimes &query) { return encodeTimes(query); },
                       [](const OneOf<CopyImage, HostCall> auto &) -> bool { failWrongExecutor(); },
                   },
                   operation);
    if (!isEncoded)
        return false;

    if (state_.ticks)
        group_.first().storeTimestamp(ticksIn(*state_.ticks) + 1);
    if (state_.ticks || resources || !state_.timeBlocks.empty())
        completion =
            std::make_unique<RingCompletion>(group_.gpu(), state_.launchesWithResources, std::move(resources),
                                             std::move(state_.ticks), std::exchange(state_.timeBlocks, {}));
    return true;
}

void RingEncoder::noteEvents(const backend::Command &command, backend::Completion *completion) {
    if (const auto *reset = std::get_if<backend::ResetEvent>(&command.operation))
        state_.eventTimes.reset(*reset->event);
    if (command.signal && command.signal->timed())
        state_.eventTimes.add(*command.signal,
                              static_cast<RingCompletion *>(completion)
                                  ->makeSignal(!std::holds_alternative<backend::EndSpan>(command.operation)));
}

bool RingEncoder::findTimes(const backend::CopyEventTimes &query) {
    if (state_.timeSources || awaitsHostQuery_)
        return !awaitsHostQuery_;
    std::vector<EventTimes::Source> sources;
    for (const auto &[event, to] : query.entries) {
        const auto source = state_.eventTimes.find(*event);
        awaitsHostQuery_ = !source || !reachesWords(group_.gpu(), to, sizeof source->times);
        if (awaitsHostQuery_)
            return false;
        sources.push_back(*source);
    }
    state_.timeSources = std::move(sources);
    return true;
}

bool RingEncoder::encodeTimes(const backend::CopyEventTimes &query) {
    using Result = ze_kernel_timestamp_result_t;
    if (!state_.timeSources)
        backend::failWrongExecutor();
    const std::vector<EventTimes::Source> &sources = *state_.timeSources;
    if (sources.empty()) {
        state_.timeSources.reset();
        return true;
    }
    // The first block has the times that are known, and zeros for the others.
    if (state_.timeBlocks.empty()) {
        state_.timeBlocks.push_back(
            group_.gpu().ownMemory().allocate(OwnMemory::Use::Exchange, sources.size() * sizeof(Result)));
        for (size_t i = 0; i < sources.size(); ++i) {
            std::memcpy(state_.timeBlocks[0]->data() + i * sizeof(Result), &sources[i].times, sizeof(Result));
            state_.timeBlocks.push_back(sources[i].ticks);
        }
    }
    const bool hasHighWords = group_.gpu().hardware().kernelTimestampBits() > 32;
    for (; state_.piece < sources.size(); ++state_.piece) {
        if (!writer_.makeRoom())
            return false;
        if (state_.piece == 0)
            group_.first().flush();
        const backend::Block *ticks = sources[state_.piece].ticks.get();
        const std::byte *known = state_.timeBlocks[0]->data() + state_.piece * sizeof(Result);
        // The global times and the context's are the same two numbers.
        for (size_t at = 0; at < sizeof(Result); at += sizeof(uint32_t)) {
            const bool isTicks = ticks != nullptr && (hasHighWords || at % sizeof(uint64_t) == 0);
            group_.first().copyWord(query.entries[state_.piece].to + at,
                                    isTicks ? ticks->data() + at % sizeof(Result::global) : known + at);
        }
    }
    writer_.joinTiles();
    state_.piece = 0;
    state_.timeSources.reset();
    return true;
}

bool RingEncoder::encodeLaunch(const backend::Launch &launch, std::unique_ptr<LaunchResources> &resources) {
    if (launch.groups() == 0)
        return true;
    if (state_.launchesWithResources >= mostLaunchesWithResources) {
        roomAt_ = writer_.endStep();
        return false;
    }
    if (!writer_.makeRoom())
        return false;
    resources = resourcesFor(launch, group_.gpu().facts(), group_.gpu().ownMemory());
    writer_.launch(launch, resources.get());
    return true;
}

bool RingEncoder::encodeTransfer(const backend::Operation &operation) {
    if (const auto transfer = Transfer::of(operation); transfer && !writer_.transfer(*transfer, state_.piece))
        return false;
    state_.piece = 0;
    return true;
}

bool RingEncoder::encodeWait(const backend::HardwareQueue &producer, const backend::FenceValue &fence) {
    // The wait may be that of a query whose sources have been found already.
    state_.timeSources.reset();
    if (!writer_.makeRoom())
        return false;
    state_.eventTimes.distrustAll();
    // A ring runs in order, and its next fence lies behind the producer's.
    const std::span others = channelsOf(producer).channels();
    if (std::ranges::equal(group_.channels(), others))
        return true;
    for (Channel *own : group_.channels()) {
        for (size_t tile = 0; tile < others.size(); ++tile) {
            if (!own->waitForStep(*others[tile], fence.counters[tile])) {
                roomAt_ = writer_.endStep();
                return false;
            }
        }
    }
    return true;
}

backend::FenceValue RingEncoder::roomAt() const {
    return roomAt_.value_or(writer_.roomAt());
}

bool RingEncoder::canBundle(const backend::Operation &operation) {
    return group_.first().computes() && LaunchBundle::canHold(operation);
}

std::unique_ptr<backend::Bundle> RingEncoder::createBundle(std::span<const backend::Command> commands) {
    commands = commands.first(LaunchBundle::countWithinLoad(group_, commands));
    if (commands.size() < LaunchBundle::leastCommands || !writer_.makeRoom())
        return nullptr;
    try {
        return std::make_unique<LaunchBundle>(group_, commands);
    } catch (const Error &) {
        return nullptr; // With no memory for it, the commands are encoded one by one.
    }
}

bool RingEncoder::updateBundle(backend::Bundle &bundle, size_t index, const backend::Operation &operation) {
    writer_.makeRoom(); // For the channels' locks.
    return static_cast<LaunchBundle &>(bundle).update(index, operation);
}

bool RingEncoder::encodeBundle(const backend::Bundle &bundle) {
    if (!writer_.makeRoom())
        return false;
    static_cast<const LaunchBundle &>(bundle).call();
    return true;
}

} // namespace nadir::intel
