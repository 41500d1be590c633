#pragma once

#include "backend/priority.h"
#include "common/sync/notifier.h"
#include "devices/host/metrics/roster.h"

#include <array>
#include <mutex>
#include <vector>

namespace nadir::host {

/// The threads that help queues through large commands. A queue's own thread always works too, so a busy
/// pool slows a queue down and never stops it. Its threads never end, so once started it must not be
/// destroyed.
///
/// A loop is cut into a share for each thread. A thread starts with its own, so that in loop after loop it
/// finds the same data in its caches. It then helps with the others, from the first.
///
/// Helpers serve the loop of the highest rank, and among equals the oldest. They leave a loop for a higher
/// one between two takes. A cooperative loop ranks above every priority: its threads wait for each other and
/// cannot leave, so two such loops that each held some of the helpers would never end.
class ThreadPool {
public:
    /// A queue's priority, or that of a cooperative loop.
    struct Rank {
        Rank(backend::Priority priority, bool isCooperative = false, bool mayWait = false)
            : value(isCooperative ? ranks - 1 : static_cast<unsigned>(priority)),
              isInOrder(isCooperative || mayWait) {}
        unsigned value;
        /// Iterations that may wait for earlier ones start in their order, from a single share.
        bool isInOrder;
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
        bool hasWork();

        std::array<Share, mostShares> shares_;
        unsigned shareCount_ = 0;
        const uint64_t iterations_;
        const size_t scratchBytes_;
        std::atomic<unsigned> helpers_{0};
        unsigned rank_ = 0;
        Loop *nextOpen_ = nullptr;
    };

    /// `threads` counts the caller of run().
    ThreadPool(std::vector<unsigned> cpus, unsigned threads, uint64_t cacheBytes, Rosters rosters)
        : cpus_(std::move(cpus)), threads_(threads), cacheBytes_(cacheBytes), rosters_(std::move(rosters)) {}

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
    void run(Loop &loop, std::byte *scratch, Rank rank = backend::Priority::Normal) noexcept;

    /// The same for a function of `(begin, end, scratch)`.
    template <class Body>
    void inParallel(uint64_t iterations, size_t scratchBytes, std::byte *scratch, const Body &body,
                    Rank rank = backend::Priority::Normal) noexcept {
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

private:
    static constexpr unsigned ranks = static_cast<unsigned>(backend::Priority::High) + 2;

    void help(unsigned thread) noexcept;
    Loop *join() noexcept;
    /// Takes and runs iterations until none is left, or until `shouldLeave()`.
    template <class ShouldLeave>
    void work(Loop &loop, unsigned thread, std::byte *scratch, ShouldLeave shouldLeave) const noexcept;
    /// The first open loop that has iterations left, or null. The caller holds the lock.
    Loop *firstWithWork() const noexcept;
    bool isOutranked(const Loop &loop) noexcept;

    const std::vector<unsigned> cpus_;
    const unsigned threads_;
    const uint64_t cacheBytes_;
    const Rosters rosters_;
    std::mutex mutex_;
    std::atomic<unsigned> started_{0};
    /// The loops that helpers may join, in the order in which they are served.
    Loop *open_ = nullptr;
    std::atomic<uint64_t> openings_{0};
    backend::Notifier opened_;
    backend::Notifier helperLeft_;
};

} // namespace nadir::host
