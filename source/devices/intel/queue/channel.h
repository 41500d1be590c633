#pragma once

#include "devices/intel/connection.h"
#include "devices/intel/queue/blitter.h"
#include "devices/intel/queue/launch_times.h"

#include <atomic>
#include <map>
#include <mutex>

namespace nadir::intel {

class Gpu;

/// The one context that the process has on an engine at one priority, and the ring of commands that feeds it.
/// Queues share it, so it runs only what is ready to run.
///
/// Commands are counted in steps. A step is finished when all before it is visible everywhere, and the engine
/// then stores its number. Where the kernel allows it, the engine stays at a doorbell behind the last step,
/// and more steps need no system call.
///
/// To the scheduler, a context that polls is busy, and keeps those of lower priority off the engine. So a
/// channel of high priority never polls at its doorbell, and a normal one stops once the engine has a low
/// one. For the same reason, a channel must never wait on the device for one of lower priority on its engine.
///
/// i915's watchdog gives a batch 20 s from its submission, its wait behind others included. So there a
/// channel bounds the load that the kernel has at any time. The engine times each batch, and a launch's load
/// follows from its size and from what its kernel took before.
class Channel {
public:
    /// `context` is on that engine, and has that priority.
    Channel(Gpu &gpu, const Engine &engine, backend::Priority priority, std::unique_ptr<Context> context);

    // Any thread may call these.

    bool computes() const { return engine_.kind != EngineClass::Copy; }
    const Engine &engine() const { return engine_; }
    /// What the kernel has granted, which may be less than a queue asked for.
    backend::Priority priority() const { return priority_; }
    bool polls() const { return polls_; }
    /// A queue is to use the channel. Returns false instead while the engine is held by waitForStep().
    bool attach();
    void detach() noexcept { --queues_; }
    /// Whether a wait in the ring would hold up only one queue, and count against no time limit of the
    /// kernel's.
    bool mayWait() const { return polls_ && queues_ == 1; }
    /// From now on, every batch ends.
    void stopPolling() noexcept;
    bool hasFinished(uint64_t step) const {
        return shared_->progress.load(std::memory_order_acquire) >= step;
    }
    uint64_t readClock() const;
    /// Sleeps until a step that has been submitted is finished, for at most `time`. It may return early.
    /// Throws DEVICE_LOST if it never will be.
    void sleep(uint64_t step, std::chrono::nanoseconds time);
    /// Ends what the engine is running, and all that would follow.
    void stop() noexcept {
        stopped_ = true;
        context_->stop();
    }
    bool isStopped() const { return stopped_; }
    /// Throws DEVICE_LOST once it has been stopped, even if the GPU has recovered since.
    void requireAlive() const;
    /// Frees the scratch memory and the save area of a channel that has been stopped.
    void releaseLaunchMemory() noexcept;
    /// The same for its ring and heap, once the kernel has surely taken its context off the engine.
    void releaseCommands() noexcept;

    /// A batch is submitted when it has this load, and two may be unfinished.
    static constexpr uint32_t batchLoad = 64;
    /// A large, slow or untimed launch counts as several. It is 0 where there is no watchdog.
    uint32_t loadOf(const backend::Launch &launch) const;
    /// Lets the engine rest, unless it has work. Whoever gave it that will call this too.
    void park() noexcept;

    // The rest is for the thread that holds the lock, and that calls submit() before it lets go.

    std::mutex &mutex() { return mutex_; }

    /// Makes room for one launch or piece with all that surrounds it. Returns 0, or the step to wait for.
    uint64_t makeRoom();

    void prepare(const backend::Launch &launch);
    Dispatcher::Site launch(const backend::Launch &launch, LaunchResources *resources,
                            Dispatcher::Share share);

    uint64_t countPieces(const Transfer &transfer) const { return blitter_->countPieces(transfer); }
    void blit(const Transfer &transfer, uint64_t piece);

    /// Stores 64 bits when all before is visible everywhere.
    void store(void *to, uint64_t value);
    /// Stores the time at which all before has ended.
    void storeTimestamp(void *to);
    /// Copies 32 bits at once, so flush() must come between earlier work and this.
    void copyWord(void *to, const void *from);
    /// Holds the engine until all before is visible everywhere.
    void flush() { complete(Dispatcher::Reach::System, std::nullopt); }
    /// Writes when all before has ended.
    void writeRegister(uint32_t address, uint32_t value);
    /// Holds the engine while another has not changed 32 bits.
    void waitWhile(const void *word, uint32_t value);
    /// Holds the engine until another channel of the GPU has finished a step that it has submitted. Returns
    /// false, having written nothing, if that is not safe now.
    bool waitForStep(const Channel &other, uint64_t step);

    /// A second-level batch buffer and its state heap, which the ring can call any number of times.
    struct SubBatch {
        std::shared_ptr<backend::Block> words, heap;
        size_t wordCount, heapBytes;
    };
    /// Has room for at least one launch, and about `words` and `stateBytes` more.
    SubBatch createSubBatch(size_t words, size_t stateBytes);
    /// Until endSubBatch(), what is written goes there. Steps and transfers may not be.
    void beginSubBatch(const SubBatch &subBatch);
    bool hasRoomIn(const SubBatch &subBatch) const;
    void endSubBatch();
    /// `load` is that of its launches.
    void call(const SubBatch &subBatch, uint32_t load);
    /// See Dispatcher::rewriteLaunch(). It needs no room in the ring.
    bool rewriteLaunch(const SubBatch &subBatch, const Dispatcher::Site &site, const backend::Launch &launch,
                       Dispatcher::Share share) {
        return dispatcher_->rewriteLaunch(site, subBatch.heap->data(), launch, share);
    }

    /// Ends a step, unless it would be empty, and returns the number of the last.
    uint64_t endStep();
    /// Ends a step, and lets the engine run all that has been written.
    uint64_t submit();

private:
    static constexpr size_t segments = 8;
    static constexpr size_t segmentWords = size_t{16} << 10;
    static constexpr size_t segmentStateBytes = Batch::heapBytes / segments;
    /// With more unfinished batches, the kernel's own ring could fill, and a submission would block.
    static constexpr size_t mostBatches = 32;

    /// What the engine and the CPU tell each other.
    struct Shared {
        alignas(4096) std::array<std::byte, 4096> fencePage;
        alignas(64) std::atomic<uint64_t> progress{0};
        /// Under a watchdog: the engine's clock before the first launch and after the last of each recent
        /// batch.
        struct Times {
            uint64_t start, end;
        };
        alignas(64) std::array<Times, mostBatches> times{};
    };
    struct Submitted {
        uint64_t lastStep;
        /// Of all the batches before it.
        uint64_t earlierLoad;
        /// Those that are timed.
        size_t launchCount;
    };

    template <class Command>
    void emit(const Command &command);
    uint32_t *startOf(size_t segment) const;
    void moveTo(uint32_t *words, uint32_t stateOffset);
    void timeLaunch(const backend::Launch &launch);
    void learnFromBatch(size_t slot);
    /// Returns 0, or the step to wait for before more is written.
    uint64_t boundLoad();
    void complete(Dispatcher::Reach reach, std::optional<Dispatcher::Store> store);
    void awaitLaunch();
    void emitDoorbell();
    void emitEnd();
    void ringDoorbell();
    /// For a call without which the ring cannot go on.
    template <class Call>
    void retryWhileOutOfMemory(Call request);

    Gpu &gpu_;
    const Engine &engine_;
    const backend::Priority priority_;
    /// It changes only under the lock.
    std::atomic<bool> polls_;
    std::atomic<bool> stopped_{false};
    /// The ring and the doorbell are then in local memory, so that the engine's polling stays off the bus.
    const bool fences_;
    const bool hasWatchdog_;
    const std::shared_ptr<backend::Block> sharedBlock_, doorbellBlock_;
    std::shared_ptr<backend::Block> ring_, heap_;
    Shared *const shared_;
    std::atomic<uint32_t> *const doorbellWord_;
    const std::unique_ptr<Context> context_;
    std::unique_ptr<Dispatcher> dispatcher_;
    std::unique_ptr<Blitter> blitter_;

    std::mutex mutex_;
    std::atomic<unsigned> queues_{0};
    /// The last step of each other channel that the ring has been told to wait for.
    std::map<const Channel *, uint64_t> awaited_;
    Batch batch_;
    /// Where the ring goes on, while a sub-batch is written.
    Batch pausedRing_;
    uint64_t pausedLoad_ = 0;
    size_t segment_ = 0;
    /// The step after which the engine is done with each segment.
    std::array<uint64_t, segments> freeAt_{};
    /// The first command that the engine has not been told of.
    const uint32_t *unsubmitted_;
    uint64_t lastStep_ = 0;
    uint64_t lastSubmitted_ = 0;
    /// Recent batches, by their number. Those before `finishedBatches_` are known to have finished.
    std::array<Submitted, mostBatches> submitted_{};
    size_t batches_ = 0, finishedBatches_ = 0;
    /// Of all that has been written to the ring, and of what has been submitted.
    uint64_t load_ = 0, submittedLoad_ = 0;
    LaunchTimes launchTimes_;
    /// The timed launches of the unfinished batches and then of the open one, which has `openLaunches_`.
    std::vector<LaunchTimes::Kernel> timedLaunches_;
    size_t openLaunches_ = 0;
    /// The open step has a timed launch.
    bool isTimingStep_ = false;
    bool isInSubBatch_ = false;
    bool hasChosenPreemption_ = false;
    uint32_t doorbell_ = 0;
    bool atDoorbell_ = false;
    bool stepIsOpen_ = false;
    /// A launch has not been waited for.
    bool launching_ = false;
    /// Others may have written since the last launch.
    bool stale_ = true;
};

} // namespace nadir::intel
