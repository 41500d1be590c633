// A queue is a CUDA stream. Commands go to it on the submitting thread, and a mark follows only where
// somebody is to learn of their end. A stream's callbacks may not call CUDA, so the queue has a thread, which
// signals events and does the host's part of commands.

#include "devices/nvidia/queue.h"

#include "backend/timeline.h"
#include "base/log.h"
#include "devices/nvidia/encoder.h"

#include <deque>

namespace nadir::nvidia {
namespace {

using backend::Command;
using backend::CommandRun;

/// CUDA's own waits spin for ever. This sleeps a share of the time that it has waited.
template <class Ready>
bool pollUntil(Ready ready, os::Deadline deadline) {
    using namespace std::chrono_literals;
    for (const auto start = os::Clock::now(); !ready();) {
        const auto now = os::Clock::now();
        if (now >= deadline)
            return false;
        if (now - start > 5ms)
            std::this_thread::sleep_until(
                std::min(deadline, now + std::min<os::Clock::duration>((now - start) / 100, 2ms)));
    }
    return true;
}

class Pipeline {
public:
    explicit Pipeline(Gpu &gpu) : gpu_(gpu), encoder_(gpu) {}
    Pipeline(const Pipeline &) = delete;
    Pipeline &operator=(const Pipeline &) = delete;
    ~Pipeline() {
        const Gpu::Use use(gpu_);
        for (const Mark &mark : marks_)
            cuda().destroyEvent.attempt(mark.event);
        for (Cuda::Event event : spareEvents_)
            cuda().destroyEvent.attempt(event);
    }

    void submit(CommandRun run) {
        const Gpu::Use use(gpu_);
        const std::lock_guard lock(mutex_);
        backlog_.push_back(std::move(run));
        issue();
    }

    /// Has the GPU tell when the first `count` commands have finished, and looks whether any have.
    void advance(uint64_t count) noexcept {
        const Gpu::Use use(gpu_);
        guarded([&] {
            {
                const std::lock_guard lock(mutex_);
                if (marked_ < count && !unmarked_.empty())
                    mark();
            }
            retire();
        });
    }

    void serve() noexcept {
        const Gpu::Use use(gpu_);
        for (bool closed = false; !closed;) {
            doorbell_.waitUntil([&] { return hasNews_.load(); });
            hasNews_ = false;
            closed = isClosed_;
            guarded([&] {
                do
                    pollUntil([&] { return retire() || isLost_; }, os::never);
                while (!isLost_ && runOnHost());
            });
        }
    }

    void close() noexcept {
        isClosed_ = true;
        ring();
    }

    backend::Timeline finished;
    /// Set before the first submission.
    std::function<void()> reportLoss;

private:
    using Stamps = std::array<uint64_t, 2>;

    /// When the GPU has passed it, the commands up to `count` have finished.
    struct Mark {
        Cuda::Event event;
        uint64_t count;
        std::vector<CommandRun> runs;
        /// Of its last command, if that has a timed signal.
        Stamps *stamps;
    };

    void ring() noexcept {
        hasNews_ = true;
        doorbell_.notifyAll();
    }

    // These four are called with the mutex held.

    void issue() {
        while (!backlog_.empty() && !awaitsHost_) {
            const Command &command = *backlog_.front().first;
            if (Encoder::needsHost(command.operation)) {
                if (!unmarked_.empty())
                    mark();
                awaitsHost_ = true;
                ring();
                return;
            }
            Stamps *stamps = command.signal && command.signal->timed() ? takeStamps() : nullptr;
            if (stamps != nullptr)
                gpu_.stamp(&stamps->front(), encoder_.stream());
            encoder_.encode(command.operation);
            if (stamps != nullptr)
                gpu_.stamp(&stamps->back(), encoder_.stream());
            unmarked_.push_back(takeCommand());
            // Commands that nobody waits for are let go of too.
            constexpr size_t mostUnmarked = 4096;
            if (command.signal || unmarked_.size() == mostUnmarked) {
                mark(stamps);
                ring();
            }
        }
    }

    CommandRun takeCommand() {
        CommandRun one = backlog_.front().takeFront(1);
        if (backlog_.front().count == 0)
            backlog_.pop_front();
        return one;
    }

    void mark(Stamps *stamps = nullptr) {
        constexpr unsigned untimed = 2;
        if (Cuda::Event event = nullptr; spareEvents_.empty()) {
            cuda().createEvent(&event, untimed);
            spareEvents_.push_back(event);
        }
        cuda().recordEvent(spareEvents_.back(), encoder_.stream());
        marked_ += unmarked_.size();
        marks_.push_back({spareEvents_.back(), marked_, std::exchange(unmarked_, {}), stamps});
        spareEvents_.pop_back();
    }

    Stamps *takeStamps() {
        if (spareStamps_.empty()) {
            constexpr size_t count = 4096;
            const auto &page =
                stampPages_.emplace_back(pinPages(gpu_, std::make_shared<os::Pages>(count * sizeof(Stamps))));
            for (Stamps &stamps : std::span(reinterpret_cast<Stamps *>(page.get()), count))
                spareStamps_.push_back(&stamps);
        }
        Stamps *stamps = spareStamps_.back();
        spareStamps_.pop_back();
        return stamps;
    }

    /// Signals run outside the mutex, as they may submit to this very queue.
    void finish(const Command &command, Stamps stamps, uint64_t count) {
        const auto *span = std::get_if<backend::EndSpan>(&command.operation);
        const auto earlier = span != nullptr ? span->start->times() : std::nullopt;
        if (command.signal)
            command.signal->signal(earlier ? earlier->global.kernelStart : stamps.front(), stamps.back());
        finished.advanceTo(count);
    }

    /// Returns whether no mark is left.
    bool retire() {
        const std::unique_lock turn(retiring_, std::try_to_lock);
        while (turn) {
            std::unique_lock lock(mutex_);
            if (marks_.empty())
                return true;
            Cuda::Event event = marks_.front().event;
            lock.unlock();
            const int result = cuda().queryEvent.attempt(event);
            if (result == Cuda::notReady)
                break;
            cuda().queryEvent.check(result);
            lock.lock();
            const Mark passed = std::move(marks_.front());
            marks_.pop_front();
            spareEvents_.push_back(passed.event);
            const Stamps stamps = passed.stamps != nullptr ? *passed.stamps : Stamps{};
            if (passed.stamps != nullptr)
                spareStamps_.push_back(passed.stamps);
            lock.unlock();
            finish(*passed.runs.back().first, stamps, passed.count);
        }
        return false;
    }

    /// Returns whether a command was waiting for the host.
    bool runOnHost() {
        std::unique_lock turn(retiring_);
        std::unique_lock lock(mutex_);
        if (!awaitsHost_ || !marks_.empty())
            return awaitsHost_;
        const CommandRun run = backlog_.front();
        lock.unlock();
        const Command &command = *run.first;
        const auto now = [&] {
            return command.signal && command.signal->timed() ? gpu_.readClocks().deviceTicks : 0;
        };
        const uint64_t start = now();
        encoder_.encode(command.operation);
        cuda().finishStream(encoder_.stream());
        const uint64_t end = now();
        lock.lock();
        takeCommand();
        const uint64_t count = ++marked_;
        lock.unlock();
        finish(command, {start, end}, count);
        lock.lock();
        awaitsHost_ = false;
        issue();
        return true;
    }

    template <class Work>
    void guarded(Work work) noexcept {
        try {
            work();
        } catch (const std::exception &error) {
            lose(error.what());
        }
    }

    void lose(const char *cause) noexcept {
        if (isLost_.exchange(true))
            return;
        log(LogLevel::Warning, cause);
        reportLoss();
        finished.markLost();
        std::unique_lock lock(mutex_);
        awaitsHost_ = true; // Nothing further is issued.
        std::deque<CommandRun> dropped = backlog_;
        for (const Mark &mark : marks_)
            dropped.push_back(mark.runs.back());
        lock.unlock();
        for (const CommandRun &run : dropped)
            for (const Command &command : run.commands())
                if (command.signal)
                    command.signal->markLost();
    }

    Gpu &gpu_;
    Encoder encoder_;

    std::mutex mutex_;
    /// Not yet given to the stream.
    std::deque<CommandRun> backlog_;
    /// The first of the backlog is the thread's to run.
    bool awaitsHost_ = false;
    /// One command each.
    std::vector<CommandRun> unmarked_;
    std::deque<Mark> marks_;
    uint64_t marked_ = 0;
    std::vector<Cuda::Event> spareEvents_;
    std::vector<Stamps *> spareStamps_;
    std::vector<std::shared_ptr<std::byte>> stampPages_;

    /// Commands finish in order, so on one thread at a time.
    std::mutex retiring_;
    backend::Notifier doorbell_;
    std::atomic<bool> hasNews_{false};
    std::atomic<bool> isClosed_{false};
    std::atomic<bool> isLost_{false};
};

class CudaQueue final : public backend::Queue {
public:
    explicit CudaQueue(Gpu &gpu) : gpu_(gpu) {}
    CudaQueue(const CudaQueue &) = delete;
    CudaQueue &operator=(const CudaQueue &) = delete;
    ~CudaQueue() override { pipeline_->close(); }

    void start(std::function<void()> reportLoss) override {
        pipeline_->reportLoss = std::move(reportLoss);
        os::startThread("nadir-queue", {}, [pipeline = pipeline_] { pipeline->serve(); });
    }

    void prepare(std::span<const Command>) override {}
    void submit(CommandRun run) override { pipeline_->submit(std::move(run)); }

    bool wait(uint64_t count, os::Deadline deadline) override {
        const auto isOver = [&] { return pipeline_->finished.wait(count, os::Deadline::min()); };
        return isOver() || pollUntil(
                               [&] {
                                   pipeline_->advance(count);
                                   return isOver();
                               },
                               deadline);
    }

    void markLost() noexcept override { pipeline_->finished.markLost(); }

private:
    Gpu &gpu_;
    const std::shared_ptr<Pipeline> pipeline_ = std::make_shared<Pipeline>(gpu_);
};

} // namespace

std::unique_ptr<backend::Queue> makeQueue(Gpu &gpu) {
    const Gpu::Use use(gpu);
    return std::make_unique<CudaQueue>(gpu);
}

} // namespace nadir::nvidia
