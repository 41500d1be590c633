#include "devices/host/queue/queue.h"

#include "devices/host/kernels/launch.h"
#include "devices/host/queue/executor.h"
#include "os_interface/memory.h"

namespace nadir::host {
namespace {

class HostQueue final : public backend::Queue {
public:
    HostQueue(ThreadPool &pool, backend::Priority priority, bool waitersHelp)
        : pool_(pool), rank_{.priority = priority, .queue = this}, waitersHelp_(waitersHelp) {}

    backend::HardwareQueue *hardware() override { return nullptr; }
    backend::SharedWork *sharedWork() override { return waitersHelp_ ? &pool_ : nullptr; }

    void startThread(std::function<void()> body) override {
        pool_.start();
        os::startThread("nadir-queue", pool_.cpus(), [&pool = pool_, body = std::move(body)] {
            const Roster::Entry entry(pool.rosterOf(0));
            body();
        });
    }

    void prepare(std::span<const backend::Command> commands) override {
        for (const backend::Command &command : commands) {
            const auto *launch = std::get_if<backend::Launch>(&command.operation);
            if (launch == nullptr)
                continue;
            if (launch->cooperative)
                pool_.require(launch->groups());
            if (const size_t bytes = scratchBytes(*launch); bytes > preparedBytes_)
                growScratch(bytes);
        }
    }

    backend::Timestamps runOnHost(const backend::Operation &operation, bool timed) override {
        if (hasGrown_.load(std::memory_order_acquire)) {
            const std::lock_guard lock(mutex_);
            scratch_ = std::move(grown_);
            hasGrown_ = false;
        }
        return execute(operation, timed, pool_, scratch_->data(), rank_);
    }

private:
    void growScratch(size_t bytes) {
        try {
            auto scratch = std::make_unique<os::Pages>(bytes);
            preparedBytes_ = scratch->size();
            const std::lock_guard lock(mutex_);
            grown_.swap(scratch);
            hasGrown_ = true;
        } catch (const std::bad_alloc &) {
            fail(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                 "there are no {} bytes for a work-group's local and private memory", bytes);
        }
    }

    ThreadPool &pool_;
    const ThreadPool::Rank rank_;
    const bool waitersHelp_;
    size_t preparedBytes_ = 0;
    /// The queue's thread alone uses it, and replaces it between commands.
    std::unique_ptr<os::Pages> scratch_ = std::make_unique<os::Pages>();
    std::mutex mutex_;
    /// Large enough for every launch prepared so far.
    std::unique_ptr<os::Pages> grown_;
    std::atomic<bool> hasGrown_{false};
};

} // namespace

std::unique_ptr<backend::Queue> makeQueue(ThreadPool &pool, backend::Priority priority, bool waitersHelp) {
    return std::make_unique<HostQueue>(pool, priority, waitersHelp);
}

} // namespace nadir::host
