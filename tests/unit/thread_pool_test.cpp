#include "devices/host/queue/thread_pool.h"

#include <gmock/gmock.h>

#include <cfenv>
#include <future>
#include <latch>
#include <list>
#include <thread>

namespace nadir::host {
namespace {

using backend::Priority;

ThreadPool &makePool() {
    // Its threads never end, so it stays.
    static auto &pools = *new std::list<ThreadPool>;
    static auto &roster = *new Roster;
    return pools.emplace_back(std::vector<unsigned>{}, 2, 0, Rosters{&roster});
}

/// A pool with one helper. The callers of its loops stay in their first iterations until the test ends, so
/// the helper's choices alone decide the order of the rest.
class ThreadPoolTest : public testing::Test {
protected:
    ThreadPoolTest() { pool_.start(); }
    ~ThreadPoolTest() override { mayEnd_.count_down(); }

    /// Returns when the loop is open. With so few iterations, each take is one of them.
    void open(char name, ThreadPool::Rank rank) {
        std::latch &isOpen = latches_.emplace_back(1);
        callers_.emplace_back([this, name, rank, &isOpen] {
            const auto caller = std::this_thread::get_id();
            const auto body = [&](uint64_t, uint64_t, std::byte *) {
                if (std::this_thread::get_id() != caller) {
                    help(name);
                } else if (!isOpen.try_wait()) {
                    isOpen.count_down();
                    mayEnd_.wait();
                }
            };
            pool_.inParallel(iterations, 0, nullptr, body, rank);
        });
        isOpen.wait();
    }

    /// Opens a loop, and returns when the helper is held in its first iteration of it.
    void holdHelperIn(char name, ThreadPool::Rank rank) {
        open(name, rank);
        isHeld_.wait();
    }

    /// Lets the helper go on, and returns the loop of each iteration that it runs.
    std::string served() {
        left_ = callers_.size() * (iterations - 1);
        mayHelp_.count_down();
        isDone_.wait();
        return served_;
    }

private:
    static constexpr uint64_t iterations = 4;

    void help(char name) {
        if (served_.empty()) {
            isHeld_.count_down();
            mayHelp_.wait();
        }
        served_ += name;
        if (--left_ == 0)
            isDone_.count_down();
    }

    ThreadPool &pool_ = makePool();
    std::latch isHeld_{1}, mayHelp_{1}, isDone_{1}, mayEnd_{1};
    std::list<std::latch> latches_;
    std::string served_;
    size_t left_ = 0;
    std::list<std::jthread> callers_;
};

TEST_F(ThreadPoolTest, HelpersLeaveALoopForHigherOnesAndComeBack) {
    holdHelperIn('l', {Priority::Low});
    open('n', {Priority::Normal});
    open('h', {Priority::High});
    EXPECT_EQ(served(), "lhhhnnnll");
}

TEST_F(ThreadPoolTest, HelpersServeEqualLoopsInTheirOrderAndLowerOnesLast) {
    holdHelperIn('a', {Priority::Normal});
    open('l', {Priority::Low});
    open('b', {Priority::Normal});
    open('c', {Priority::Normal});
    EXPECT_EQ(served(), "aaabbbccclll");
}

TEST_F(ThreadPoolTest, CooperativeLoopsKeepTheirOrderAboveEveryPriority) {
    holdHelperIn('a', {Priority::Low, true});
    open('h', {Priority::High});
    open('b', {Priority::High, true});
    EXPECT_EQ(served(), "aaabbbhhh");
}

/// Where the helper starts in a loop of 1,000, while the caller stays in its first take.
uint64_t helpersFirstIteration(ThreadPool::Rank rank) {
    ThreadPool &pool = makePool();
    pool.start();
    std::latch bothHaveTaken(2);
    std::once_flag callerOnce;
    std::once_flag helperOnce;
    std::array<uint64_t, 2> firsts{};
    const auto body = [&, caller = std::this_thread::get_id()](uint64_t begin, uint64_t, std::byte *) {
        const bool isCaller = std::this_thread::get_id() == caller;
        std::call_once(isCaller ? callerOnce : helperOnce, [&] {
            firsts[isCaller ? 0 : 1] = begin;
            bothHaveTaken.arrive_and_wait();
        });
    };
    pool.inParallel(1000, 0, nullptr, body, rank);
    return firsts[1];
}

TEST(ThreadPoolShares, AreEachThreadsOwnUnlessIterationsMayWait) {
    EXPECT_EQ(helpersFirstIteration({Priority::Normal}), 500);
    EXPECT_LT(helpersFirstIteration({Priority::Normal, false, true}), 100);
}

/// Calls it on a thread whose stack is as large as a helper's, whatever the shell's limit is.
void onLargeStack(const std::function<void()> &action) {
    std::promise<void> done;
    const std::future<void> hasEnded = done.get_future();
    os::startThread("waiter", {}, [&action, end = std::make_shared<std::promise<void>>(std::move(done))] {
        action();
        end->set_value();
    });
    hasEnded.wait();
}

/// A pool whose helper has not been started, so only a waiting thread can help a loop's caller.
class StandIn : public testing::Test {
protected:
    /// Waits while a loop of two is open. Returns the rounding mode in which this thread has run an
    /// iteration, if it has.
    std::optional<int> helpWith(const ThreadPool::Rank &rank, bool outlastsCommand = true) {
        std::latch isOpen(1);
        std::latch mayEnd(1);
        std::optional<int> mode;
        const auto body = [&, waiter = std::this_thread::get_id()](uint64_t begin, uint64_t, std::byte *) {
            if (std::this_thread::get_id() == waiter) {
                mode = std::fegetround();
            } else if (begin == 0) {
                isOpen.count_down();
                mayEnd.wait();
            }
        };
        const std::jthread caller([&] { pool_.inParallel(2, 0, nullptr, body, rank); });
        isOpen.wait();
        pool_.helpDuring({nullptr, outlastsCommand, [] { return false; }});
        mayEnd.count_down();
        return mode;
    }

    Roster roster_;
    ThreadPool pool_{{}, 2, 0, {&roster_}};
};

TEST_F(StandIn, RunsIterationsInTheDefaultModeAndKeepsItsOwn) {
    onLargeStack([&] {
        std::fesetround(FE_UPWARD);
        EXPECT_EQ(helpWith({}), FE_TONEAREST);
        EXPECT_EQ(std::fegetround(), FE_UPWARD);
    });
}

TEST_F(StandIn, StaysOutOfWhatCouldOutlastItsWait) {
    onLargeStack([&] {
        EXPECT_FALSE(helpWith({.queue = reinterpret_cast<const backend::Queue *>(this)}));
        EXPECT_FALSE(helpWith({.mayWait = true}, false));
        EXPECT_TRUE(helpWith({.mayWait = true}, true));
    });
}

TEST_F(StandIn, StaysOutWhileMetricsFollowThePoolsThreads) {
    onLargeStack([&] {
        struct : Roster::Watcher {
            void entered(os::ThreadId) noexcept override {}
            void leaving(os::ThreadId) noexcept override {}
        } watcher;
        roster_.watch(watcher);
        EXPECT_FALSE(helpWith({}));
        roster_.unwatch(watcher);
        EXPECT_TRUE(helpWith({}));
    });
}

TEST_F(StandIn, StaysOutOfLoopsThatNeedThePoolsOwnThreads) {
    onLargeStack([&] { EXPECT_FALSE(helpWith({.suitsAnyThread = false})); });
}

/// Calls `action` with about 100 KiB of the stack left.
[[gnu::noinline]] void nearEndOfStack(const std::function<void()> &action) {
    auto *taken = static_cast<volatile char *>(__builtin_alloca(os::stackRoom() - (100 << 10)));
    *taken = 0;
    action();
    *taken = 1;
}

TEST_F(StandIn, StaysOutWithLittleStack) {
    onLargeStack([&] { nearEndOfStack([&] { EXPECT_FALSE(helpWith({})); }); });
}

TEST(RelievedHelper, ComesBackForALoopThatNobodyWaitsFor) {
    ThreadPool &pool = makePool();
    std::atomic<int> arrived = 0;
    // Each iteration needs a thread of its own.
    const auto meet = [&](uint64_t, uint64_t, std::byte *) {
        for (const int goal = (++arrived + 1) / 2 * 2; arrived < goal;)
            std::this_thread::yield();
    };
    std::jthread caller([&] { pool.inParallel(2, 0, nullptr, meet, {}); });
    onLargeStack([&] {
        while (arrived < 2)
            pool.helpDuring({nullptr, true, [&] { return arrived == 2; }});
    });
    caller.join();
    pool.start();
    pool.inParallel(2, 0, nullptr, meet, {});
    EXPECT_EQ(arrived, 4);
}

} // namespace
} // namespace nadir::host
