#include "drivers/queue.h"

#include <algorithm>

namespace nadir::emulator {

Queue::Queue(Machine &machine, Card &card, const std::shared_ptr<Usage> &client, std::optional<Engine> engine,
             Policy policy)
    : machine_(machine),
      card_(card),
      binding_(card.binding()),
      client_(client),
      engine_(engine),
      policy_(std::move(policy)) {
    binding_->queues.push_back(this);
}

Queue::~Queue() {
    std::erase(binding_->queues, this);
}

void Queue::submit(Job job) {
    jobs_.push_back(std::move(job));
    armWatchdogs();
    // A program that waits for its binding at once should not have to block.
    if (!engine_ && jobs_.size() == 1 && advance() == Progress::advanced)
        return;
    if (!std::exchange(scheduled_, true))
        machine_.workers.push_back(shared_from_this());
}

void Queue::ban() {
    banned_ = true;
    setRunning(false);
    streamer_.reset();
    jobs_.clear();
    ++binding_->interrupts;
}

void Queue::setRunning(bool running) {
    if (runningSinceNs_.has_value() == running)
        return;
    runningSinceNs_ = running ? std::optional(machine_.clock.now()) : std::nullopt;
    if (engine_ && !binding_->ended)
        card_.setLoad({.engine = *engine_, .client = client_, .busy = running ? 1.0 : 0.0, .source = this});
}

void Queue::abandon(std::string_view reason, bool blamed) {
    if (!reason.empty() && engine_) {
        constexpr size_t mostKept = 1 << 16;
        const std::string line =
            fmt::format("a batch on {} tile {} {} {}\n", card_.primaryName(), card_.gts()[engine_->gt].tile,
                        Card::engineName(*engine_), reason);
        fmt::print(stderr, "nadir-emulate: {}", line);
        card_.faults += card_.faults.size() < mostKept ? line : "";
    }
    setRunning(false);
    streamer_.reset();
    jobs_.pop_front();
    if (blamed && (!policy_.blame || policy_.blame()))
        ban();
}

void Queue::resetEngines(const Card &card) {
    if (&card == &card_ && runningSinceNs_)
        abandon("was lost in a reset", true);
}

bool Queue::isPreempted() const {
    return std::ranges::any_of(binding_->queues, [&](const Queue *other) {
        return other->policy_.priority > policy_.priority && other->engine_ == engine_ && !other->banned() &&
               !other->jobs_.empty() && other->jobs_.front().memory && other->jobs_.front().after.signalled();
    });
}

void Queue::armWatchdogs() {
    for (auto job = jobs_.begin(); policy_.hasWatchdog && job != jobs_.end() && job->after.signalled(); ++job)
        if (!job->timedFrom)
            job->timedFrom = {machine_.clock.now(), machine_.scriptedNs};
}

bool Queue::isLate(const Job &job) const {
    return policy_.timeoutNs && job.timedFrom &&
           std::max(machine_.clock.now() - std::max(job.timedFrom->ns, machine_.interpretedNs),
                    machine_.scriptedNs - job.timedFrom->scriptedNs) > policy_.timeoutNs;
}

bool Queue::isAskedToYield() const {
    return std::ranges::any_of(binding_->loads, [&](const Load &load) {
        return load.source == nullptr && load.engine.type == render &&
               load.engine.gt == streamer_->context().engine.gt;
    });
}

std::int64_t Queue::preemptionTimeoutNs() const {
    const Engine &engine = streamer_->context().engine;
    const std::string file =
        card_.onXe() ? fmt::format("device/tile{}/gt{}/engines/{}/preempt_timeout_us",
                                   card_.gts()[engine.gt].tile, engine.gt, engineClassNames[engine.type])
                     : fmt::format("engine/{}{}/preempt_timeout_ms", engineClassNames[engine.type],
                                   card_.i915Instance(engine));
    return static_cast<std::int64_t>(card_.number(file).value_or(0)) * (card_.onXe() ? 1000 : 1'000'000);
}

void Queue::noteYield() {
    const EngineContext &context = streamer_->context();
    const std::uint64_t groups = context.pipeline.activity->groups;
    const bool holdsEngine = std::ranges::any_of(context.walkers, [](const RunningWalker &walker) {
        return walker.threads && !walker.preemptsThreads;
    });
    if (std::exchange(yieldedAtGroup_, groups) != groups || !holdsEngine || !isAskedToYield())
        yieldedNs_ = machine_.scriptedNs;
}

bool Queue::hasFailedToYield() const {
    const std::int64_t timeoutNs = machine_.scriptedNs != yieldedNs_ ? preemptionTimeoutNs() : 0;
    return timeoutNs != 0 && machine_.scriptedNs - yieldedNs_ > timeoutNs;
}

/// Idle once the batch has ended.
Progress Queue::runBatch(Job &job, const Engine &engine) {
    if (!binding_->hang && isLate(job)) {
        abandon(fmt::format("has not ended in {} ms", policy_.timeoutNs / 1'000'000), !policy_.hasWatchdog);
        return Progress::advanced;
    }
    if (isPreempted())
        return Progress::waiting;
    if (!streamer_)
        streamer_ = std::make_unique<CommandStreamer>(machine_, card_, engine);
    const std::int64_t now = machine_.clock.now();
    if (!runningSinceNs_) {
        streamer_->start(job.memory, job.batch);
        machine_.systemBatches += job.memory->inVram(job.batch) ? 0 : 1;
        job.timedFrom = job.timedFrom.value_or(Job::Start{now, machine_.scriptedNs});
    }
    setRunning(true);
    if (binding_->hang) {
        binding_->hang->sinceNs = binding_->hang->sinceNs.value_or(now);
        return Progress::waiting;
    }
    noteYield();
    if (hasFailedToYield()) {
        abandon(fmt::format("was not preempted in {} ms", preemptionTimeoutNs() / 1'000'000), true);
        return Progress::advanced;
    }
    const std::uint64_t &walkers = streamer_->context().executed.walkers;
    const std::uint64_t before = walkers;
    const Progress progress = streamer_->advance();
    machine_.passTime(static_cast<std::int64_t>(walkers - before) * machine_.launchNs);
    noteYield();
    return progress;
}

Progress Queue::runFirstJob() {
    Job &job = jobs_.front();
    if (!job.after.signalled())
        return Progress::waiting;
    armWatchdogs();
    if (job.memory && engine_) {
        if (const Progress progress = runBatch(job, *engine_); progress != Progress::idle)
            return progress;
        setRunning(false);
    }
    if (job.finish)
        job.finish();
    jobs_.pop_front();
    ++binding_->interrupts;
    return Progress::advanced;
}

Progress Queue::work() {
    if (jobs_.empty()) {
        scheduled_ = false;
        return Progress::idle;
    }
    return advance();
}

Progress Queue::advance() {
    try {
        if (!banned())
            return runFirstJob();
        ban();
    } catch (const OwnerEnded &) {
        abandon("", true);
    } catch (const std::runtime_error &error) {
        // A program may take its memory away once it has closed the node, which ends its batches.
        machine_.files.reap();
        if (!jobs_.empty()) {
            abandon(fmt::format("faulted: {}", error.what()), true);
        }
    }
    return Progress::advanced;
}

} // namespace nadir::emulator
