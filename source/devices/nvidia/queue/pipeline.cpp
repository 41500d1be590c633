#include "devices/nvidia/queue/pipeline.h"

#include "base/log.h"
#include "devices/nvidia/queue/polling.h"

namespace nadir::nvidia {

using namespace std::chrono_literals;
using backend::Command;
using backend::CommandRun;

Pipeline::Pipeline(Gpu &gpu)
    : gpu_(gpu),
      encoder_(gpu),
      graphs_(gpu),
      progressMemory_(gpu.own().allocateOnHost(sizeof(uint64_t))),
      progress_(*new(progressMemory_->data()) uint64_t{0}) {}

void Pipeline::start(std::function<void()> reportLoss) {
    reportLoss_ = std::move(reportLoss);
    os::startThread("nadir-queue", {}, [self = shared_from_this()] { self->serve(); });
}

void Pipeline::prepare(std::span<const Command> commands) {
    for (const Command &command : commands)
        if (const auto *launch = std::get_if<backend::Launch>(&command.operation))
            encoder_.prepare(*launch);
}

void Pipeline::submit(CommandRun run) {
    const Gpu::Use use(gpu_);
    const std::lock_guard lock(mutex_);
    if (isLost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and takes no more work");
    backlog_.push_back(std::move(run));
    try {
        issue();
    } catch (...) {
        markLost();
        throw;
    }
}

void Pipeline::issue() {
    while (!backlog_.empty() && !awaitsHost_ && !isLost_) {
        if (singles_ == 0) {
            const auto [count, graph] = graphs_.find(backlog_.front());
            if (graph != nullptr) {
                const auto admitted = Gpu::admitWork();
                cuda().execute(graph, encoder_.stream());
                noteIssued(count);
                continue;
            }
            singles_ = count;
        }
        --singles_;
        issueOne(*backlog_.front().first);
    }
}

void Pipeline::issueOne(const Command &command) {
    if (Encoder::needsHost(command.operation)) {
        mark();
        awaitsHost_ = true;
        ring();
    } else if (command.signal && command.signal->timed()) {
        auto memory = gpu_.own().allocateOnHost(sizeof(Stamps));
        auto *stamps = new (memory->data()) Stamps;
        gpu_.stamp(&stamps->front(), encoder_.stream());
        encoder_.encode(command.operation);
        gpu_.stamp(&stamps->back(), encoder_.stream());
        noteIssued(1, std::move(memory));
    } else {
        encoder_.encode(command.operation);
        noteIssued(1);
    }
}

void Pipeline::noteIssued(size_t count, std::shared_ptr<backend::Block> stamps) {
    const Command &last =
        inFlight_.emplace_back(Issued{take(count), issued_ + count, std::move(stamps)}).run.commands().back();
    issued_ += count;
    // Commands that nobody waits for are let go of too.
    constexpr uint64_t mostUnmarked = 4096;
    if (!last.signal && !std::holds_alternative<backend::ResetEvent>(last.operation) &&
        issued_ - marked_ < mostUnmarked)
        return;
    mark();
    if (last.signal && last.signal->expect(weak_from_this(), issued_))
        hurry(issued_);
}

CommandRun Pipeline::take(size_t count) {
    CommandRun taken = backlog_.front().takeFront(count);
    if (backlog_.front().count == 0)
        backlog_.pop_front();
    return taken;
}

void Pipeline::mark() {
    if (marked_ == issued_)
        return;
    cuda().writeWord(encoder_.stream(), &progress_, issued_, 0);
    marked_ = issued_.load();
    if (rest_ == Rest::Sleep)
        ring();
}

bool Pipeline::wait(uint64_t count, os::Deadline deadline) {
    const auto isOver = [&] { return finished_.wait(count, os::Deadline::min()); };
    return isOver() || pollUntil(
                           [&](os::Deadline now) {
                               advance(count, now, deadline == os::never ? Looker::Patient : Looker::Hasty);
                               return isOver();
                           },
                           deadline);
}

void Pipeline::approach(uint64_t count, os::Deadline deadline) {
    const bool isOver = pollUntil(
        [&](os::Deadline now) {
            advance(0, now, Looker::Hasty);
            return retired_ >= count || isLost_;
        },
        std::min(deadline, os::Clock::now() + 2ms));
    if (!isOver && os::Clock::now() < deadline)
        hurry(count);
}

void Pipeline::hurry(uint64_t count) noexcept {
    for (uint64_t wanted = wanted_; wanted < count && !wanted_.compare_exchange_weak(wanted, count);) {
    }
    if (retired_ < count)
        ring();
}

void Pipeline::markLost() noexcept {
    isLost_ = true;
    ring();
}

void Pipeline::close() noexcept {
    isClosed_ = true;
    ring();
}

void Pipeline::ring() noexcept {
    ++rings_;
    if (rest_ != Rest::None)
        os::wakeAll(rings_, false);
}

void Pipeline::serve() noexcept {
    // It naps for a while after the last mark, so that the next need not wake it.
    constexpr auto napping = 20ms;
    uint64_t seen = 0;
    for (os::Deadline lastNews = os::Clock::now();;) {
        const uint32_t rings = rings_;
        if (isLost_)
            break;
        const uint64_t before = retired_;
        const bool wasWanted = isWanted();
        pollUntil(
            [&](os::Deadline now) {
                advance(0, now, Looker::OwnThread);
                return !isWanted() || retired_ != before || isLost_;
            },
            os::never);
        if (wasWanted) {
            // Another is likely to follow.
            pollUntil([&](os::Deadline) { return isWanted(); }, os::Clock::now() + 50us);
            continue;
        }
        const os::Deadline now = os::Clock::now();
        if (const uint64_t marked = marked_; std::exchange(seen, marked) != marked)
            lastNews = now;
        const bool isDone = retired_ >= seen;
        if (isDone && isClosed_)
            break;
        rest_ = isDone && now - lastNews > napping ? Rest::Sleep : Rest::Nap;
        if (rest_ == Rest::Nap)
            os::sleepOn(rings_, rings,
                        now + std::clamp<os::Clock::duration>((now - lastNews) / 20, 1ms, 10ms), false);
        else if (marked_ == seen)
            os::sleepOn(rings_, rings, os::never, false);
        rest_ = Rest::None;
    }
    if (isLost_)
        tellOfLoss();
}

void Pipeline::advance(uint64_t count, os::Deadline now, Looker looker) noexcept try {
    if (isLost_)
        return;
    if (marked_ < std::min<uint64_t>(count, issued_)) {
        const Gpu::Use use(gpu_);
        const std::lock_guard lock(mutex_);
        mark();
    }
    if (std::atomic_ref(progress_) > retired_) {
        retire();
    } else if (retired_ < marked_ && now >= nextHealthCheck_.load()) {
        // After a fault, no mark is written.
        nextHealthCheck_ = now + 10ms;
        const Gpu::Use use(gpu_);
        isIdle(encoder_.stream());
    }
    const bool isInItsWay = looker == Looker::OwnThread || (looker == Looker::Patient && retired_ < count);
    if (isInItsWay && awaitsHost_ && retired_ == issued_)
        runOnHost(looker);
} catch (const LaunchFailure &failure) {
    causeOfLoss_ = failure.cause;
    markLost();
} catch (const std::exception &error) {
    if (!isLost_)
        log(LogLevel::Warning, error.what());
    markLost();
}

void Pipeline::retire() {
    const std::unique_lock turn(retiring_, std::try_to_lock);
    for (const uint64_t reached = std::atomic_ref(progress_); turn && retired_ < reached;) {
        std::unique_lock lock(mutex_);
        const Issued done = std::move(inFlight_.front());
        inFlight_.pop_front();
        lock.unlock();
        finish(done.run.commands().back(),
               done.stamps ? *reinterpret_cast<Stamps *>(done.stamps->data()) : Stamps{}, done.count);
    }
}

// Signals run outside the mutex, as they may submit to this very queue.
void Pipeline::finish(const Command &command, Stamps stamps, uint64_t count) {
    if (const auto *reset = std::get_if<backend::ResetEvent>(&command.operation))
        reset->event->reset();
    const auto *span = std::get_if<backend::EndSpan>(&command.operation);
    const auto earlier = span != nullptr ? span->start->times() : std::nullopt;
    if (command.signal)
        command.signal->signal(earlier ? earlier->global.kernelStart : stamps.front(), stamps.back());
    finished_.advanceTo(count);
    retired_ = count;
}

void Pipeline::runOnHost(Looker looker) {
    const std::unique_lock turn(retiring_, std::try_to_lock);
    std::unique_lock lock(mutex_);
    if (!turn || !awaitsHost_ || !inFlight_.empty() || isLost_)
        return;
    const CommandRun run = backlog_.front();
    lock.unlock();
    const Command &command = *run.first;
    if (looker != Looker::OwnThread && std::holds_alternative<backend::HostCall>(command.operation))
        return;
    const Gpu::Use use(gpu_);
    const auto now = [&] {
        return command.signal && command.signal->timed() ? gpu_.readClocks().deviceTicks : 0;
    };
    const uint64_t start = now();
    encoder_.encode(command.operation);
    awaitIdle(encoder_.stream());
    const uint64_t end = now();
    lock.lock();
    take(1);
    const uint64_t count = ++marked_;
    ++issued_;
    awaitsHost_ = false;
    lock.unlock();
    finish(command, {start, end}, count);
    lock.lock();
    issue();
}

void Pipeline::tellOfLoss() noexcept {
    // With this, and once a submission that is under way has ended, nothing changes the commands.
    const std::lock_guard turn(retiring_);
    mutex_.lock();
    mutex_.unlock();
    // After a fault, this takes no time.
    const Gpu::Use use(gpu_);
    pollUntil([&](os::Deadline) { return cuda().queryStream.attempt(encoder_.stream()) != Cuda::notReady; },
              os::never);
    reportLoss_();
    finished_.markLost(causeOfLoss_);
    const auto drop = [&](const CommandRun &run) {
        for (const Command &command : run.commands())
            if (command.signal)
                command.signal->markLost(causeOfLoss_);
    };
    for (const Issued &issued : inFlight_)
        drop(issued.run);
    std::ranges::for_each(backlog_, drop);
}

} // namespace nadir::nvidia
