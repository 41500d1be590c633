#include "queue/random_program.h"

namespace nadir::backend::fake {
namespace {

Executor pickExecutor(std::mt19937 &random) {
    const auto choice = random() % 10;
    return choice < 8 ? Executor::Device : choice == 8 ? Executor::AnyThread : Executor::QueueThread;
}

os::Deadline pickDeadline(std::mt19937 &random) {
    return random() % 2 == 0 ? os::never : os::Clock::now() + std::chrono::microseconds(random() % 3 * 40);
}

} // namespace

RandomProgram::RandomProgram(FakeDevice &device, unsigned seed, size_t length) : random_(seed) {
    for (size_t count = 2 + random_() % 3; count != 0; --count) {
        Feeder &feeder = feeders_.emplace_back(device, Traits::pick(random_));
        for (size_t label = 0, size = 3 + random_() % 8; label < size; ++label) {
            feeder.list->append({makeLabelled(feeder, label, random_)});
            feeder.labels.push_back(label);
        }
    }
    while (steps_.size() < length)
        addRandomSteps();
}

Operation RandomProgram::makeLabelled(Feeder &feeder, size_t label, std::mt19937 &random) {
    auto work = std::make_shared<Work>();
    work->effect = [&feeder, label] { feeder.written.push_back(label); };
    work->executor = random() % 3 == 0 ? pickExecutor(random) : Executor::Device;
    work->canBundle = random() % 12 != 0;
    return Measure{work};
}

RandomProgram::Step &RandomProgram::addStep(Step::Kind kind, size_t queue) {
    Step &step = steps_.emplace_back();
    step.kind = kind;
    step.queue = queue;
    if (kind != Step::Kind::Work)
        return step;
    step.previous = std::exchange(feeders_[queue].lastWork, &step);
    step.work = std::make_shared<Work>();
    step.work->executor = pickExecutor(random_);
    step.work->hasCompletion = random_() % 8 == 0;
    step.work->effect = [&step] {
        EXPECT_TRUE(step.previous == nullptr || step.previous->hasRun) << "a queue runs out of order";
        for (const Step *producer : step.producers)
            EXPECT_TRUE(!producer->work || producer->hasRun) << "a command runs before its producer";
        EXPECT_TRUE(!step.gate || step.gate->isSignalled()) << "a command runs before the host's signal";
        EXPECT_FALSE(step.hasRun.exchange(true)) << "a command runs twice";
    };
    return step;
}

void RandomProgram::addRandomSteps() {
    const size_t queue = random_() % feeders_.size();
    const size_t other = random_() % feeders_.size();
    const auto choice = random_() % 12;
    if (choice < 3) {
        addStep(Step::Kind::Replay, queue);
    } else if (choice == 3) {
        Step &recycle = addStep(Step::Kind::Recycle, queue);
        recycle.signal = makeEvent();
        recycle.reset = makeEvent();
        recycle.reset->signal();
        Step &producer = addStep(Step::Kind::Work, other);
        producer.after = &recycle;
        producer.producers = {&recycle};
        producer.signal = recycle.reset;
        producer.isPrivate = true;
        addStep(Step::Kind::Work, queue).producers = {&producer};
    } else if (choice == 4) {
        Step &producer = addStep(Step::Kind::Work, other);
        producer.signal = makeEvent();
        producer.isPrivate = true;
        Step &consumer = addStep(Step::Kind::Consume, queue);
        consumer.after = &producer;
        consumer.producers = {&producer};
        consumer.reset = producer.signal;
    } else {
        const size_t earlier = steps_.size();
        Step &step = addStep(Step::Kind::Work, queue);
        for (auto count = earlier != 0 ? random_() % 4 : 0; count != 0; --count)
            if (const Step &producer = steps_[earlier - 1 - random_() % std::min<size_t>(earlier, 6)];
                producer.signal && !producer.isPrivate)
                step.producers.push_back(&producer);
        // A wait can become the device's only if its signal has been enqueued.
        if (!step.producers.empty() && random_() % 2 == 0)
            step.after = step.producers.front();
        if (random_() % 4 != 0)
            step.signal = makeEvent(random_() % 4 == 0);
        if (random_() % 12 == 0)
            step.gate = makeEvent();
    }
}

void RandomProgram::run(bool mayLose) {
    mayLose_ = mayLose;
    {
        std::vector<std::jthread> threads;
        threads.reserve(feeders_.size() + 1);
        for (size_t queue = 0; queue < feeders_.size(); ++queue)
            threads.emplace_back([this, queue, seed = random_()] { feed(queue, seed); });
        threads.emplace_back([this] {
            for (const Step &step : steps_)
                if (step.signal && !step.isPrivate)
                    awaitSignal(step, os::never);
        });
        for (const Step &step : steps_) {
            if (!step.gate)
                continue;
            step.wasOffered.wait(false);
            const AllocationScope counted(true);
            step.gate->signal();
        }
    }
    checkEnd();
}

void RandomProgram::feed(size_t queue, unsigned seed) {
    std::mt19937 random(seed);
    Feeder &feeder = feeders_[queue];
    // These are enqueued together, as a recorded list.
    std::vector<Step *> gathered;
    for (Step &step : steps_) {
        if (step.queue != queue) {
            if (step.signal && !step.isPrivate && gathered.empty() && random() % 16 == 0)
                awaitSignal(step, pickDeadline(random));
            continue;
        }
        if (step.after != nullptr || step.kind == Step::Kind::Replay)
            enqueue(feeder, gathered);
        if (step.after != nullptr)
            step.after->wasOffered.wait(false);
        if (step.kind == Step::Kind::Replay) {
            replay(feeder, random);
            continue;
        }
        gathered.push_back(&step);
        if (!step.gate && random() % 3 == 0)
            continue;
        enqueue(feeder, gathered);
        if (random() % 8 == 0)
            awaitQueue(feeder, pickDeadline(random));
    }
    enqueue(feeder, gathered);
    awaitQueue(feeder, os::never);
}

void RandomProgram::replay(Feeder &feeder, std::mt19937 &random) {
    if (random() % 3 == 0) {
        if (random() % 4 != 0)
            awaitQueue(feeder, os::never);
        // As in core, a list that a queue still shares is copied.
        if (const auto counted = feeder.list; counted.use_count() > 2)
            feeder.list = std::make_shared<CompiledList>(*counted);
        const size_t index = random() % feeder.labels.size();
        feeder.labels[index] = random();
        feeder.list->replaceOperation(index, makeLabelled(feeder, feeder.labels[index], random), {});
    }
    for (auto count = 1 + random() % 2; count != 0; --count) {
        const size_t begin = random() % 6 == 0 ? random() % feeder.labels.size() : 0;
        if (offer(feeder, CommandRun::of(feeder.list, begin, feeder.labels.size())))
            std::ranges::copy(std::span(feeder.labels).subspan(begin), std::back_inserter(feeder.expected));
    }
}

void RandomProgram::enqueue(Feeder &feeder, std::vector<Step *> &steps) {
    if (steps.empty())
        return;
    const auto list = std::make_shared<CompiledList>();
    for (const Step *step : steps) {
        Command command{.operation = step->work ? Operation(Measure{step->work}) : ResetEvent{step->reset},
                        .signal = step->signal};
        for (const Step *producer : step->producers)
            command.waits.push_back(producer->signal);
        if (step->gate)
            command.waits.push_back(step->gate);
        list->append(std::move(command));
    }
    const bool isTaken = offer(feeder, steps.size() == 1 ? CommandRun::of(list->commands().front())
                                                         : CommandRun::of(list, 0, steps.size()));
    for (Step *step : std::exchange(steps, {})) {
        step->wasRefused = !isTaken;
        // An application that gets an error does not leave its other threads waiting either.
        if (!isTaken && step->signal)
            step->signal->markLost();
        step->wasOffered = true;
        step->wasOffered.notify_all();
    }
}

bool RandomProgram::offer(Feeder &feeder, const CommandRun &run) const {
    const Serial before = feeder.lane.stream->end();
    // The one failure may be a refusal, after which the queue takes the run.
    for (int attempt = 0; attempt < 2 && feeder.lane.stream->end() == before; ++attempt) {
        try {
            const AllocationScope counted(true);
            feeder.lane.enqueue(run);
        } catch (...) {
            EXPECT_TRUE(mayLose_);
        }
    }
    return feeder.lane.stream->end() != before;
}

void RandomProgram::awaitQueue(const Feeder &feeder, os::Deadline deadline) const {
    try {
        const AllocationScope counted(true);
        if (!feeder.lane.stream->wait(feeder.lane.stream->end(), deadline))
            return;
    } catch (const Error &) {
        checkQuiet(feeder);
        return;
    }
    EXPECT_EQ(feeder.written, feeder.expected);
}

void RandomProgram::awaitSignal(const Step &step, os::Deadline deadline) const {
    try {
        const AllocationScope counted(true);
        if (!step.signal->wait(deadline))
            return;
    } catch (const Error &) {
        if (!step.wasRefused)
            checkQuiet(feeders_[step.queue]);
        return;
    }
    EXPECT_TRUE(!step.work || step.work->hasFinished) << "an event is signalled before its command ends";
    for (const Step *producer : step.producers)
        EXPECT_TRUE(producer->isPrivate || producer->signal->isSignalled()) << "signals are out of order";
}

void RandomProgram::checkQuiet(const Feeder &feeder) const {
    EXPECT_TRUE(mayLose_);
    EXPECT_TRUE(!feeder.traits.hasHardware || feeder.lane.ring.isDrained) << "a waiter wakes before drain()";
    EXPECT_FALSE(feeder.lane.ring.isRunningOnHost) << "a waiter wakes while a host command runs";
}

void RandomProgram::checkEnd() const {
    for (const Step &step : steps_) {
        if (step.work && step.signal && !step.isPrivate) {
            EXPECT_EQ(step.signal->isSignalled(), step.work->hasFinished) << "finished work is lost";
        }
        if (step.reset) {
            EXPECT_FALSE(step.reset->hasPendingResets());
        }
        if (!mayLose_) {
            EXPECT_TRUE(!step.work || step.hasRun);
            EXPECT_FALSE(step.kind == Step::Kind::Consume && step.reset->isOver())
                << "a reset came too early";
        }
    }
    for (const Feeder &feeder : feeders_) {
        EXPECT_EQ(feeder.lane.stream->close(), 0);
        EXPECT_TRUE(std::ranges::mismatch(feeder.written, feeder.expected).in1 == feeder.written.end());
    }
}

} // namespace nadir::backend::fake
