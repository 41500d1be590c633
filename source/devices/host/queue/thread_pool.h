#pragma once

#include "common/sync/notifier.h"
#include "devices/host/metrics/roster.h"

#include <mutex>
#include <vector>

namespace nadir::host {

/// The threads that help queues through large commands. A queue's own thread always works too, so a busy
/// pool slows a queue down and never stops it. Its threads never end, so once started it must not be
/// destroyed.
class ThreadPool {
public:
    /// A loop whose iterations are independent.
    class Loop {
    public:
        /// Each thread that works on it needs `scratchBytes` of its own.
        Loop(uint64_t iterations, size_t scratchBytes)
            : iterations_(iterations), scratchBytes_(scratchBytes) {}
        virtual ~Loop() = default;

        virtual void run(uint64_t begin, uint64_t end, std::byte *scratch) const noexcept = 0;

    private:
        friend ThreadPool;
        const uint64_t iterations_;
        const size_t scratchBytes_;
        std::atomic<uint64_t> next_{0};
        std::atomic<unsigned> helpers_{0};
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
    void run(Loop &loop, std::byte *scratch) noexcept;

    /// The same for a function of `(begin, end, scratch)`.
    template <class Body>
    void inParallel(uint64_t iterations, size_t scratchBytes, std::byte *scratch, const Body &body) noexcept {
        struct BodyLoop final : Loop {
            BodyLoop(uint64_t count, size_t bytes, const Body &function)
                : Loop(count, bytes), body(function) {}
            void run(uint64_t begin, uint64_t end, std::byte *own) const noexcept override {
                body(begin, end, own);
            }
            const Body &body;
        } loop(iterations, scratchBytes, body);
        run(loop, scratch);
    }

private:
    void help() noexcept;
    Loop *join() noexcept;
    void work(Loop &loop, std::byte *scratch) const noexcept;

    const std::vector<unsigned> cpus_;
    const unsigned threads_;
    const uint64_t cacheBytes_;
    const Rosters rosters_;
    std::mutex mutex_;
    std::atomic<unsigned> started_{0};
    /// The loops that helpers may join, the oldest first.
    Loop *open_ = nullptr;
    std::atomic<uint64_t> openings_{0};
    backend::Notifier opened_;
    backend::Notifier helperLeft_;
};

} // namespace nadir::host
