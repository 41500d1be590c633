#include "common/queue/stream.h"

#include "base/error.h"

namespace nadir::backend {
namespace {

/// Fewer are looked through as quickly as they are looked up.
constexpr size_t leastKnownCommands = 8;

/// Two commands: those behind them stay held back until those before them have finished.
CommandRun drainPoint() {
    const auto reached = std::make_shared<EventState>(false);
    const auto commands = std::make_shared<const std::vector<Command>>(
        std::vector<Command>{{Marker{}, {}, reached, true}, {Marker{}, {reached}, nullptr}});
    return {{commands, commands->data()}, commands->size()};
}

} // namespace

Stream::Ticket Stream::enqueue(std::span<const CommandRun> runs) {
    std::unique_lock lock(mutex_);
    if (lost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and takes no more work");
    if (!started_) {
        queue_->start([weak = weak_from_this()] {
            if (const auto stream = weak.lock()) {
                std::unique_lock losing(stream->mutex_);
                stream->lose(losing);
            }
        });
        started_ = true;
    }
    const size_t heldBefore = held_.size();
    const Ticket endBefore = enqueued_;
    try {
        holdBack(runs);
    } catch (...) {
        held_.resize(heldBefore);
        throw;
    }
    try {
        submitReady();
    } catch (const NoRoom &) {
        if (submitted_ == endBefore && !listening_)
            withdraw();
        else
            lose(lock);
        throw;
    } catch (...) {
        lose(lock);
        throw;
    }
    if (!held_.empty())
        queue_->noteHeldBack(enqueued_);
    return enqueued_;
}

void Stream::withdraw() noexcept {
    for (const CommandRun &run : held_)
        for (const Command &command : run.commands())
            if (command.signal)
                command.signal->promise(nullptr);
    held_.clear();
    watchers_.clear();
    enqueued_ = submitted_;
    waitsPassed_ = 0;
    resetPending_ = true;
}

bool Stream::isKnown(const CommandRun &run) const {
    return run.count >= leastKnownCommands && std::ranges::any_of(known_, [&](const Known &known) {
               return known.first == run.first.get() && known.count == run.count && !known.owner.expired();
           });
}

void Stream::holdBack(std::span<const CommandRun> runs) {
    Ticket end = enqueued_;
    bool resetPending = resetPending_;
    const auto hold = [&](CommandRun run) {
        if (run.count == 0)
            return;
        queue_->prepare(run.commands());
        end += run.count;
        held_.push_back(std::move(run));
    };
    for (const CommandRun &whole : runs) {
        if (isKnown(whole)) {
            end += whole.count;
            held_.push_back({whole.first, whole.count, true});
            continue;
        }
        CommandRun rest = whole;
        bool eventless = true;
        for (const Command &command : whole.commands()) {
            for (const EventRef &event : command.waits)
                if (auto watcher = event->holdWatcher())
                    watchers_.insert(std::move(watcher));
            // Waits are judged ahead of the device. After a reset in this stream that could see the
            // event's old signal, so there the judging has to wait for the device to catch up.
            if (!command.waits.empty() && std::exchange(resetPending, false)) {
                hold(rest.takeFront(static_cast<size_t>(&command - rest.first.get())));
                hold(drainPoint());
            }
            resetPending = resetPending || std::holds_alternative<ResetEvent>(command.operation);
            eventless = eventless && command.waits.empty() && !command.signal && !resetPending;
        }
        hold(std::move(rest));
        if (eventless && whole.count >= leastKnownCommands) {
            known_[nextKnown_] = {whole.first, whole.first.get(), whole.count};
            nextKnown_ = (nextKnown_ + 1) % known_.size();
        }
    }
    enqueued_ = end;
    resetPending_ = resetPending;
}

void Stream::submitReady() {
    while (!held_.empty() && !listening_) {
        CommandRun &run = held_.front();
        size_t ready = run.eventless ? run.count : 0;
        for (; ready < run.count && waitsAreOver(run.commands()[ready]); ++ready)
            if (const Command &command = run.commands()[ready]; command.signal && !command.drains)
                command.signal->promise(this);
        if (ready != 0)
            queue_->submit({run.first, ready});
        submitted_ += ready;
        if (ready == run.count)
            held_.pop_front();
        else
            run.takeFront(ready);
    }
    if (held_.empty() && !watchers_.empty())
        watchers_.clear();
}

bool Stream::waitsAreOver(const Command &command) try {
    for (; waitsPassed_ < command.waits.size(); ++waitsPassed_) {
        EventState &event = *command.waits[waitsPassed_];
        // The queue keeps its own commands in order, with no trip to the host between them.
        listening_ = !event.isPromisedBy(this) && !event.isSignalled() &&
                     event.listen([weak = weak_from_this()](bool signalled) {
                         if (const auto stream = weak.lock())
                             stream->resume(signalled);
                     });
        if (listening_)
            return false;
    }
    waitsPassed_ = 0;
    return true;
} catch (const std::bad_alloc &) {
    throw NoRoom();
}

void Stream::resume(bool signalled) noexcept {
    std::unique_lock lock(mutex_);
    if (lost_)
        return;
    listening_ = false;
    ++waitsPassed_; // The signal counts, even if the event has been reset since.
    if (!signalled) {
        lose(lock);
        return;
    }
    try {
        submitReady();
    } catch (...) {
        lose(lock);
    }
}

void Stream::lose(std::unique_lock<std::mutex> &lock) noexcept {
    if (std::exchange(lost_, true))
        return;
    // Nothing else touches the held commands from here on. Other streams are told outside the lock.
    listening_ = true;
    lock.unlock();
    queue_->markLost();
    for (const CommandRun &run : held_)
        for (const Command &command : run.commands())
            if (command.signal)
                command.signal->markLost();
}

Stream::Ticket Stream::submitted() {
    const std::lock_guard lock(mutex_);
    return submitted_;
}

Stream::Ticket Stream::lastUseOf(std::span<const std::byte> memory) {
    const std::lock_guard lock(mutex_);
    Ticket ticket = submitted_;
    Ticket last = ticket;
    for (const CommandRun &run : held_) {
        for (const Command &command : run.commands()) {
            ++ticket;
            if (command.names(memory))
                last = ticket;
        }
    }
    return last;
}

uint64_t Stream::close() noexcept {
    std::unique_lock lock(mutex_);
    try {
        // Finished work may signal the event that held work waits for.
        for (Ticket finished = 0; finished != submitted_;) {
            finished = submitted_;
            lock.unlock();
            queue_->wait(finished, os::never);
            lock.lock();
        }
    } catch (...) {
        return 0; // Lost: its waiters have been told.
    }
    watchers_.clear();
    if (!lost_ && !held_.empty()) {
        held_.clear();
        queue_->markLost(); // Other threads may be waiting for them.
    }
    return enqueued_ - submitted_;
}

} // namespace nadir::backend
