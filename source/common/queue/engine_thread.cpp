// The queue engine's own thread.

#include "common/queue/engine.h"

namespace nadir::backend {
namespace {

using namespace std::chrono_literals;
using WaitMode = HardwareQueue::WaitMode;

/// How long a queue is idle before its device may save power.
constexpr auto parkDelay = 5ms;
/// How often work that nobody waits for is looked at. The interval doubles while nothing happens.
constexpr auto shortestTick = 5ms;
constexpr auto longestTick = 40ms;
/// How often the device is checked while commands are held back, and nothing else would report its loss.
constexpr auto healthInterval = 250ms;
/// How long the commands of a host queue gather while nobody waits for them.
constexpr auto gatherTime = 8us;
/// About twice as many as gather in that time.
constexpr size_t mostReturnedCommands = 128;

} // namespace

void QueueEngine::start(LossCallback onLoss) {
    onLoss_ = std::move(onLoss);
    for (auto *commands : {&returned_, &spent_})
        commands->reserve(hardware_ == nullptr ? mostReturnedCommands : 0);
    queue_->startThread([self = shared_from_this()] { self->serve(); });
}

void QueueEngine::wake() noexcept {
    hasNews_ = true;
    doorbell_.notifyAll();
}

void QueueEngine::setHeldBack(bool heldBack) noexcept {
    if (hardware_ == nullptr || isHeldBack_.load(std::memory_order_relaxed) == heldBack)
        return;
    isHeldBack_ = heldBack;
    if (heldBack && isAsleep_)
        wake();
}

void QueueEngine::abandon() noexcept {
    const std::lock_guard lock(mutex_);
    abandoned_ = true;
    wake();
}

void QueueEngine::close() noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    wake();
}

void QueueEngine::serve() noexcept {
    thread_ = std::this_thread::get_id();
    try {
        if (hardware_ == nullptr)
            serveHostQueue();
        else
            while (serveHardwareQueue()) {
            }
    } catch (...) {
        recordFailure();
    }
    dropSpent();
    if (hasFailed_)
        finishLoss();
}

void QueueEngine::awaitHostWork() {
    const auto hasNews = [&] { return hasNews_.load(); };
    if (doorbell_.spinUntil(hasNews))
        return;
    dropSpent();
    doorbell_.sleepUntil(hasNews, os::never);
}

void QueueEngine::dropSpent() noexcept {
    spent_.clear();
    std::unique_lock lock(mutex_);
    returned_.swap(spent_);
    lock.unlock();
    spent_.clear();
}

void QueueEngine::serveHostQueue() {
    unsigned unwatchedRounds = 0;
    for (bool closed = false, abandoned = false; !closed && !abandoned;) {
        awaitHostWork();
        // While a thread appends without pause, taking each command as it comes would have both threads fight
        // over the same cache lines.
        if (unwatchedRounds >= 2)
            for (const auto end = os::Clock::now() + gatherTime; !hasWaiter_ && os::Clock::now() < end;)
                std::this_thread::yield();
        const bool hadWaiter = hasWaiter_ && hasWaiter_.exchange(false);
        {
            const std::lock_guard lock(mutex_);
            hasNews_ = false;
            hostBatches_.swap(backlog_);
            returned_.swap(spent_);
            closed = closed_;
            abandoned = abandoned_;
        }
        spent_.clear();
        const bool signals = !hostBatches_.empty() && hostBatches_.back().run.commands().back().signal;
        unwatchedRounds = hadWaiter || signals ? 0 : unwatchedRounds + 1;
        runHostBatches();
        if (abandoned)
            hasFailed_ = true;
    }
}

bool QueueEngine::serveHardwareQueue() {
    hasNews_ = false;
    retire();
    std::unique_lock lock(mutex_);
    if (hasFailed_)
        return false;
    if (isRunningOnHost_) {
        sleep(lock, os::never);
        return true;
    }
    if (!backlog_.empty() && (stall_ == Stall::None || stall_ == Stall::RingFull))
        encodeBacklog(SIZE_MAX);
    if (canRunOnHost()) {
        runFrontOnHost(lock);
        return true;
    }
    if (backlog_.empty() && hasRetired(encoded_))
        return idle(lock);

    WaitMode mode = WaitMode::Block;
    if (!isUrgent()) {
        // Watching each command that nobody waits for would only take a core from the application.
        const Serial before = retired_.reached();
        tick_ = std::clamp<os::Clock::duration>(2 * tick_, shortestTick, longestTick);
        if (sleep(lock, os::Clock::now() + tick_) || retired_.reached() != before) {
            tick_ = {};
            return true;
        }
        mode = WaitMode::Poll;
    }
    fenceEncoded();
    const auto roomAt = stall_ == Stall::RingFull ? std::optional(roomAt_) : std::nullopt;
    // With nothing to retire meanwhile, the host can take over a wait that the device has turned down.
    std::vector<Dependency> unencoded;
    if (roomAt && hasRetired(encoded_) && encodedDependencies_ < backlog_.front().dependencies.size())
        unencoded = backlog_.front().dependencies;
    lock.unlock();
    awaitDependencies(unencoded);
    awaitOldest(roomAt, mode);
    return true;
}

void QueueEngine::awaitOldest(std::optional<FenceValue> roomAt, WaitMode mode) {
    std::optional<FenceValue> fence = roomAt;
    std::vector<Dependency> dependencies;
    if (const std::lock_guard lock(inFlightMutex_);
        !inFlight_.empty() && (!roomAt || inFlight_.front().fence.counters <= roomAt->counters)) {
        fence = inFlight_.front().fence;
        dependencies = inFlight_.front().dependencies;
    }
    if (fence && !hardware_->hasReached(*fence))
        hardware_->wait(*fence, mode);
    else if (isRetiring_)
        std::this_thread::yield();

    if (mode == WaitMode::Block)
        awaitDependencies(dependencies);
    else if (std::ranges::any_of(dependencies,
                                 [](const Dependency &it) { return it.producer->hasFailed_.load(); }))
        requestRetirement(fenced_);
    if (fence && hardware_->hasReached(*fence))
        tick_ = {};
}

bool QueueEngine::idle(std::unique_lock<std::mutex> &lock) {
    assert(unfenced_.empty() && stall_ == Stall::None);
    if (abandoned_) {
        hasFailed_ = true;
        return false;
    }
    const Serial before = encoded_;
    if (!closed_ && (sleep(lock, os::Clock::now() + parkDelay) || encoded_ != before || hasNews_))
        return true;
    hardware_->park();
    if (closed_)
        return false;
    isAsleep_ = true;
    while (!sleep(lock, isHeldBack_ ? os::Clock::now() + healthInterval : os::never))
        hardware_->checkHealth();
    isAsleep_ = false;
    return true;
}

bool QueueEngine::sleep(std::unique_lock<std::mutex> &lock, os::Deadline deadline) {
    lock.unlock();
    const bool woken = doorbell_.waitRoughlyUntil([&] { return hasNews_.load(); }, deadline);
    lock.lock();
    return woken;
}

} // namespace nadir::backend
