// The queue engine's waits, and the two ends of a command: retirement and loss.

#include "base/log.h"
#include "common/queue/engine.h"

namespace nadir::backend {

bool QueueEngine::wait(Serial serial, os::Deadline deadline) {
    if (hardware_ != nullptr)
        poll(serial, deadline);
    else if (!hasWaiter_.load(std::memory_order_relaxed))
        hasWaiter_.store(true, std::memory_order_relaxed);
    const bool helps = sharedWork_ != nullptr && deadline == os::never && !hasRetired(serial);
    if (helps)
        sharedWork_->helpDuring({queue_.get(), true, [this, serial] { return hasRetired(serial); }});
    // A caller that has seen one of this queue's events lost must not be told that the queue is still at
    // work.
    return retired_.wait(serial, deadline, helps) || (isReportingLoss_ && retired_.wait(serial, os::never));
}

void QueueEngine::poll(Serial serial, os::Deadline deadline) noexcept {
    assert(hardware_ != nullptr);
    for (os::Deadline start = os::never; !hasRetired(serial) && !hasFailed_;) {
        pollOnce(serial, deadline == os::never);
        if (hasRetired(serial))
            return;
        const os::Deadline now = os::Clock::now();
        if (now >= deadline)
            return;
        start = std::min(start, now);
        if (now - start >= tuning_.pollTime) {
            requestRetirement(serial);
            return;
        }
        if (now - start >= tuning_.spinTime)
            std::this_thread::yield(); // The thread that is to submit the work may need this very CPU.
    }
}

void QueueEngine::pollOnce(Serial serial, bool mayBlock) noexcept {
    try {
        if (fenced_ < serial && serial <= encoded_)
            if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
                fenceEncoded();
        retire();
        if (mayBlock && stall_ == Stall::ForAnyThread && !hasRetired(serial) && hasRetired(encoded_)) {
            std::unique_lock lock(mutex_);
            if (stall_ == Stall::ForAnyThread && !hasRetired(serial) && canRunOnHost()) {
                runFrontOnHost(lock);
                wake();
            }
        }
    } catch (...) {
        recordFailure();
    }
}

void QueueEngine::requestRetirement(Serial serial) noexcept {
    if (hardware_ == nullptr)
        return;
    for (Serial wanted = wanted_; wanted < serial && !wanted_.compare_exchange_weak(wanted, serial);) {
    }
    if (!hasRetired(serial))
        wake();
}

void QueueEngine::retire() noexcept {
    if (hasRetired(fenced_) || isRetiring_.exchange(true, std::memory_order_acquire))
        return;
    for (std::unique_lock lock(inFlightMutex_);
         !inFlight_.empty() && hardware_->hasReached(inFlight_.front().fence); lock.lock()) {
        if (!inFlight_.front().dependencies.empty()) {
            std::vector<Dependency> dependencies = std::move(inFlight_.front().dependencies);
            lock.unlock();
            const bool areOver = mayRetire(dependencies);
            lock.lock();
            inFlight_.front().dependencies = std::move(dependencies);
            if (!areOver)
                break;
        }
        Batch batch = inFlight_.pop();
        lock.unlock();
        const Timestamps times = batch.completion ? batch.completion->finish() : Timestamps{};
        batch.completion.reset();
        retire(batch.run, times);
        batch.run = {};
        batch.dependencies.clear(); // It may destroy a queue, which is not for under the lock.
    }
    isRetiring_.store(false, std::memory_order_release);
}

bool QueueEngine::mayRetire(const std::vector<Dependency> &dependencies) noexcept {
    return std::ranges::all_of(dependencies, [](const Dependency &dependency) {
        if (!dependency.producer->hasRetired(dependency.serial))
            dependency.producer->retire();
        return dependency.producer->hasRetired(dependency.serial);
    });
}

void QueueEngine::retire(CommandRun &run, Timestamps times) noexcept {
    const Serial serial = retired_.reached() + run.count;
    const Command &last = run.commands().back();
    if (const auto *reset = std::get_if<ResetEvent>(&last.operation))
        reset->event->finishReset(run.order, true);
    if (const auto *span = std::get_if<EndSpan>(&last.operation))
        if (const auto earlier = span->start->times())
            times.start = earlier->global.kernelStart;

    EventState *signal = last.signal.get();
    EventRef keptSignal;
    if (run.list != nullptr) {
        // The application may update the list as soon as it wakes, and a list that is shared has to be
        // copied.
        keptSignal = last.signal;
        run.first.reset();
    }
    if (signal != nullptr)
        signal->signalFrom(*this, serial, times);
    // Last, so that whoever sees it also sees all the work that this command has released.
    retired_.advanceTo(serial);
}

bool QueueEngine::canRunOnHost() const {
    return (stall_ == Stall::ForAnyThread || stall_ == Stall::ForQueueThread) && !isRunningOnHost_ &&
           !hasFailed_ && hasRetired(encoded_);
}

void QueueEngine::runFrontOnHost(std::unique_lock<std::mutex> &lock) {
    // Another thread may have recorded a failure since the caller's check, as that takes no lock.
    assert(stall_ == Stall::ForAnyThread || stall_ == Stall::ForQueueThread);
    assert(!isRunningOnHost_ && hasRetired(encoded_) && unfenced_.empty() && hostBatches_.empty());
    Batch &next = backlog_.front();
    hostBatches_.push({next.run.takeFront(1), std::exchange(next.dependencies, {})});
    if (next.run.count == 0)
        backlog_.pop();
    encodedDependencies_ = 0;
    unbundled_ -= unbundled_ != 0 ? 1 : 0;
    isRunningOnHost_ = true;
    lock.unlock();
    try {
        runHostBatches();
    } catch (...) {
        recordFailure();
    }
    lock.lock();
    isRunningOnHost_ = false;
    if (hasFailed_) {
        wake();
        return;
    }
    fenced_ = ++encoded_;
    stall_ = Stall::None;
    if (!backlog_.empty())
        encodeBacklog(tuning_.mostInlineCommands);
}

void QueueEngine::runHostBatches() {
    for (; !hostBatches_.empty(); hostBatches_.pop()) {
        Batch &batch = hostBatches_.front();
        awaitDependencies(batch.dependencies);
        while (batch.run.count != 0) {
            // Commands without events retire together, as they do on a GPU.
            const size_t count = std::max<size_t>(batch.run.countEventless(0), 1);
            Timestamps times;
            for (const Command &command : batch.run.commands().first(count))
                times = queue_->runOnHost(command.operation, command.signal && command.signal->timed());
            CommandRun run = batch.run.takeFront(count);
            retire(run, times);
            // An image is too large to be kept for longer than it is used.
            const auto *launch = run.list == nullptr ? std::get_if<Launch>(&run.first->operation) : nullptr;
            if (launch != nullptr && !launch->images && spent_.size() < spent_.capacity())
                spent_.push_back(std::move(run.first));
        }
    }
}

void QueueEngine::awaitDependencies(const std::vector<Dependency> &dependencies) {
    for (const auto &[producer, serial, fence] : dependencies) {
        try {
            if (!producer->hasRetired(serial))
                producer->wait(serial, os::never);
        } catch (const Error &) {
            if (!producer->hasRetired(serial))
                throw;
        }
    }
}

void QueueEngine::recordFailure() noexcept {
    try {
        throw;
    } catch (const KernelFailure &failure) {
        causeOfFailure_ = failure.cause;
    } catch (const std::exception &failure) {
        // A back end reports the loss of its device itself, once for all queues.
        const auto *error = dynamic_cast<const Error *>(&failure);
        if (!hasFailed_ && (error == nullptr || error->code() != ZE_RESULT_ERROR_DEVICE_LOST))
            log(LogLevel::Error, failure.what());
    } catch (...) {
        causeOfFailure_ = "a host function has thrown an exception";
    }
    hasFailed_ = true;
    wake();
}

void QueueEngine::finishLoss() noexcept {
    assert(hasFailed_);
    std::unique_lock lock(mutex_);
    while (isRunningOnHost_) {
        hasNews_ = false;
        sleep(lock, os::never);
    }
    lock.unlock();
    // From here on no other thread adds or encodes commands.
    if (hardware_ != nullptr) {
        hardware_->drain();
        retireLast();
        hardware_->park();
    }

    const char *cause = causeOfFailure_;
    isReportingLoss_ = true;
    onLoss_(cause);
    const std::array stages{&hostBatches_, &inFlight_, &unfenced_, &backlog_};
    for (Fifo<Batch> *stage : stages)
        for (const Batch &batch : *stage)
            batch.run.loseSignals(cause);
    for (Fifo<Batch> *stage : stages)
        for (const Batch &batch : *stage)
            batch.run.cancelResets();
    // Last, so that whoever sees it finds the events lost too, and can reset them for good.
    retired_.markLost(cause);
    lock.lock();
    for (Fifo<Batch> *stage : stages)
        stage->truncate(0);
}

void QueueEngine::retireLast() noexcept {
    // retire() gives up when another thread is retiring this queue or a producer, and what it leaves is not
    // lost.
    for (;;) {
        retire();
        while (isRetiring_.exchange(true, std::memory_order_acquire))
            std::this_thread::yield();
        if (inFlight_.empty() || !hardware_->hasReached(inFlight_.front().fence))
            return;
        try {
            awaitDependencies(inFlight_.front().dependencies);
        } catch (...) {
            return;
        }
        isRetiring_.store(false, std::memory_order_release);
    }
}

} // namespace nadir::backend
