#include "queue/fake_device.h"

#include "queue/allocation_faults.h"

#include <gtest/gtest.h>

namespace nadir::backend::fake {

Traits Traits::pick(std::mt19937 &random) {
    const auto oneIn = [&](unsigned count) { return random() % count == 0; };
    return {.hasHardware = !oneIn(5),
            .ringSize = oneIn(2) ? 1 + random() % 4 : 1000,
            .hasFreeFences = oneIn(2),
            .hasBundles = !oneIn(4),
            .updatesBundles = !oneIn(3),
            .hasDeviceWaits = !oneIn(4),
            .refusesWaits = oneIn(5),
            .tuning = {.pollTime = std::chrono::microseconds(oneIn(2) ? 0 : 100),
                       .spinTime = std::chrono::microseconds(2),
                       .mostInlineCommands = oneIn(2) ? 1 + random() % 3 : 1000,
                       .leastBundledCommands = 1 + random() % 3,
                       .mostBundledCommands = 3 + random() % 6}};
}

FakeBundle::~FakeBundle() {
    EXPECT_EQ(runsPending, 0) << "a bundle is destroyed while it runs";
}

FakeDevice::FakeDevice(unsigned seed) : seed_(seed), thread_([this] { serve(); }) {}

FakeDevice::~FakeDevice() {
    for (std::thread &thread : queueThreads_)
        thread.join();
    {
        const std::lock_guard lock(mutex_);
        isStopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
    EXPECT_EQ(liveBundles(), 0);
    EXPECT_EQ(token_.use_count(), 1) << "a queue or a completion has leaked";
}

Ring &FakeDevice::addRing() {
    const std::lock_guard lock(mutex_);
    return rings_.emplace_back();
}

void FakeDevice::setPaused(Ring &ring, bool paused) {
    const std::lock_guard lock(mutex_);
    ring.isPaused = paused;
    changed_.notify_all();
}

void FakeDevice::trap(Ring &ring, Hook hook, std::function<void()> action) {
    const std::lock_guard lock(mutex_);
    ring.traps[hook] = std::move(action);
}

void FakeDevice::trapAny(Hook hook, size_t skipped, std::function<void()> action) {
    const std::lock_guard lock(mutex_);
    anyTrap_ = {hook, skipped, std::move(action)};
}

size_t FakeDevice::calls(Ring &ring, Hook hook) {
    const std::lock_guard lock(mutex_);
    return ring.calls[hook];
}

void FakeDevice::enter(Ring &ring, Hook hook) {
    const AllocationScope exempt(false);
    std::unique_lock lock(mutex_);
    ++ring.calls[hook];
    std::function<void()> action = std::exchange(ring.traps[hook], nullptr);
    if (anyTrap_.action && anyTrap_.hook == hook && anyTrap_.skipped-- == 0)
        action = std::exchange(anyTrap_.action, nullptr);
    lock.unlock();
    try {
        if (action)
            action();
    } catch (const Error &error) {
        lock.lock();
        ring.isDead |= error.code() == ZE_RESULT_ERROR_DEVICE_LOST && hook > Hook::Prepare;
        changed_.notify_all();
        throw;
    }
}

void FakeDevice::serve() {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    std::mt19937 random(seed_);
    for (std::unique_lock lock(mutex_); !isStopping_;) {
        const auto now = std::chrono::steady_clock::now();
        auto wakeUp = deadline;
        bool hasChanged = false;
        const size_t first = random();
        for (size_t offset = 0; offset < rings_.size() && !hasChanged; ++offset) {
            Ring &ring = rings_[(first + offset) % rings_.size()];
            // A slow ring lets the others overtake it, which is what shows a missing wait.
            if (ring.busyUntil <= now && ring.flushedPackets != 0 && random() % 12 == 0)
                ring.busyUntil = now + std::chrono::microseconds(1 + random() % 400);
            if (ring.busyUntil > now)
                wakeUp = std::min(wakeUp, ring.busyUntil);
            else
                hasChanged = step(ring);
        }
        if (hasChanged) {
            lock.unlock();
            changed_.notify_all();
            lock.lock();
        } else if (now < deadline) {
            changed_.wait_until(lock, wakeUp);
        } else {
            std::fprintf(stderr, "The test hangs, with seed %u.\n", seed_);
            std::abort();
        }
    }
}

bool FakeDevice::step(Ring &ring) {
    if (ring.isPaused || ring.isDead || ring.flushedPackets == 0)
        return false;
    const Ring::Packet &packet = ring.packets.front();
    const auto run = [&](const std::shared_ptr<Work> &work) {
        if (work->effect)
            work->effect();
        ring.unfenced.push_back(work);
    };
    if (packet.work) {
        run(packet.work);
    } else if (packet.bundle != nullptr) {
        std::ranges::for_each(packet.bundle->works, run);
        --packet.bundle->runsPending;
    } else if (packet.producer != nullptr) {
        if (packet.producer->reached < packet.fence)
            return ring.isDead = packet.producer->isDead;
    } else if (packet.fence != 0) {
        for (const auto &work : std::exchange(ring.unfenced, {}))
            work->hasFinished = true;
        ring.reached = packet.fence;
    }
    ring.packets.pop_front();
    --ring.flushedPackets;
    return true;
}

} // namespace nadir::backend::fake
