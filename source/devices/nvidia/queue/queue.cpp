#include "devices/nvidia/queue/queue.h"

#include "base/log.h"
#include "base/text.h"
#include "devices/nvidia/queue/command_stream.h"
#include "devices/nvidia/queue/graph.h"
#include "devices/nvidia/queue/polling.h"
#include "os_interface/thread.h"

namespace nadir::nvidia {
namespace {

using backend::FenceValue;

class StampCompletion final : public backend::Completion {
public:
    explicit StampCompletion(Gpu &gpu) : memory_(gpu.own().allocateOnHost(sizeof(backend::Timestamps))) {}

    backend::Timestamps &times() const { return *reinterpret_cast<backend::Timestamps *>(memory_->data()); }
    backend::Timestamps finish() noexcept override { return times(); }

private:
    const std::shared_ptr<backend::Block> memory_;
};

/// CUDA's own waits spin for ever, and its events cost more than a store. So a fence is a
/// cuStreamWriteValue64 of the number of calls made so far, to a word in host memory.
///
/// CUDA blocks a caller when about a thousand calls are waiting in a stream, and may hold up other threads'
/// calls meanwhile. So the queue counts as full well before that, and the rest stays in the engine's backlog.
class CudaQueue final : public backend::Queue, public backend::HardwareQueue, private backend::Encoder {
public:
    CudaQueue(Gpu &gpu, backend::Priority priority)
        : gpu_(gpu),
          stream_(gpu, priority),
          progressMemory_(gpu.own().allocateOnHost(sizeof(uint64_t))),
          progress_(*new(progressMemory_->data()) uint64_t{0}) {}

    HardwareQueue *hardware() override { return this; }
    void startThread(std::function<void()> body) override {
        os::startThread("nadir-queue", {}, std::move(body));
    }

    Tuning tuning() const override {
        return {.pollTime = std::chrono::milliseconds(2),
                .spinTime = std::chrono::microseconds(50),
                .mostInlineCommands = SIZE_MAX,
                .leastBundledCommands = 2,
                .mostBundledCommands = 8192};
    }

    void prepare(std::span<const backend::Command> commands) override {
        for (const backend::Command &command : commands)
            if (const auto *launch = std::get_if<backend::Launch>(&command.operation))
                stream_.prepare(*launch);
    }

    backend::Timestamps runOnHost(const backend::Operation &operation, bool timed) override {
        const Gpu::Use use(gpu_);
        const uint64_t start = timed ? gpu_.readClocks().deviceTicks : 0;
        stream_.issue(operation);
        awaitIdle(stream_.handle());
        return {start, timed ? gpu_.readClocks().deviceTicks : 0};
    }

    void withEncoder(const std::function<void(Encoder &)> &body) override {
        const Gpu::Use use(gpu_);
        body(*this);
    }

    // Each queue has a stream of its own, so a wait holds up nothing else.
    bool canWaitFor(const HardwareQueue &producer) const override {
        return &static_cast<const CudaQueue &>(producer).gpu_ == &gpu_;
    }

    bool hasReached(const FenceValue &fence) const noexcept override {
        return progress() >= fence.counters[0];
    }

    void wait(const FenceValue &fence, WaitMode mode) override {
        // After a fault no fence is written, and only a query tells.
        os::Deadline nextQuery{};
        const auto isOver = [&](os::Deadline now) {
            if (!hasReached(fence) && now >= nextQuery) {
                checkHealth();
                nextQuery = now + std::chrono::milliseconds(10);
            }
            return hasReached(fence);
        };
        pollUntil(isOver, mode == WaitMode::Block ? os::never : os::Deadline{});
    }

    void checkHealth() override {
        const Gpu::Use use(gpu_);
        isIdle(stream_.handle());
    }

    void drain() noexcept override {
        const Gpu::Use use(gpu_);
        try {
            awaitIdle(stream_.handle());
        } catch (const std::exception &failure) {
            log(LogLevel::Warning, failure.what());
        }
    }

private:
    static constexpr uint64_t mostWaitingCalls = 512;
    /// So that room comes free while the GPU still has work.
    static constexpr uint64_t callsBetweenFences = 128;

    uint64_t progress() const { return std::atomic_ref(progress_).load(std::memory_order_acquire); }

    /// Returns whether there is room for one command, which is to count as `calls`.
    bool reserve(uint64_t calls) {
        if (calls_ - lastFence_ >= callsBetweenFences)
            encodeFence();
        // The GPU writes the word's cache line, so it is read only when the last reading does not suffice.
        if (calls_ - seenProgress_ >= mostWaitingCalls)
            seenProgress_ = progress();
        if (calls_ - seenProgress_ >= mostWaitingCalls)
            return false;
        calls_ += calls;
        return true;
    }

    FenceValue roomAt() const override { return {{seenProgress_ + 1}}; }

    backend::Executor executorOf(const backend::Operation &operation) override {
        return CommandStream::executorOf(operation);
    }

    bool encode(const backend::Operation &operation, bool timed,
                std::unique_ptr<backend::Completion> &completion) override {
        if (!timed && !CommandStream::hasWork(operation))
            return true;
        if (!reserve(timed ? 3 : 1))
            return false;
        auto stamps = timed ? std::make_unique<StampCompletion>(gpu_) : nullptr;
        if (stamps)
            gpu_.stamp(&stamps->times().start, stream_.handle());
        stream_.issue(operation);
        if (stamps)
            gpu_.stamp(&stamps->times().end, stream_.handle());
        completion = std::move(stamps);
        return true;
    }

    bool encodeWait(const HardwareQueue &producer, const FenceValue &fence) override {
        if (producer.hasReached(fence))
            return true;
        if (!reserve(1))
            return false;
        cuda().streamWaitValue64(stream_.handle(), &static_cast<const CudaQueue &>(producer).progress_,
                                 fence.counters[0], Cuda::streamWaitValueGeq);
        return true;
    }

    FenceValue encodeFence() override {
        if (calls_ != lastFence_) {
            cuda().streamWriteValue64(stream_.handle(), &progress_, calls_ + 1, 0);
            lastFence_ = ++calls_;
        }
        return {{lastFence_}};
    }

    std::optional<FenceValue> flush() override {
        return calls_ == lastFence_ ? std::optional(FenceValue{{lastFence_}}) : std::nullopt;
    }

    bool canBundle(const backend::Operation &operation) override { return GraphBundle::canHold(operation); }

    std::unique_ptr<backend::Bundle> createBundle(std::span<const backend::Command> commands) override try {
        auto bundle = std::make_unique<GraphBundle>(gpu_, commands);
        log(LogLevel::Debug, text("{} commands have become a CUDA graph", commands.size()));
        return bundle;
    } catch (const Error &error) {
        log(LogLevel::Info, text("a list runs without a CUDA graph: {}", error.what()));
        return nullptr;
    }

    bool updateBundle(backend::Bundle &bundle, size_t index, const backend::Operation &operation) override {
        return static_cast<GraphBundle &>(bundle).update(index, operation);
    }

    bool encodeBundle(const backend::Bundle &bundle) override {
        if (!reserve(std::min<uint64_t>(bundle.size(), callsBetweenFences)))
            return false;
        const auto admitted = Gpu::admitWork();
        cuda().graphLaunch(static_cast<const GraphBundle &>(bundle).executable(), stream_.handle());
        return true;
    }

    Gpu &gpu_;
    CommandStream stream_;
    const std::shared_ptr<backend::Block> progressMemory_;
    /// The last fence that the GPU has passed.
    uint64_t &progress_;
    uint64_t calls_ = 0;
    uint64_t lastFence_ = 0;
    uint64_t seenProgress_ = 0;
};

} // namespace

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu, backend::Priority priority) {
    const Gpu::Use use(gpu);
    return std::make_unique<CudaQueue>(gpu, priority);
}

} // namespace nadir::nvidia
