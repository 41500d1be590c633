#pragma once

#include "backend/priority.h"
#include "backend/queue.h"
#include "common/sync/notifier.h"
#include "devices/host/metrics/roster.h"
#include "os_interface/memory.h"

#include <array>
#include <mutex>
#include <vector>

namespace nadir::host {

/// The threads that help queues through large commands. A queue's own thread always works too, so a busy
/// pool slows a queue down and never stops it. Its threads never end, so once started it must not be
/// destroyed.
///
/// A loop is cut into a share for each thread. A thread starts with its own, so that in loop after loop it
/// finds the same data in its caches. It then helps with the others, from the next one on.
///
/// While one loop is open, a helper joins and leaves it without a lock or a shared counter: it names the loop
/// in a hazard pointer of its own, and the loop's caller returns once none of those does.
///
/// Helpers serve the loop of the highest rank, and among equals the oldest. They leave a loop for a higher
/// one between two takes. A cooperative loop ranks above every priority: its threads wait for each other and
/// cannot leave, so two such loops that each held some of the helpers would never end.
///
/// There are as many threads as CPUs, so an application's thread that spins in a wait is one too many, and
/// each loop would cost two context switches. So it stands in for the last helper, which sleeps meanwhile
/// (stand_in.cpp).
class ThreadPool final : public backend::SharedWork {
public:
    /// Whose loop it is, and what its iterations need.
    struct Rank {
        backend::Priority priority = backend::Priority::Normal;
        bool isCooperative = false;
        /// Iterations may wait for earlier ones, or for the application.
        bool mayWait = false;
        const backend::Queue *queue = nullptr;
        /// An application's thread may run them.
        bool suitsAnyThread = true;

        unsigned value() const {
            return isCooperative ? static_cast<unsigned>(backend::Priority::High) + 1
                                 : static_cast<unsigned>(priority);
        }
        /// Its iterations start in their order, from a single share.
        bool isInOrder() const { return isCooperative || mayWait; }
    };

    /// A loop whose iterations are independent, unless it is cooperative.
    class Loop {
    public:
        /// Each thread that works on it needs `scratchBytes` of its own.
        Loop(uint64_t iterations, size_t scratchBytes)
            : iterations_(iterations), scratchBytes_(scratchBytes) {}
        virtual ~Loop() = default;

        virtual void run(uint64_t begin, uint64_t end, std::byte *scratch) const noexcept = 0;

    private:
        friend ThreadPool;
        /// Each has a cache line. Only those in use are set.
        struct alignas(64) Share {
            uint64_t next;
            uint64_t end;
        };
        static constexpr unsigned mostShares = 64;

        void divide(unsigned count);
        /// It looks at the share `first` before the others.
        bool hasWork(unsigned first);

        std::array<Share, mostShares> shares_;
        unsigned shareCount_ = 0;
        const uint64_t iterations_;
        const size_t scratchBytes_;
        Rank rank_;
        std::atomic<Loop *> nextOpen_{nullptr};
    };

    /// `threads` counts the caller of run().
    ThreadPool(std::vector<unsigned> cpus, unsigned threads, uint64_t cacheBytes, Rosters rosters)
        : cpus_(std::move(cpus)),
          threads_(threads),
          cacheBytes_(cacheBytes),
          rosters_(std::move(rosters)),
          visits_(threads) {}

    const std::vector<unsigned> &cpus() const { return cpus_; }
    /// Work that moves more than this pushes its own results out of the caches.
    uint64_t cacheBytes() const { return cacheBytes_; }
    /// Its threads are dealt out evenly to the device's parts. The callers of run() are number 0.
    Roster &rosterOf(unsigned thread) const { return *rosters_[thread * rosters_.size() / threads_]; }

    /// Starts the threads that are missing. Those that the system refuses are done without.
    void start();
    /// Throws unless so many threads really run a loop, its caller included.
    void require(uint64_t threads);

    /// Returns when every iteration has run. `scratch` is the calling thread's.
    void run(Loop &loop, std::byte *scratch, const Rank &rank) noexcept;

    /// The same for a function of `(begin, end, scratch)`.
    template <class Body>
    void inParallel(uint64_t iterations, size_t scratchBytes, std::byte *scratch, const Body &body,
                    const Rank &rank) noexcept {
        struct BodyLoop final : Loop {
            BodyLoop(uint64_t count, size_t bytes, const Body &function)
                : Loop(count, bytes), body(function) {}
            void run(uint64_t begin, uint64_t end, std::byte *own) const noexcept override {
                body(begin, end, own);
            }
            const Body &body;
        } loop(iterations, scratchBytes, body);
        run(loop, scratch, rank);
    }

    void helpDuring(const Wait &wait) noexcept override;

private:
    /// Of the last helper.
    enum Relief : uint32_t { OnDuty, Relieved, RelievedEarlier }; // NOLINT(performance-enum-size): a futex.

    /// The loop that a helper may be using.
    struct alignas(64) Visit {
        std::atomic<const Loop *> loop{nullptr};
    };

    void help(unsigned thread) noexcept;
    /// A loop that has iterations left, or null. Either way, leave() has to follow.
    Loop *join(Visit &visit, unsigned thread) noexcept;
    /// Returns whether another loop may be open. `loop` may be gone after this.
    bool leave(Visit &visit, const Loop *loop) noexcept;
    unsigned shareOf(unsigned thread, const Loop &loop) const { return thread * loop.shareCount_ / threads_; }
    /// Takes and runs iterations until none is left, or until `shouldLeave()`.
    void work(Loop &loop, unsigned thread, std::byte *scratch,
              const std::function<bool()> &shouldLeave) const noexcept;
    static bool tryToGrow(os::Pages &scratch, size_t bytes) noexcept;
    /// The first open loop that has iterations left, or null. The caller holds the lock.
    Loop *firstWithWork() const noexcept;
    /// It takes the lock only if a loop has opened since `seen`, which it updates.
    bool isOutranked(const Loop &loop, uint64_t &seen) noexcept;

    // In stand_in.cpp.
    bool mayStandIn(const Rank &rank, const Wait &wait) const;
    /// Returns whether it has given up after spinning.
    bool standIn(const Wait &wait) noexcept;
    bool isRelieved(unsigned thread) const { return thread + 1 == threads_ && relief_ != OnDuty; }
    void sleepWhileRelieved() noexcept;
    void recall() noexcept;

    const std::vector<unsigned> cpus_;
    const unsigned threads_;
    const uint64_t cacheBytes_;
    const Rosters rosters_;
    /// The first is the stand-in's.
    std::vector<Visit> visits_;
    alignas(64) std::mutex mutex_;
    std::atomic<unsigned> started_{0};
    /// The loops that helpers may join, in the order in which they are served. The lock guards changes.
    alignas(64) std::atomic<Loop *> open_{nullptr};
    std::atomic<uint64_t> openings_{0};
    alignas(64) backend::Notifier opened_;
    backend::Notifier helperLeft_;
    std::atomic<uint32_t> relief_{OnDuty};
    /// Whoever has set it owns the scratch.
    alignas(64) std::atomic<bool> hasStandIn_{false};
    os::Pages standInsScratch_;
};

} // namespace nadir::host
