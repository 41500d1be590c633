#include "devices/host/queue/thread_pool.h"

#include "base/error.h"
#include "base/log.h"
#include "os_interface/memory.h"

#include <utility>

namespace nadir::host {
namespace {

bool tryToGrow(os::Pages &scratch, size_t bytes) noexcept {
    try {
        if (scratch.size() < bytes)
            scratch = os::Pages(bytes);
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}

} // namespace

void ThreadPool::start() {
    const std::lock_guard lock(mutex_);
    try {
        for (; started_ + 1 < threads_; ++started_)
            os::startThread("nadir-worker", cpus_, [this, thread = started_ + 1] {
                const Roster::Entry entry(rosterOf(thread));
                help(thread);
            });
    } catch (const Error &error) {
        log(LogLevel::Info, error.what());
    }
}

void ThreadPool::require(uint64_t threads) {
    if (threads > threads_)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the launch has {} groups; at most {} can cooperate on the queue's device", threads, threads_);
    if (threads > started_ + 1)
        start();
    if (threads > started_ + 1)
        fail(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY,
             "{} groups are to cooperate, but the system allows only {} threads", threads, started_ + 1);
}

void ThreadPool::Loop::divide(unsigned count) {
    shareCount_ = static_cast<unsigned>(std::min<uint64_t>({count, mostShares, iterations_}));
    const auto startOf = [&](uint64_t share) {
        return iterations_ / shareCount_ * share + std::min(iterations_ % shareCount_, share);
    };
    for (unsigned share = 0; share < shareCount_; ++share)
        shares_[share] = {startOf(share), startOf(share + 1)};
}

bool ThreadPool::Loop::hasWork() {
    return std::ranges::any_of(std::span(shares_).first(shareCount_),
                               [](Share &share) { return std::atomic_ref(share.next) < share.end; });
}

template <class ShouldLeave>
void ThreadPool::work(Loop &loop, unsigned thread, std::byte *scratch,
                      ShouldLeave shouldLeave) const noexcept {
    // Each take is a part of what is left: few takes in all, and small ones at the end, where it matters
    // that threads finish together.
    const uint64_t parts = uint64_t{8} * threads_ / loop.shareCount_;
    const auto finish = [&](Loop::Share &share) {
        const std::atomic_ref next(share.next);
        for (uint64_t begin = next; begin < share.end;) {
            const uint64_t end = begin + std::max<uint64_t>(1, (share.end - begin) / parts);
            if (next.compare_exchange_weak(begin, end)) {
                loop.run(begin, end, scratch);
                if (shouldLeave())
                    return false;
                begin = next;
            }
        }
        return true;
    };
    const auto shares = std::span(loop.shares_).first(loop.shareCount_);
    if (finish(shares[uint64_t{thread} * shares.size() / threads_]))
        std::ignore = std::ranges::all_of(shares, finish);
}

void ThreadPool::run(Loop &loop, std::byte *scratch, Rank rank) noexcept {
    if (loop.iterations_ <= 1 || threads_ == 1) {
        if (loop.iterations_ != 0)
            loop.run(0, loop.iterations_, scratch);
        return;
    }
    loop.rank_ = rank.value;
    loop.divide(rank.isInOrder ? 1 : threads_);
    std::unique_lock lock(mutex_);
    Loop **link = &open_;
    while (*link != nullptr && (*link)->rank_ >= loop.rank_)
        link = &(*link)->nextOpen_;
    loop.nextOpen_ = std::exchange(*link, &loop);
    lock.unlock();
    ++openings_;
    opened_.notifyAll();
    work(loop, 0, scratch, [] { return false; });
    lock.lock();
    for (link = &open_; *link != &loop;)
        link = &(*link)->nextOpen_;
    *link = loop.nextOpen_;
    lock.unlock();
    helperLeft_.waitUntil([&] { return loop.helpers_ == 0; });
}

ThreadPool::Loop *ThreadPool::firstWithWork() const noexcept {
    Loop *loop = open_;
    while (loop != nullptr && !loop->hasWork())
        loop = loop->nextOpen_;
    return loop;
}

bool ThreadPool::isOutranked(const Loop &loop) noexcept {
    const std::lock_guard lock(mutex_);
    const Loop *first = firstWithWork();
    return first != nullptr && first->rank_ > loop.rank_;
}

ThreadPool::Loop *ThreadPool::join() noexcept {
    const std::lock_guard lock(mutex_);
    Loop *loop = firstWithWork();
    if (loop != nullptr)
        ++loop->helpers_;
    return loop;
}

void ThreadPool::help(unsigned thread) noexcept {
    os::Pages scratch;
    for (;;) {
        const uint64_t seen = openings_;
        bool helped = false;
        if (Loop *loop = join()) {
            helped = tryToGrow(scratch, loop->scratchBytes_);
            if (helped)
                // It takes the lock only when a loop has opened since it last looked.
                work(*loop, thread, scratch.data(), [&, looked = seen]() mutable {
                    const uint64_t now = openings_;
                    return std::exchange(looked, now) != now && isOutranked(*loop);
                });
            --loop->helpers_; // The loop may be gone after this.
            helperLeft_.notifyAll();
        }
        if (!helped)
            opened_.waitUntil([&] { return openings_ != seen; });
    }
}

} // namespace nadir::host
