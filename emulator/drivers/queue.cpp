#include "drivers/queue.h"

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

Progress Queue::runFirstJob() {
    Job &job = jobs_.front();
    if (!job.after.signalled())
        return Progress::waiting;
    if (job.memory && engine_) {
        if (isPreempted())
            return Progress::waiting;
        if (!streamer_)
            streamer_ = std::make_unique<CommandStreamer>(machine_, card_, *engine_);
        if (!runningSinceNs_)
            streamer_->start(job.memory, job.batch);
        setRunning(true);
        const std::int64_t now = machine_.clock.now();
        if (binding_->hang) {
            binding_->hang->sinceNs = binding_->hang->sinceNs.value_or(now);
            return Progress::waiting;
        }
        if (policy_.timeoutNs &&
            now - std::max(runningSinceNs_.value_or(now), machine_.interpretedNs) > policy_.timeoutNs) {
            abandon(fmt::format("has not ended in {} ms", policy_.timeoutNs / 1'000'000),
                    !policy_.cancelsLateBatches);
            return Progress::advanced;
        }
        if (const Progress progress = streamer_->advance(); progress != Progress::idle)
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
