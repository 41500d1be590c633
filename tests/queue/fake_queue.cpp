// The hooks of the fake device. Each checks that the engine keeps its side of the contract.

#include "queue/allocation_faults.h"
#include "queue/fake_device.h"

#include <gtest/gtest.h>

namespace nadir::backend::fake {
namespace {

/// Null for a marker or a reset.
std::shared_ptr<Work> workOf(const Operation &operation) {
    const auto *measure = std::get_if<Measure>(&operation);
    return measure != nullptr ? std::static_pointer_cast<Work>(measure->probe) : nullptr;
}

/// Fails the test if two that share a flag live at once. Its accesses are relaxed, so that they hide no race
/// from ThreadSanitizer.
class Exclusive {
public:
    explicit Exclusive(std::atomic<bool> &flag) : flag_(flag) {
        EXPECT_FALSE(flag_.exchange(true, std::memory_order_relaxed)) << "two calls overlap";
    }
    ~Exclusive() { flag_.store(false, std::memory_order_relaxed); }

private:
    std::atomic<bool> &flag_;
    const AllocationScope exempt_{false};
};

struct FakeCompletion final : Completion {
    ~FakeCompletion() override {
        EXPECT_TRUE(isFinished || ring->isDrained) << "a completion is destroyed while its command may run";
    }

    Timestamps finish() noexcept override {
        EXPECT_FALSE(std::exchange(isFinished, true));
        EXPECT_GT(ring->reached, fenceBefore) << "a completion is finished before its command";
        return {10, 20};
    }

    const Ring *ring = nullptr;
    uint64_t fenceBefore = 0;
    bool isFinished = false;
    std::shared_ptr<void> token;
};

} // namespace

class FakeQueue final : public Queue, HardwareQueue, Encoder {
public:
    FakeQueue(FakeDevice &device, Ring &ring, const Traits &traits)
        : device_(device), ring_(ring), traits_(traits), token_(device.token_) {}

private:
    HardwareQueue *hardware() override { return traits_.hasHardware ? this : nullptr; }

    void startThread(std::function<void()> body) override {
        const Exclusive alone(isPreparing_);
        device_.enter(ring_, Hook::StartThread);
        EXPECT_FALSE(std::exchange(isStarted_, true));
        const std::lock_guard lock(device_.mutex_);
        device_.queueThreads_.emplace_back([this, body = std::move(body)] {
            thread_ = std::this_thread::get_id();
            const AllocationScope counted(true);
            body();
        });
    }

    void prepare(std::span<const Command> commands) override {
        const Exclusive alone(isPreparing_);
        EXPECT_TRUE(isStarted_);
        device_.enter(ring_, Hook::Prepare);
        ring_.preparedCommands += commands.size();
    }

    Timestamps runOnHost(const Operation &operation, bool) override {
        const Exclusive alone(isBusy_);
        const Exclusive running(ring_.isRunningOnHost);
        EXPECT_FALSE(ring_.isDrained);
        const Executor executor = traits_.hasHardware ? executorOf(operation) : Executor::QueueThread;
        EXPECT_NE(executor, Executor::Device);
        EXPECT_TRUE(executor == Executor::AnyThread || thread_ == std::this_thread::get_id());
        EXPECT_TRUE(isFenced_ && ring_.reached >= lastFence_) << "a host command overtakes the device";
        device_.enter(ring_, Hook::RunOnHost);
        if (const auto work = workOf(operation)) {
            if (work->effect)
                work->effect();
            work->hasFinished = true;
        }
        return {30, 40};
    }

    Tuning tuning() const override { return traits_.tuning; }

    void withEncoder(const std::function<void(Encoder &)> &body) override {
        const Exclusive alone(isBusy_);
        EXPECT_FALSE(hasThrown_ || ring_.isDrained) << "a lost queue encodes";
        hasThrown_ = true;
        device_.enter(ring_, Hook::WithEncoder);
        endsWithFlush_ = false;
        {
            const AllocationScope counted(true);
            body(*this);
        }
        EXPECT_TRUE(endsWithFlush_);
        hasThrown_ = false;
    }

    bool canWaitFor(const HardwareQueue &) const override { return traits_.hasDeviceWaits; }

    bool hasReached(const FenceValue &fence) const noexcept override {
        return ring_.reached >= fence.counters[0];
    }

    void wait(const FenceValue &fence, WaitMode mode) override {
        const AllocationScope exempt(false);
        device_.enter(ring_, Hook::Wait);
        std::unique_lock lock(device_.mutex_);
        EXPECT_LE(fence.counters[0], ring_.flushedFence) << "the host waits for a fence that is not flushed";
        if (mode == WaitMode::Block)
            device_.changed_.wait(lock, [&] { return hasReached(fence) || ring_.isDead; });
        if (ring_.isDead && !hasReached(fence))
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "the device hung");
    }

    void checkHealth() override { device_.enter(ring_, Hook::CheckHealth); }

    void drain() noexcept override {
        const Exclusive alone(isBusy_);
        device_.enter(ring_, Hook::Drain);
        std::unique_lock lock(device_.mutex_);
        device_.changed_.wait(lock, [&] { return ring_.flushedPackets == 0 || ring_.isDead; });
        for (const Ring::Packet &packet : std::exchange(ring_.packets, {}))
            if (packet.bundle != nullptr)
                --packet.bundle->runsPending;
        ring_.isDead = true;
        EXPECT_FALSE(ring_.isDrained.exchange(true));
        device_.changed_.notify_all();
    }

    Executor executorOf(const Operation &operation) override {
        const auto work = workOf(operation);
        return work ? work->executor : Executor::Device;
    }

    bool encode(const Operation &operation, bool timed, std::unique_ptr<Completion> &completion) override {
        const AllocationScope exempt(false);
        device_.enter(ring_, Hook::Encode);
        EXPECT_EQ(executorOf(operation), Executor::Device);
        EXPECT_EQ(completion, nullptr);
        const auto work = workOf(operation);
        if (!write(&operation, {.work = work}))
            return false;
        if (timed || (work && work->hasCompletion)) {
            auto made = std::make_unique<FakeCompletion>();
            made->ring = &ring_;
            made->fenceBefore = lastFence_;
            made->token = token_;
            completion = std::move(made);
        }
        return true;
    }

    bool encodeWait(const HardwareQueue &producer, const FenceValue &fence) override {
        const AllocationScope exempt(false);
        device_.enter(ring_, Hook::EncodeWait);
        EXPECT_TRUE(canWaitFor(producer));
        const Ring &other = static_cast<const FakeQueue &>(producer).ring_;
        if (const std::lock_guard lock(device_.mutex_); fence.counters[0] > other.flushedFence)
            ADD_FAILURE() << "the device waits for a fence that is not flushed";
        return write(&other, {.producer = &other, .fence = fence.counters[0]},
                     traits_.refusesWaits && !producer.hasReached(fence));
    }

    FenceValue roomAt() const override {
        EXPECT_NE(refused_, nullptr);
        return {{lastFence_}};
    }

    FenceValue encodeFence() override {
        device_.enter(ring_, Hook::EncodeFence);
        const std::lock_guard lock(device_.mutex_);
        writeFence();
        return {{lastFence_}};
    }

    std::optional<FenceValue> flush() override {
        device_.enter(ring_, Hook::Flush);
        const std::lock_guard lock(device_.mutex_);
        if (traits_.hasFreeFences)
            writeFence();
        ring_.flushedPackets = ring_.packets.size();
        ring_.flushedFence = lastFence_;
        endsWithFlush_ = true;
        device_.changed_.notify_all();
        return isFenced_ ? std::optional(FenceValue{{lastFence_}, true}) : std::nullopt;
    }

    bool canBundle(const Operation &operation) override {
        const auto work = workOf(operation);
        return traits_.hasBundles && work && work->canBundle && work->executor == Executor::Device &&
               !work->hasCompletion;
    }

    std::unique_ptr<Bundle> createBundle(std::span<const Command> commands) override {
        const AllocationScope exempt(false);
        device_.enter(ring_, Hook::CreateBundle);
        EXPECT_GE(commands.size(), traits_.tuning.leastBundledCommands);
        EXPECT_LE(commands.size(), traits_.tuning.mostBundledCommands);
        // A small ring stands for a device that is short of memory too.
        if (traits_.ringSize == 1 && ++bundlesAsked_ % 2 == 1)
            return nullptr;
        auto bundle = std::make_unique<FakeBundle>();
        bundle->ring = &ring_;
        bundle->token = device_.bundleToken_;
        for (const Command &command : commands.first(std::min(commands.size(), 2 * traits_.ringSize))) {
            EXPECT_TRUE(canBundle(command.operation) && !command.hasEvents());
            bundle->works.push_back(workOf(command.operation));
        }
        return bundle;
    }

    bool updateBundle(Bundle &bundle, size_t index, const Operation &operation) override {
        device_.enter(ring_, Hook::UpdateBundle);
        auto &own = static_cast<FakeBundle &>(bundle);
        EXPECT_EQ(own.runsPending, 0) << "a bundle is updated while it runs";
        EXPECT_TRUE(canBundle(operation));
        if (traits_.updatesBundles)
            own.works.at(index) = workOf(operation);
        return traits_.updatesBundles;
    }

    bool encodeBundle(const Bundle &bundle) override {
        const AllocationScope exempt(false);
        device_.enter(ring_, Hook::EncodeBundle);
        const auto &own = static_cast<const FakeBundle &>(bundle);
        EXPECT_EQ(own.ring, &ring_) << "a bundle runs on another queue";
        if (!write(&own, {.bundle = &own}))
            return false;
        ++own.runsPending;
        return true;
    }

    /// `argument` identifies the call, which must be the next again if the ring is full.
    bool write(const void *argument, Ring::Packet packet, bool refuse = false) {
        EXPECT_TRUE(refused_ == nullptr || refused_ == argument)
            << "another call follows one that was refused";
        endsWithFlush_ = false;
        const std::lock_guard lock(device_.mutex_);
        if (refuse || ring_.packets.size() >= traits_.ringSize) {
            refused_ = argument;
            writeFence();
            return false;
        }
        refused_ = nullptr;
        isFenced_ = false;
        ring_.packets.push_back(std::move(packet));
        return true;
    }

    /// The caller holds the device's mutex.
    void writeFence() {
        const AllocationScope exempt(false);
        endsWithFlush_ = false;
        if (!std::exchange(isFenced_, true))
            ring_.packets.push_back({.fence = ++lastFence_});
    }

    FakeDevice &device_;
    Ring &ring_;
    const Traits traits_;
    const std::shared_ptr<void> token_;
    std::atomic<bool> isPreparing_{false};
    std::atomic<bool> isBusy_{false};
    std::atomic<std::thread::id> thread_;
    // Only the engine's own synchronization guards these.
    bool isStarted_ = false;
    bool hasThrown_ = false;
    bool endsWithFlush_ = false;
    bool isFenced_ = true;
    uint64_t lastFence_ = 0;
    unsigned bundlesAsked_ = 0;
    const void *refused_ = nullptr;
};

std::unique_ptr<Queue> FakeDevice::createQueue(Ring &ring, const Traits &traits) {
    return std::make_unique<FakeQueue>(*this, ring, traits);
}

} // namespace nadir::backend::fake
