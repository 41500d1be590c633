#include "devices/host/queue/queue.h"

#include "base/error.h"
#include "common/sync/event_state.h"
#include "common/sync/timeline.h"
#include "devices/host/queue/executor.h"
#include "os_interface/memory.h"

namespace nadir::host {
namespace {

using backend::Command;
using backend::CommandRun;

/// What a queue and its thread share. The thread may outlive the queue for a moment.
struct Shared {
    // Work that was held back comes with nobody to refuse it to, so as a rule it should need no memory.
    Shared() {
        pending.reserve(32);
        running.reserve(pending.capacity());
    }

    /// The thread's alone.
    alignas(64) std::vector<CommandRun> running;
    alignas(64) std::mutex mutex;
    std::vector<CommandRun> pending;
    /// Large enough for every command prepared so far. The thread holds on to the one that it is using.
    std::shared_ptr<os::Pages> scratch = std::make_shared<os::Pages>();
    bool closed = false;
    bool lost = false;
    /// The four above have changed since the thread last looked.
    std::atomic<bool> news{false};
    backend::Notifier doorbell;
    alignas(64) backend::Timeline finished;
    /// A thread has waited for the queue since it last took commands.
    alignas(64) std::atomic<bool> hasWaiter{false};

    template <class Change>
    void post(Change change) {
        {
            const std::lock_guard lock(mutex);
            change();
        }
        news = true;
        doorbell.notifyAll();
    }
};

/// While a thread appends without pause, taking each command as it comes would have both fight over the same
/// cache lines. So after commands that nobody seems to wait for, the next ones gather for a moment.
void letCommandsGather(const Shared &shared) {
    constexpr std::chrono::microseconds moment{8};
    for (const auto end = os::Clock::now() + moment; !shared.hasWaiter && os::Clock::now() < end;)
        std::this_thread::yield();
}

/// Loses the queue, and returns the cause. The thread touches no more of the application's memory after this.
const char *failLaunch(Shared &shared, const Command &command, backend::KernelFault fault,
                       const std::function<void()> &reportLoss) noexcept {
    const char *cause = backend::describeFault(fault);
    backend::logFault(*std::get_if<backend::Launch>(&command.operation), fault);
    shared.finished.markLost(cause);
    reportLoss();
    return cause;
}

void serve(Shared &shared, ThreadPool &pool, const std::function<void()> &reportLoss) noexcept {
    const Roster::Entry entry(pool.rosterOf(0));
    std::vector<CommandRun> &runs = shared.running;
    std::shared_ptr<os::Pages> scratch;
    uint64_t finished = 0;
    uint64_t unwatchedTakes = 0;
    const char *failure = nullptr;
    for (bool closed = false, lost = false; !closed; runs.clear()) {
        shared.doorbell.waitUntil([&] { return shared.news.load(); });
        if (unwatchedTakes >= 2)
            letCommandsGather(shared);
        const bool watched = shared.hasWaiter && shared.hasWaiter.exchange(false);
        {
            const std::lock_guard lock(shared.mutex);
            shared.news = false;
            runs.swap(shared.pending);
            if (scratch != shared.scratch)
                scratch = shared.scratch;
            closed = shared.closed;
            lost = shared.lost;
        }
        const bool signals = !runs.empty() && runs.back().commands().back().signal;
        unwatchedTakes = watched || signals ? 0 : unwatchedTakes + 1;
        for (const CommandRun &run : runs) {
            for (const Command &command : run.commands()) {
                if (failure == nullptr)
                    if (const auto fault = execute(command, pool, scratch->data());
                        fault != backend::KernelFault::None)
                        failure = failLaunch(shared, command, fault, reportLoss);
                if (failure == nullptr)
                    shared.finished.advanceTo(++finished);
                else if (command.signal)
                    command.signal->markLost(failure);
            }
        }
        if (lost)
            shared.finished.markLost(failure);
    }
}

class HostQueue final : public backend::Queue {
public:
    explicit HostQueue(ThreadPool &pool) : pool_(pool) {}
    HostQueue(const HostQueue &) = delete;
    HostQueue &operator=(const HostQueue &) = delete;
    ~HostQueue() override {
        shared_->post([&] { shared_->closed = true; });
    }

    void start(std::function<void()> reportLoss) override {
        pool_.start();
        os::startThread("nadir-queue", pool_.cpus(),
                        [shared = shared_, &pool = pool_, report = std::move(reportLoss)] {
                            serve(*shared, pool, report);
                        });
    }

    void prepare(std::span<const Command> commands) override {
        for (const Command &command : commands) {
            if (const auto *launch = std::get_if<backend::Launch>(&command.operation);
                launch != nullptr && launch->cooperative)
                pool_.require(launch->groups());
            if (const size_t bytes = scratchBytes(command); bytes > scratchBytes_)
                growScratch(bytes);
        }
    }

    void submit(CommandRun run) override try {
        shared_->post([&] { shared_->pending.push_back(std::move(run)); });
    } catch (const std::bad_alloc &) {
        throw backend::NoRoom();
    }

    bool wait(uint64_t count, os::Deadline deadline) override {
        if (!shared_->hasWaiter.load(std::memory_order_relaxed))
            shared_->hasWaiter.store(true, std::memory_order_relaxed);
        return shared_->finished.wait(count, deadline);
    }

    void markLost() noexcept override {
        shared_->post([&] { shared_->lost = true; });
    }

private:
    void growScratch(size_t bytes) {
        try {
            auto scratch = std::make_shared<os::Pages>(bytes);
            scratchBytes_ = scratch->size();
            shared_->post([&] { shared_->scratch.swap(scratch); });
        } catch (const std::bad_alloc &) {
            fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "there are no {} bytes for a work-group's local and private memory", bytes);
        }
    }

    ThreadPool &pool_;
    const std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
    size_t scratchBytes_ = 0;
};

} // namespace

std::unique_ptr<backend::Queue> makeQueue(ThreadPool &pool) {
    return std::make_unique<HostQueue>(pool);
}

} // namespace nadir::host
