#include "devices/intel/queue/pipeline.h"

#include "base/error.h"
#include "base/log.h"
#include "devices/intel/queue/host_commands.h"
#include "devices/intel/queue/probe.h"

namespace nadir::intel {
namespace {

using backend::Command, backend::CommandRun;
using namespace std::chrono_literals;

/// How long an engine stays at its doorbell. Meanwhile the GPU cannot save power.
constexpr auto parkDelay = 5ms;
/// How often a GPU is looked at while commands are held back, and nothing else would tell of its loss.
constexpr auto probeInterval = 250ms;
/// Enough to keep an engine busy until the queue's thread is awake to write the rest of a list.
constexpr size_t mostInlineCommands = 128;
/// A launch that may print has a buffer of some MiB.
constexpr size_t mostStepsWithResources = 8;

bool isTimed(const Command &command) {
    return command.signal && command.signal->timed();
}

uint64_t *ticksIn(const backend::Block &times) {
    return reinterpret_cast<uint64_t *>(times.data());
}

/// Null unless it has groups to run.
const backend::Launch *launchOf(const Command &command) {
    const auto *launch = std::get_if<backend::Launch>(&command.operation);
    return launch != nullptr && std::ranges::count(launch->groupCount, 0U) == 0 ? launch : nullptr;
}

} // namespace

void Pipeline::submit(CommandRun run) {
    const std::lock_guard lock(mutex_);
    feeder_.gpu().requireAlive();
    if (lost_)
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the queue has failed, and takes no more work");
    submitted_ += run.count;
    backlog_.push_back(std::move(run));
    try {
        // Without a doorbell, a list in two parts would cost two system calls.
        if (backlog_.size() == 1)
            feed(feeder_.first().polls() ? mostInlineCommands : SIZE_MAX);
    } catch (...) {
        wake();
        throw;
    }
    if (isUrgent() || asleep_)
        wake();
}

void Pipeline::feed(size_t mostCommands) try {
    Feeder::Session session(feeder_);
    const size_t stepsBefore = steps_.size();
    roomAt_.reset();
    for (bool going = true; going && !backlog_.empty();) {
        CommandRun &run = backlog_.front();
        size_t written = replay(session, run);
        const bool replayed = written != 0;
        bool hasEnding = false;
        while (going && !replayed && !hasEnding && written < run.count) {
            const Command &command = run.commands()[written];
            going = mostCommands-- != 0 && write(session, command);
            written += going ? 1 : 0;
            hasEnding = going && (command.signal || needs_.resources ||
                                  std::holds_alternative<backend::ResetEvent>(command.operation));
        }
        if (written != 0)
            addStep(run.takeFront(written), session.mark(), hasEnding);
        if (run.count == 0)
            backlog_.pop_front();
    }
    if (session.roomAt() != Feeder::Point{})
        roomAt_ = session.roomAt();
    const Feeder::Point &end = session.send();
    if (steps_.size() != stepsBefore)
        steps_.back().endsBatch = steps_.back().point == end;
} catch (...) {
    // Some of the backlog may have been written, and must not be again.
    lost_ = true;
    throw;
}

size_t Pipeline::replay(Feeder::Session &session, const CommandRun &run) {
    if (!feeder_.first().computes() || !replays_.suits(run) || !session.makeRoom())
        return 0;
    const Feeder::Replay *found = replays_.find(session, run);
    if (found == nullptr)
        return 0;
    session.play(*found);
    return found->commands;
}

bool Pipeline::write(Feeder::Session &session, const Command &command) {
    Gpu &gpu = feeder_.gpu();
    forHost_ = needsHost(gpu, feeder_.first(), command.operation);
    if (forHost_)
        return false;
    if (isTimed(command) && !needs_.times) {
        if (!session.makeRoom())
            return false;
        needs_.times = gpu.ownMemory().allocate(OwnMemory::Use::Exchange, 2 * sizeof(uint64_t));
        session.stamp(ticksIn(*needs_.times));
    }
    if (const backend::Launch *launch = launchOf(command)) {
        if (stepsWithResources_ == mostStepsWithResources || !session.makeRoom())
            return false;
        needs_.resources = resourcesFor(*launch, gpu.ownMemory());
        session.launch(*launch, needs_.resources.get());
    } else if (const auto transfer = Transfer::of(command.operation)) {
        if (!session.transfer(*transfer, piece_))
            return false;
        piece_ = 0;
    } else if (const auto *stamp = std::get_if<backend::WriteTimestamp>(&command.operation)) {
        if (!session.makeRoom())
            return false;
        session.stamp(stamp->to);
    } else if (const Probe *probe = Probe::in(command.operation)) {
        if (!session.makeRoom())
            return false;
        probe->write(feeder_.first());
    }
    if (needs_.times)
        session.stamp(ticksIn(*needs_.times) + 1);
    return true;
}

void Pipeline::addStep(CommandRun run, const Feeder::Point &point, bool hasEnding) {
    stepped_ += run.count;
    if (hasEnding) {
        // Whoever comes to wait for an event retires its step, and needs no other thread for that.
        const Command &last = run.commands().back();
        const bool awaited = last.signal && last.signal->expect(weak_from_this(), stepped_);
        if (awaited || needs_.resources || std::holds_alternative<backend::ResetEvent>(last.operation))
            urge(stepped_);
    }
    steps_.push_back(
        {std::move(run), point, hasEnding ? std::exchange(needs_, {}) : Needs{}, false, hasEnding});
    stepsWithResources_ += steps_.back().needs.resources ? 1 : 0;
}

void Pipeline::runFrontOnHost(std::unique_lock<std::mutex> &lock) {
    // It stays in the backlog meanwhile, so that nothing passes it.
    const Command &command = *backlog_.front().first;
    Gpu &gpu = feeder_.gpu();
    Channel &channel = feeder_.first();
    forHost_ = false;
    lock.unlock();
    if (const auto *launch = std::get_if<backend::Launch>(&command.operation)) {
        auto direct = CommandRun::of({resolveCounts(gpu, channel, *launch), {}, command.signal});
        lock.lock();
        backlog_.front().takeFront(1);
        if (backlog_.front().count == 0)
            backlog_.pop_front();
        backlog_.push_front(std::move(direct));
        return;
    }
    std::shared_ptr<backend::Block> times;
    if (isTimed(command)) {
        times = gpu.ownMemory().allocate(OwnMemory::Use::Exchange, 2 * sizeof(uint64_t));
        ticksIn(*times)[0] = channel.readClock();
    }
    runOnHost(gpu, channel, command.operation);
    if (times)
        ticksIn(*times)[1] = channel.readClock();
    lock.lock();
    needs_.times = std::move(times);
    addStep(backlog_.front().takeFront(1), {}, true);
    if (backlog_.front().count == 0)
        backlog_.pop_front();
}

void Pipeline::finish(const Step &step) const {
    const Command &command = step.run.commands().back();
    if (step.needs.resources)
        step.needs.resources->finish();
    if (const auto *reset = std::get_if<backend::ResetEvent>(&command.operation))
        reset->event->reset();
    if (!command.signal)
        return;
    if (!step.needs.times) {
        command.signal->signal();
        return;
    }
    const uint64_t valid = UINT64_MAX >> (64 - feeder_.gpu().hardware().kernelTimestampBits());
    const uint64_t *ticks = ticksIn(*step.needs.times);
    const auto *span = std::get_if<backend::EndSpan>(&command.operation);
    const auto earlier = span != nullptr ? span->start->times() : std::nullopt;
    command.signal->signal(earlier ? earlier->global.kernelStart : ticks[0] & valid, ticks[1] & valid);
}

void Pipeline::retire() {
    for (;;) {
        std::unique_lock lock(mutex_);
        if (steps_.empty() || !feeder_.hasReached(steps_.front().point))
            return;
        const Step step = std::move(steps_.front());
        steps_.pop_front();
        stepsWithResources_ -= step.needs.resources ? 1 : 0;
        // A signal may submit to this very queue.
        lock.unlock();
        if (step.hasEnding)
            finish(step);
        finished_.advanceTo(retired_ += step.run.count);
    }
}

void Pipeline::approach(uint64_t count, os::Deadline deadline) {
    for (os::Deadline stop = os::never; retired_ < count; std::this_thread::yield()) {
        if (const std::unique_lock lock(retiring_, std::try_to_lock); lock)
            retire();
        if (retired_ >= count)
            return;
        const os::Deadline now = os::Clock::now();
        if (now >= deadline)
            return;
        stop = std::min(stop, now + 50us);
        if (now >= stop) {
            hurry(count);
            return;
        }
    }
}

bool Pipeline::wait(uint64_t count, os::Deadline deadline) {
    approach(count, deadline);
    return finished_.wait(count, deadline);
}

void Pipeline::urge(uint64_t count) noexcept {
    for (uint64_t least = urgentUntil_; least < count && !urgentUntil_.compare_exchange_weak(least, count);) {
    }
}

void Pipeline::hurry(uint64_t count) noexcept {
    urge(count);
    if (retired_ < count)
        wake();
}

void Pipeline::wake() noexcept {
    news_ = true;
    doorbell_.notifyAll();
}

void Pipeline::noteHeldBack(uint64_t count) noexcept {
    expected_ = count;
    if (asleep_)
        wake();
}

void Pipeline::close() noexcept {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    wake();
}

void Pipeline::markLost() noexcept {
    // To its waiters a lost queue runs nothing more, so they learn of it when that is true.
    const std::lock_guard lock(mutex_);
    doomed_ = true;
    wake();
}

bool Pipeline::nap(std::unique_lock<std::mutex> &lock, os::Deadline deadline) {
    lock.unlock();
    const bool woken = doorbell_.waitUntil([&] { return news_.load(); }, deadline);
    lock.lock();
    return woken;
}

bool Pipeline::rest(std::unique_lock<std::mutex> &lock) {
    const uint64_t before = submitted_;
    if (!closed_ && (nap(lock, os::Clock::now() + parkDelay) || submitted_ != before))
        return true;
    feeder_.park();
    replays_.sweep();
    if (closed_)
        return false;
    asleep_ = true;
    while (!nap(lock, expected_ <= submitted_ ? os::never : os::Clock::now() + probeInterval))
        feeder_.gpu().probe();
    asleep_ = false;
    return true;
}

bool Pipeline::serveOnce() {
    // While it is held, no other thread has a step that is no longer listed and not yet finished.
    std::unique_lock retiring(retiring_);
    retire();
    std::unique_lock lock(mutex_);
    retiring.unlock();
    news_ = false;
    feeder_.gpu().requireAlive();
    if (lost_ || (doomed_ && steps_.empty() && backlog_.empty()))
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "a command could not run, or waited for one that could not");
    if (!backlog_.empty() && !forHost_)
        feed(SIZE_MAX);
    if (!steps_.empty()) {
        // With nobody waiting, watching each step would only take a core from the application.
        if (const uint64_t before = retired_;
            !isUrgent() && (nap(lock, os::Clock::now() + parkDelay) || retired_ != before || steps_.empty()))
            return true;
        const Feeder::Point point = steps_.front().point;
        const bool endsBatch = steps_.front().endsBatch;
        lock.unlock();
        feeder_.await(point, endsBatch);
    } else if (forHost_) {
        runFrontOnHost(lock);
    } else if (const auto roomAt = roomAt_) {
        lock.unlock();
        feeder_.await(*roomAt, false);
    } else {
        return rest(lock);
    }
    return true;
}

void Pipeline::serve(const std::function<void()> &reportLoss) noexcept {
    try {
        while (serveOnce()) {
        }
    } catch (const std::exception &failure) {
        if (!feeder_.gpu().isLost())
            log(LogLevel::Error, failure.what());
        abandon();
        reportLoss();
    }
}

void Pipeline::abandon() noexcept {
    {
        const std::lock_guard lock(mutex_);
        lost_ = true;
    }
    try {
        feeder_.drain();
    } catch (const std::exception &failure) {
        feeder_.gpu().lose(failure.what());
    }
    // What has finished is not lost.
    const std::lock_guard retiring(retiring_);
    retire();
    std::unique_lock lock(mutex_);
    const std::deque<Step> steps = std::exchange(steps_, {});
    const std::deque<CommandRun> backlog = std::exchange(backlog_, {});
    lock.unlock();
    finished_.markLost();
    const auto tell = [](const CommandRun &run) {
        for (const Command &command : run.commands())
            if (command.signal)
                command.signal->markLost();
    };
    for (const Step &step : steps)
        tell(step.run);
    std::ranges::for_each(backlog, tell);
    feeder_.park();
}

} // namespace nadir::intel
