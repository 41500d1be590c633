#include "devices/intel/queue/queue.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "common/sync/event_state.h"
#include "devices/intel/queue/bundle.h"
#include "devices/intel/queue/encoder.h"
#include "devices/intel/queue/probe.h"
#include "devices/intel/queue/staging.h"
#include "os_interface/thread.h"

#include <cstring>

namespace nadir::intel {
namespace {

std::vector<Channel *> pointersTo(std::span<const std::shared_ptr<Channel>> channels) {
    std::vector<Channel *> pointers(channels.size());
    std::ranges::transform(channels, pointers.begin(), &std::shared_ptr<Channel>::get);
    return pointers;
}

class GpuQueue final : public backend::Queue, public backend::HardwareQueue {
public:
    GpuQueue(Gpu &gpu, std::vector<std::shared_ptr<Channel>> channels)
        : gpu_(gpu), attachments_(std::move(channels)), group_(gpu, pointersTo(attachments_)) {}

    const ChannelGroup &group() const { return group_; }

    HardwareQueue *hardware() override { return this; }
    void startThread(std::function<void()> body) override {
        os::startThread("nadir-queue", {}, std::move(body));
    }

    Tuning tuning() const override {
        return {// A waiter that sleeps is woken through two threads, which takes tens of microseconds.
                .pollTime = std::chrono::milliseconds(1),
                .spinTime = {},
                // Enough to keep an engine busy until the queue's thread is awake. Without a doorbell, a list
                // in two parts would cost two system calls.
                .mostInlineCommands = group_.first().polls() ? 128 : SIZE_MAX,
                .leastBundledCommands = LaunchBundle::leastCommands,
                .mostBundledCommands = 2048};
    }

    void prepare(std::span<const backend::Command> commands) override {
        group_.first().requireAlive();
        const backend::Launch *last = nullptr;
        for (const backend::Command &command : commands) {
            if (const auto *launch = std::get_if<backend::Launch>(&command.operation)) {
                if (last == nullptr || last->program != launch->program || last->kernel != launch->kernel)
                    group_.prepare(*launch);
                last = launch;
                if (gpu_.addresses().hasSeveralGpus())
                    bindArguments(*launch);
            } else if (group_.first().computes() && Transfer::of(command.operation)) {
                gpu_.copyKernels();
            }
        }
    }

    void withEncoder(const std::function<void(backend::Encoder &)> &body) override {
        group_.first().requireAlive();
        RingEncoder encoder(group_, state_);
        body(encoder);
    }

    bool canWaitFor(const HardwareQueue &producer) const override {
        const ChannelGroup &other = channelsOf(producer);
        if (std::ranges::equal(group_.channels(), other.channels()))
            return true;
        // Two channels that both poll, at one priority, are on different engines, so neither starves the
        // other.
        return &other.gpu() == &gpu_ && !other.first().isStopped() &&
               other.first().priority() == group_.first().priority() &&
               std::ranges::all_of(other.channels(), &Channel::polls) &&
               std::ranges::all_of(group_.channels(), &Channel::mayWait);
    }

    bool hasReached(const backend::FenceValue &fence) const noexcept override {
        return group_.hasReached(fence);
    }

    void wait(const backend::FenceValue &fence, WaitMode mode) override {
        if (mode == WaitMode::Block)
            group_.wait(fence);
        else
            group_.poll(fence);
    }

    void checkHealth() override {
        gpu_.probe();
        group_.first().requireAlive();
    }
    void park() noexcept override { group_.park(); }

    void drain() noexcept override {
        try {
            group_.drain();
        } catch (const std::exception &failure) {
            gpu_.lose(failure.what(), &group_.first());
        }
    }

    backend::Timestamps runOnHost(const backend::Operation &operation, bool timed) override {
        using namespace backend;
        Channel &channel = group_.first();
        const uint64_t start = timed ? channel.readClock() : 0;
        std::optional<Timestamps> onDevice;
        std::visit(
            Overloaded{
                [&](const Launch &launch) { onDevice = runDirectly(resolveCounts(launch), timed); },
                [&](const OneOf<Copy, CopyRegion, Fill> auto &) {
                    if (const auto transfer = Transfer::of(operation))
                        stageTransfer(gpu_, channel, *transfer);
                },
                [&](const WriteTimestamp &write) {
                    const uint64_t now = channel.readClock();
                    copyValue(write.to, &now);
                },
                [&](const CopyEventTimes &copy) {
                    for (const auto &[event, to] : copy.entries)
                        if (const auto times = event->times())
                            copyValue(to, &*times);
                },
                [](const Measure &measure) { intel::Probe::of(measure).run(); },
                [](const HostCall &call) { call.function(call.data); },
                [](const OneOf<Marker, EndSpan, ResetEvent, CopyImage> auto &) { failWrongExecutor(); },
            },
            operation);
        return onDevice ? *onDevice : kernelTimestamps(gpu_, start, timed ? channel.readClock() : 0);
    }

private:
    /// Binds the memory of other GPUs that a kernel is given.
    void bindArguments(const backend::Launch &launch) const {
        const backend::KernelInfo &kernel = launch.program->info().kernels[launch.kernel];
        for (const backend::Parameter &parameter : kernel.parameters) {
            if (parameter.kind != backend::Parameter::Kind::Pointer)
                continue;
            const void *address = nullptr;
            std::memcpy(static_cast<void *>(&address), &launch.arguments[parameter.offset], sizeof address);
            const std::span range = gpu_.addresses().rangeAround(address);
            if (!range.empty() && gpu_.addresses().reach(gpu_, range.data(), range.size()).gpu != &gpu_)
                fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                     "an argument of {} is {}, in the memory of a GPU that this one cannot reach",
                     quote(kernel.name), address);
        }
    }

    /// Either side may be in the GPU's memory.
    template <class Value>
    void copyValue(void *to, const Value *from) {
        stageTransfer(gpu_, group_.first(),
                      {.to = static_cast<std::byte *>(to),
                       .from = reinterpret_cast<const std::byte *>(from),
                       .width = sizeof(Value)});
    }

    /// An indirect launch, with the counts that are in memory now. A kernel gets them in its payload as well
    /// as from the hardware, and the tiles' shares depend on them.
    backend::Launch resolveCounts(backend::Launch launch) {
        const backend::IndirectCounts indirect = std::exchange(launch.indirect, {});
        uint32_t launches = UINT32_MAX;
        if (indirect.launches != nullptr)
            copyValue(&launches, indirect.launches);
        if (indirect.position >= launches)
            launch.groupCount = {};
        else if (indirect.groups != nullptr)
            copyValue(launch.groupCount.data(), indirect.groups);
        return launch;
    }

    /// Submits an operation, and waits for it.
    backend::Timestamps runDirectly(const backend::Operation &operation, bool timed) {
        std::unique_ptr<backend::Completion> completion;
        for (bool isEncoded = false; !isEncoded;) {
            RingEncoder encoder(group_, state_);
            isEncoded = encoder.encode(operation, timed, completion);
            const backend::FenceValue end = encoder.flush().value_or(backend::FenceValue{});
            group_.wait(isEncoded ? end : encoder.roomAt());
        }
        return completion ? completion->finish() : backend::Timestamps{};
    }

    Gpu &gpu_;
    const std::vector<std::shared_ptr<Channel>> attachments_;
    ChannelGroup group_;
    EncoderState state_;
};

} // namespace

const ChannelGroup &channelsOf(const backend::HardwareQueue &queue) {
    return static_cast<const GpuQueue &>(queue).group();
}

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, std::vector<std::shared_ptr<Channel>> channels) {
    return std::make_unique<GpuQueue>(gpu, std::move(channels));
}

} // namespace nadir::intel
