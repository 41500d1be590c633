// A device for the queue engine's tests. Its queues check the contract of backend/queue.h from their side.
#pragma once

#include "backend/queue.h"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <thread>

namespace nadir::backend::fake {

/// What a test's command does. The operation is a Measure.
struct Work final : Probe {
    Executor executor = Executor::Device;
    /// On the device, it must not block.
    std::function<void()> effect;
    bool canBundle = true;
    bool hasCompletion = false;
    /// It has run, and a fence behind it has been reached if the device ran it.
    std::atomic<bool> hasFinished{false};
};

/// The ways in which back ends differ.
struct Traits {
    bool hasHardware = true;
    size_t ringSize = 1000;
    /// Whether flush() always returns a fence.
    bool hasFreeFences = false;
    bool hasBundles = true;
    bool updatesBundles = true;
    bool hasDeviceWaits = true;
    /// encodeWait() returns false until the fence has been reached.
    bool refusesWaits = false;
    HardwareQueue::Tuning tuning{std::chrono::microseconds(20), std::chrono::microseconds(2), 1000, 3, 1000};

    static Traits pick(std::mt19937 &random);
};

/// The functions of a back end that may throw, and then drain(), which may not.
enum class Hook : uint8_t {
    StartThread,
    Prepare,
    RunOnHost,
    WithEncoder,
    Encode,
    EncodeWait,
    EncodeFence,
    Flush,
    CreateBundle,
    UpdateBundle,
    EncodeBundle,
    Wait,
    CheckHealth,
    Drain,
};

struct FakeBundle;

/// The device's side of a queue. It outlives the queue. The device's mutex guards all that is not atomic.
struct Ring {
    /// One of work, a bundle, a wait for `producer` to reach `fence`, or a fence; or else nothing.
    struct Packet {
        std::shared_ptr<Work> work;
        const FakeBundle *bundle = nullptr;
        const Ring *producer = nullptr;
        uint64_t fence = 0;
    };

    std::deque<Packet> packets;
    /// The device sees only so many of the packets.
    size_t flushedPackets = 0;
    uint64_t flushedFence = 0;
    std::atomic<uint64_t> reached{0};
    /// What has run since the last fence.
    std::vector<std::shared_ptr<Work>> unfenced;
    bool isPaused = false;
    /// It is slow, and runs nothing before this time.
    std::chrono::steady_clock::time_point busyUntil;
    /// It runs nothing more.
    bool isDead = false;
    std::atomic<bool> isDrained{false};
    std::atomic<bool> isRunningOnHost{false};
    std::atomic<size_t> preparedCommands{0};
    std::map<Hook, size_t> calls;
    std::map<Hook, std::function<void()>> traps;
};

struct FakeBundle final : Bundle {
    ~FakeBundle() override;
    size_t size() const override { return works.size(); }

    const Ring *ring = nullptr;
    std::vector<std::shared_ptr<Work>> works;
    mutable std::atomic<int> runsPending{0};
    std::shared_ptr<void> token;
};

/// A thread runs the flushed packets of all rings, in an order and with delays that the seed picks. It also
/// aborts a test that hangs.
class FakeDevice {
public:
    explicit FakeDevice(unsigned seed = 1);
    /// Waits for the queues' threads, and checks that no queue, bundle or completion is left.
    ~FakeDevice();

    Ring &addRing();
    std::unique_ptr<Queue> createQueue(Ring &ring, const Traits &traits);

    void setPaused(Ring &ring, bool paused);
    /// Calls `action` at the start of the ring's next call of the hook. It may block or throw. If it throws
    /// DEVICE_LOST, the ring stops at once.
    void trap(Ring &ring, Hook hook, std::function<void()> action);
    /// The same for whichever ring calls the hook after `skipped` more calls.
    void trapAny(Hook hook, size_t skipped, std::function<void()> action);
    size_t calls(Ring &ring, Hook hook);
    long liveBundles() const { return bundleToken_.use_count() - 1; }

private:
    friend class FakeQueue;

    void enter(Ring &ring, Hook hook);
    void serve();
    /// Returns whether the ring has changed.
    static bool step(Ring &ring);

    const unsigned seed_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Ring> rings_;
    std::vector<std::thread> queueThreads_;
    struct {
        Hook hook{};
        size_t skipped = 0;
        std::function<void()> action;
    } anyTrap_;
    /// Each bundle holds a reference to the first, and each queue and completion to the second.
    std::shared_ptr<void> bundleToken_ = std::make_shared<int>();
    std::shared_ptr<void> token_ = std::make_shared<int>();
    bool isStopping_ = false;
    std::thread thread_;
};

} // namespace nadir::backend::fake
