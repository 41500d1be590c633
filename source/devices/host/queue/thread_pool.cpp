#include "devices/host/queue/thread_pool.h"

#include "base/error.h"
#include "base/log.h"

#include <utility>

namespace nadir::host {
namespace {

constexpr std::chrono::microseconds longTake{5};

} // namespace

bool ThreadPool::tryToGrow(os::Pages &scratch, size_t bytes) noexcept {
    try {
        if (scratch.size() < bytes)
            scratch = os::Pages(bytes);
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}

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

bool ThreadPool::Loop::hasWork(unsigned first) {
    const auto isLeft = [](Share &share) { return std::atomic_ref(share.next) < share.end; };
    return isLeft(shares_[first]) || std::ranges::any_of(std::span(shares_).first(shareCount_), isLeft);
}

void ThreadPool::work(Loop &loop, unsigned thread, std::byte *scratch,
                      const std::function<bool()> &shouldLeave) const noexcept {
    // Takes shrink towards the end, where it matters that threads finish together. In a short loop they stay
    // few, as each may cost a cache miss.
    const os::Deadline start = os::Clock::now();
    bool isLong = false;
    const auto partOfShare = [perThread = loop.iterations_ / threads_](uint64_t parts) {
        return std::max<uint64_t>(1, perThread / parts);
    };
    for (unsigned step = 0; step < loop.shareCount_; ++step) {
        Loop::Share &share = loop.shares_[(shareOf(thread, loop) + step) % loop.shareCount_];
        const std::atomic_ref next(share.next);
        unsigned takes = 0;
        for (uint64_t begin = next; begin < share.end;) {
            if (!isLong && takes == (step == 0 ? 1 : 0))
                isLong = os::Clock::now() - start > (step == 0 ? 1 : 8) * longTake;
            const uint64_t parts = (isLong && step != 0) || loop.shareCount_ == 1 ? 3 * threads_ : 3;
            const uint64_t length = std::clamp((share.end - begin) / parts, partOfShare(isLong ? 256 : 32),
                                               partOfShare(isLong ? 16 : 8));
            const uint64_t end = begin + std::min(share.end - begin, length);
            if (next.compare_exchange_weak(begin, end)) {
                loop.run(begin, end, scratch);
                if (shouldLeave())
                    return;
                begin = next;
                ++takes;
            }
        }
    }
}

void ThreadPool::run(Loop &loop, std::byte *scratch, const Rank &rank) noexcept {
    if (loop.iterations_ <= 1 || threads_ == 1) {
        if (loop.iterations_ != 0)
            loop.run(0, loop.iterations_, scratch);
        return;
    }
    loop.rank_ = rank;
    loop.divide(rank.isInOrder() ? 1 : threads_);
    std::unique_lock lock(mutex_);
    std::atomic<Loop *> *link = &open_;
    while (*link != nullptr && link->load()->rank_.value() >= rank.value())
        link = &link->load()->nextOpen_;
    loop.nextOpen_.store(*link, std::memory_order_relaxed);
    link->store(&loop, std::memory_order_release);
    ++openings_;
    lock.unlock();
    opened_.notifyAll();
    // A thread that is going to wait for the loop has come by then. The first take may not end without it.
    os::Deadline due = relief_ != OnDuty ? os::Clock::now() + longTake : os::never;
    if (rank.isInOrder() && due != os::never) {
        while (!rank.isCooperative && !hasStandIn_ && os::Clock::now() < due) {
        }
        if (rank.isCooperative || !hasStandIn_)
            recall();
    }
    work(loop, 0, scratch, [this, &due] {
        if (due != os::never && std::exchange(due, os::never) < os::Clock::now() && !hasStandIn_)
            recall();
        return false;
    });
    lock.lock();
    for (link = &open_; *link != &loop;)
        link = &link->load()->nextOpen_;
    *link = loop.nextOpen_.load();
    lock.unlock();
    helperLeft_.waitUntil([&] {
        return std::ranges::none_of(visits_, [&](const Visit &visit) { return visit.loop == &loop; });
    });
}

ThreadPool::Loop *ThreadPool::firstWithWork() const noexcept {
    Loop *loop = open_;
    while (loop != nullptr && !loop->hasWork(0))
        loop = loop->nextOpen_;
    return loop;
}

bool ThreadPool::isOutranked(const Loop &loop, uint64_t &seen) noexcept {
    if (const uint64_t now = openings_; std::exchange(seen, now) == now)
        return false;
    const std::lock_guard lock(mutex_);
    const Loop *first = firstWithWork();
    return first != nullptr && first->rank_.value() > loop.rank_.value();
}

ThreadPool::Loop *ThreadPool::join(Visit &visit, unsigned thread) noexcept {
    Loop *loop = open_;
    if (loop == nullptr)
        return nullptr;
    visit.loop = loop;
    const Loop *first = open_;
    if (first == nullptr)
        return nullptr;
    if (first == loop) {
        if (loop->hasWork(shareOf(thread, *loop)))
            return loop;
        if (loop->nextOpen_ == nullptr)
            return nullptr;
    }
    const std::lock_guard lock(mutex_);
    loop = firstWithWork();
    visit.loop = loop;
    helperLeft_.notifyAll();
    return loop;
}

bool ThreadPool::leave(Visit &visit, const Loop *loop) noexcept {
    const Loop *first = open_;
    const bool hasOthers =
        loop != nullptr && first != nullptr && (first != loop || loop->nextOpen_ != nullptr);
    visit.loop = nullptr;
    helperLeft_.notifyAll();
    return hasOthers;
}

void ThreadPool::help(unsigned thread) noexcept {
    os::Pages scratch;
    Loop *loop = nullptr;
    uint64_t looked = 0;
    bool hasLeftEarly = false;
    // It is passed by reference, as a copy would allocate.
    const auto shouldLeave = [&] {
        return hasLeftEarly = isOutranked(*loop, looked) || (isRelieved(thread) && hasStandIn_);
    };
    for (;;) {
        if (isRelieved(thread))
            sleepWhileRelieved();
        const uint64_t seen = looked = openings_;
        loop = join(visits_[thread], thread);
        const bool helps = loop != nullptr && tryToGrow(scratch, loop->scratchBytes_);
        if (helps)
            work(*loop, thread, scratch.data(), std::cref(shouldLeave));
        const bool hasOthers = leave(visits_[thread], loop);
        if (!helps || !(hasOthers || hasLeftEarly))
            opened_.waitUntil([&] { return openings_ != seen; });
    }
}

} // namespace nadir::host
