// The queue engine, from submission until commands are in flight.

#include "common/queue/engine.h"

#include <typeinfo>

namespace nadir::backend {
namespace {

bool isResetOrSignal(const Command &command) {
    return command.signal || std::holds_alternative<ResetEvent>(command.operation);
}

} // namespace

QueueEngine::QueueEngine(std::unique_ptr<Queue> queue)
    : queue_(std::move(queue)),
      hardware_(queue_->hardware()),
      sharedWork_(queue_->sharedWork()),
      tuning_(hardware_ != nullptr ? hardware_->tuning() : HardwareQueue::Tuning{}) {}

void QueueEngine::prepare(CommandRun &run) {
    if (run.list == nullptr) {
        queue_->prepare(run.commands());
        return;
    }
    CompiledList::QueueState &state = run.list->stateFor(shared_from_this());
    const std::span commands = run.list->commands();
    for (; !state.unprepared.empty(); state.unprepared.pop_back())
        queue_->prepare(commands.subspan(state.unprepared.back(), 1));
    if (state.prepared < commands.size())
        queue_->prepare(commands.subspan(state.prepared));
    state.prepared = commands.size();
    run.bundles = &state.bundles;
}

bool QueueEngine::canWaitFor(const QueueEngine &producer) const {
    const Queue &own = *queue_;
    const Queue &other = *producer.queue_;
    return hardware_ != nullptr && typeid(own) == typeid(other) && hardware_->canWaitFor(*producer.hardware_);
}

void QueueEngine::submit(CommandRun &run, size_t count, std::vector<Dependency> &dependencies, bool more) {
    assert(count != 0 && count <= run.count);
    std::shared_ptr<const Command> returned;
    std::unique_lock lock(mutex_);
    assert(!closed_ && !abandoned_);
    if (hasFailed_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and takes no more work");
    try {
        backlog_.reserveMore(1);
    } catch (const std::bad_alloc &) {
        throw NoRoom();
    }
    backlog_.push({run.takeFront(count), std::exchange(dependencies, {})});
    if (!returned_.empty()) {
        returned = std::move(returned_.back());
        returned_.pop_back();
    }
    if (more)
        return;
    if (hardware_ != nullptr) {
        flushLocked();
    } else {
        lock.unlock();
        wake();
    }
}

void QueueEngine::flush() {
    const std::lock_guard lock(mutex_);
    flushLocked();
}

void QueueEngine::flushLocked() {
    if (hardware_ != nullptr && stall_ == Stall::None && !hasFailed_)
        encodeBacklog(tuning_.mostInlineCommands);
    if (isUrgent() || isAsleep_)
        wake();
}

void QueueEngine::encodeBacklog(size_t mostCommands) try {
    assert(!isRunningOnHost_ && !hasFailed_);
    hardware_->withEncoder([this, &mostCommands](Encoder &encoder) {
        if (stall_ != Stall::None)
            stall_ = Stall::None;
        while (!backlog_.empty() && mostCommands != 0 && encodeBatch(encoder, mostCommands)) {
        }
        if (stall_ == Stall::RingFull)
            roomAt_ = encoder.roomAt();
        else if (stall_ != Stall::None && fencedBatches_ != unfenced_.size())
            setFence(encoder.encodeFence());
        if (const std::optional<FenceValue> end = encoder.flush(); end && !unfenced_.empty()) {
            if (fencedBatches_ != unfenced_.size())
                setFence(*end);
            else if (unfenced_.back().fence.counters == end->counters)
                unfenced_.back().fence = *end;
        }
    });
    publishFenced();
} catch (...) {
    // Some commands may have been written in part, so none can be tried again.
    recordFailure();
    throw;
}

bool QueueEngine::encodeBatch(Encoder &encoder, size_t &mostCommands) {
    Batch &next = backlog_.front();
    if (!encodeDependencies(encoder, next))
        return false;
    unfenced_.reserveMore(1);
    std::unique_ptr<Completion> completion;
    const size_t count = encodeCommands(encoder, next.run, mostCommands, completion);
    if (count == 0)
        return false;

    const Serial before = encoded_.load(std::memory_order_relaxed);
    const Serial wanted = wanted_.load(std::memory_order_relaxed);
    const bool needsFence = completion || isResetOrSignal(next.run.commands()[count - 1]) ||
                            (next.run.endsWithFence && count == next.run.count) ||
                            (before < wanted && wanted <= before + count);
    unfenced_.push({next.run.takeFront(count), std::exchange(next.dependencies, {}), std::move(completion)});
    encodedDependencies_ = 0;
    encoded_.store(before + count, std::memory_order_release);
    if (next.run.count == 0)
        backlog_.pop();
    if (needsFence)
        setFence(encoder.encodeFence());
    return stall_ == Stall::None;
}

bool QueueEngine::encodeDependencies(Encoder &encoder, const Batch &batch) {
    for (; encodedDependencies_ < batch.dependencies.size(); ++encodedDependencies_) {
        const Dependency &dependency = batch.dependencies[encodedDependencies_];
        // The thread that runs a host command waits for its dependencies itself.
        if (encoder.executorOf(batch.run.first->operation) != Executor::Device)
            return true;
        if (!encoder.encodeWait(*dependency.producer->hardware_, dependency.fence)) {
            stall_ = Stall::RingFull;
            return false;
        }
    }
    return true;
}

size_t QueueEngine::encodeCommands(Encoder &encoder, const CommandRun &run, size_t &mostCommands,
                                   std::unique_ptr<Completion> &completion) {
    size_t count = 0;
    while (count < run.count && mostCommands != 0) {
        if (unbundled_ == 0 && run.bundles != nullptr) {
            const size_t eventless = run.countEventless(count);
            const auto [length, bundle] = eventless >= tuning_.leastBundledCommands
                                              ? run.bundles->find(encoder, tuning_, run.index() + count,
                                                                  run.commands().subspan(count, eventless))
                                              : BundleCache::Choice{eventless};
            if (bundle == nullptr) {
                unbundled_ = length;
            } else if (encoder.encodeBundle(*bundle)) {
                count += length;
                --mostCommands;
                continue;
            } else {
                stall_ = Stall::RingFull;
                break;
            }
        }

        const Command &command = run.commands()[count];
        if (const Executor executor = encoder.executorOf(command.operation); executor != Executor::Device) {
            stall_ = executor == Executor::AnyThread ? Stall::ForAnyThread : Stall::ForQueueThread;
            break;
        }
        if (!encoder.encode(command.operation, command.signal && command.signal->timed(), completion)) {
            stall_ = Stall::RingFull;
            break;
        }
        ++count;
        --mostCommands;
        unbundled_ -= unbundled_ != 0 ? 1 : 0;
        if (isResetOrSignal(command))
            encoder.noteEvents(command, completion.get());
        if (completion || isResetOrSignal(command))
            break;
    }
    return count;
}

void QueueEngine::setFence(const FenceValue &fence) {
    for (; fencedBatches_ < unfenced_.size(); ++fencedBatches_)
        unfenced_.begin()[static_cast<ptrdiff_t>(fencedBatches_)].fence = fence;
}

void QueueEngine::publishFenced() {
    if (fencedBatches_ == 0)
        return;
    // Events learn of their signals only now, as another queue may wait only for a fence that is flushed.
    Serial serial = fenced_.load(std::memory_order_relaxed);
    Serial urgent = 0;
    for (const Batch &batch : std::span(unfenced_.begin(), fencedBatches_)) {
        serial += batch.run.count;
        const Command &last = batch.run.commands().back();
        const bool isAwaited = last.signal && last.signal->expect({weak_from_this(), serial, batch.fence});
        // Nobody polls for a reset, or for a kernel's text.
        if (isAwaited || std::holds_alternative<ResetEvent>(last.operation) ||
            (batch.completion && !last.signal))
            urgent = serial;
    }
    {
        const std::lock_guard lock(inFlightMutex_);
        inFlight_.reserveMore(fencedBatches_);
        for (; fencedBatches_ != 0; --fencedBatches_)
            inFlight_.push(unfenced_.pop());
    }
    fenced_.store(serial, std::memory_order_release);
    if (urgent != 0)
        requestRetirement(urgent);
}

void QueueEngine::fenceEncoded() try {
    if (unfenced_.empty() || hasFailed_)
        return;
    hardware_->withEncoder([this](Encoder &encoder) {
        const FenceValue fence = encoder.encodeFence();
        setFence(encoder.flush().value_or(fence));
    });
    publishFenced();
} catch (...) {
    recordFailure();
    throw;
}

} // namespace nadir::backend
