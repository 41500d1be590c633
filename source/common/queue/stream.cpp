#include "common/queue/stream.h"

namespace nadir::backend {

Serial Stream::enqueue(std::span<CommandRun> runs) {
    std::unique_lock lock(mutex_);
    if (state_ == State::Lost)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and takes no more work");
    if (state_ == State::New)
        start();
    assert(held_.empty() == (state_ == State::Running));

    const size_t heldBefore = held_.size();
    const Serial endBefore = enqueued_;
    try {
        holdBack(runs);
    } catch (...) {
        held_.truncate(heldBefore);
        throw;
    }

    try {
        submitReady();
    } catch (const NoRoom &) {
        if (submitted_ == endBefore && state_ == State::Running)
            withdraw(lock);
        else
            abandon();
        throw;
    } catch (...) {
        abandon();
        throw;
    }
    return enqueued_;
}

void Stream::start() {
    engine_->start([weak = weak_from_this()](const char *cause) {
        if (const auto stream = weak.lock())
            stream->discardHeld(cause);
    });
    state_ = State::Running;
}

void Stream::holdBack(std::span<CommandRun> runs) {
    Serial end = enqueued_.load(std::memory_order_relaxed);
    for (CommandRun &run : runs) {
        assert(run.count != 0);
        engine_->prepare(run);
        size_t offset = run.countEventless(0);
        if (offset != run.count)
            run.order = EventState::takeOrder();
        for (; offset < run.count; offset += 1 + run.countEventless(offset + 1))
            for (const EventRef &event : run.commands()[offset].waits)
                if (auto watcher = event->holdWatcher())
                    watchers_.insert(std::move(watcher));
        noteUses(run, end);
        end += run.count;
        held_.push(std::move(run));
    }
    enqueued_.store(end, std::memory_order_release);
}

void Stream::noteUses(const CommandRun &run, Serial before) {
    const auto noteIndirect = [&](Serial serial) {
        lastIndirectUse_ = serial;
        newestReachable_ = newestResourceId.load(std::memory_order_relaxed);
    };
    if (run.list == nullptr || run.count < run.list->resources().size()) {
        for (const Command &command : run.commands()) {
            ++before;
            for (const Resource &resource : command.resources.named)
                lastUses_[resource.id] = before;
            if (command.resources.indirect)
                noteIndirect(before);
        }
        return;
    }
    // A list knows the last use of each allocation, so a long one need not be looked through.
    const size_t first = run.index();
    for (const auto &[id, uses] : run.list->resources())
        if (uses.lastIndex >= first)
            lastUses_[id] = before + std::min(uses.lastIndex - first + 1, run.count);
    if (run.list->indirectEnd() > first)
        noteIndirect(before + std::min(run.list->indirectEnd() - first, run.count));
}

Stream::LastUses Stream::lastUsesOf(ResourceId id) {
    const std::lock_guard lock(mutex_);
    const Serial *named = lastUses_.find(id);
    // An enqueue that has failed may have left serials that do not exist.
    return {named != nullptr ? std::min(*named, end()) : 0,
            id <= newestReachable_ ? std::min(lastIndirectUse_, end()) : 0};
}

void Stream::forget(ResourceId id) noexcept {
    const std::lock_guard lock(mutex_);
    lastUses_.erase(id);
}

void Stream::withdraw(std::unique_lock<std::mutex> &lock) noexcept {
    const CommandRun first = held_.pop();
    held_.truncate(0);
    watchers_.clear();
    dependencies_.clear();
    resolvedWaits_ = 0;
    enqueued_ = submitted_.load();
    // Only the first run has been looked at.
    for (const Command &command : first.commands())
        if (command.signal)
            command.signal->promise(nullptr, {});
    lock.unlock();
    first.cancelResets();
}

void Stream::submitReady() {
    bool isFlushed = true;
    while (!held_.empty() && state_ == State::Running) {
        CommandRun &run = held_.front();
        const size_t ready = countReady(run);
        if (ready == 0)
            break;
        isFlushed = ready == run.count && held_.size() == 1;
        // Before the commands can run, so that whoever sees their effects sees this too.
        const Serial before = submitted_.load(std::memory_order_relaxed);
        submitted_.store(before + ready, std::memory_order_release);
        try {
            engine_->submit(run, ready, dependencies_, !isFlushed);
        } catch (const NoRoom &) {
            submitted_ = before;
            throw;
        }
        if (run.count == 0)
            held_.pop();
    }
    if (!isFlushed)
        engine_->flush();
    engine_->setHeldBack(!held_.empty());
    if (held_.empty() && !watchers_.empty())
        watchers_.clear();
}

size_t Stream::countReady(const CommandRun &run) try {
    size_t ready = run.countEventless(0);
    for (; ready < run.count; ready += 1 + run.countEventless(ready + 1)) {
        const Command &command = run.commands()[ready];
        // The engine takes dependencies for the first command of a submission only.
        if (!command.waits.empty() && (ready != 0 || !resolveWaits(command, run.order)))
            break;
        if (command.signal)
            command.signal->promise(this, engine_->help());
        if (const auto *reset = std::get_if<ResetEvent>(&command.operation))
            reset->event->expectReset(run.order);
    }
    return ready;
} catch (const std::bad_alloc &) {
    throw NoRoom();
}

bool Stream::resolveWaits(const Command &command, uint64_t order) {
    for (; resolvedWaits_ < command.waits.size(); ++resolvedWaits_) {
        if (!resolveWait(*command.waits[resolvedWaits_], order)) {
            state_ = State::Blocked;
            return false;
        }
    }
    resolvedWaits_ = 0;
    return true;
}

bool Stream::resolveWait(EventState &event, uint64_t order) {
    if (event.hasPendingResets() && event.listenForReset(order, [weak = weak_from_this()](bool) {
            if (const auto stream = weak.lock())
                stream->resume(Wakeup::EventReset);
        }))
        return false;
    if (isOver(event))
        return true;
    const EventState::PendingSignal pending = event.pendingSignal();
    if (const auto producer = pending.engine.lock(); producer && pending.fence) {
        if (producer == engine_)
            return true;
        if (engine_->canWaitFor(*producer)) {
            dependencies_.push_back({producer, pending.serial, *pending.fence});
            return true;
        }
    }
    return !event.listen([weak = weak_from_this()](bool signalled) {
        if (const auto stream = weak.lock())
            stream->resume(signalled ? Wakeup::EventSignalled : Wakeup::EventLost);
    });
}

void Stream::resume(Wakeup wakeup) noexcept {
    const std::lock_guard lock(mutex_);
    if (state_ == State::Lost)
        return;
    assert(state_ == State::Blocked);
    state_ = State::Running;
    if (wakeup == Wakeup::EventLost) {
        abandon();
        return;
    }
    if (wakeup == Wakeup::EventSignalled)
        ++resolvedWaits_; // The signal counts, even if the event has been reset since.
    try {
        submitReady();
    } catch (...) {
        abandon();
    }
}

// The engine runs what it has, and then calls discardHeld(). Until then earlier commands may touch memory
// that a waiter would free as soon as it wakes.
void Stream::abandon() noexcept {
    state_ = State::Lost;
    engine_->abandon();
}

void Stream::discardHeld(const char *cause) noexcept {
    std::unique_lock lock(mutex_);
    state_ = State::Lost;
    watchers_.clear();
    dependencies_.clear();
    if (held_.empty())
        return;
    // Other streams hear of it outside the lock. Only the first run can have announced its resets.
    const CommandRun first = held_.pop();
    lock.unlock();
    first.loseSignals(cause);
    for (lock.lock(); !held_.empty(); lock.lock()) {
        const CommandRun run = held_.pop();
        lock.unlock();
        run.loseSignals(cause);
    }
    lock.unlock();
    first.cancelResets();
}

uint64_t Stream::close() noexcept {
    std::unique_lock lock(mutex_);
    try {
        // Finished work may signal the event that held work waits for.
        for (Serial finished = 0; finished != submitted_;) {
            finished = submitted_;
            lock.unlock();
            engine_->wait(finished, os::never);
            lock.lock();
        }
    } catch (...) {
        return 0; // It is lost, and its waiters have been told.
    }
    if (held_.empty())
        return 0;
    // The application can see the loss of an event before resume() has been called for it.
    const bool wasLost = state_ == State::Lost || held_.front().first->waits[resolvedWaits_]->isLost();
    state_ = State::Lost;
    lock.unlock();
    discardHeld(wasLost ? nullptr
                        : "the list or queue that was to signal the event was destroyed while the command "
                          "was held back");
    // Only now, or the queue's thread would discard some of the commands without that sentence.
    engine_->abandon();
    return wasLost ? 0 : enqueued_ - submitted_;
}

} // namespace nadir::backend
