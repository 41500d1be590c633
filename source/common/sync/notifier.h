#pragma once

#include "os_interface/thread.h"

#include <algorithm>
#include <thread>

namespace nadir::backend {

/// Lets threads wait for a condition on atomic variables: spinning briefly, then asleep. Notifying costs no
/// system call while nobody sleeps.
class Notifier {
public:
    enum class Kind : uint8_t {
        Private,
        /// It lives in memory that several processes map.
        Shared,
        /// The condition may come true without a notification, so sleepers look now and then.
        Polling,
    };

    Notifier() = default;
    explicit Notifier(Kind kind) : kind_(kind) {}

    /// Returns false if the deadline comes before `ready()` is true.
    template <class Ready>
    bool waitUntil(Ready ready, os::Deadline deadline = os::never) {
        return spinUntil(std::ref(ready), deadline) || sleepUntil(ready, deadline);
    }

    /// The same for a caller that may wake late, and so need not spin before its deadline.
    template <class Ready>
    bool waitRoughlyUntil(Ready ready, os::Deadline deadline) {
        return spinUntil(std::ref(ready), deadline) || sleepUntil(ready, deadline, {});
    }

    /// Only the brief spinning, which needs no notification. Returns whether `ready()` has come true.
    template <class Ready>
    bool spinUntil(Ready ready, os::Deadline deadline = os::never) {
        if (ready())
            return true;
        os::Deadline now = os::Clock::now();
        const os::Deadline stopPolling = sharesCpu_ && sharesCpu_.exchange(false) ? now : now + pollTime;
        for (const os::Deadline stopSpinning = std::min(deadline, now + spinTime); now < stopSpinning;
             now = os::Clock::now()) {
            const bool yields = now >= stopPolling;
            if (yields)
                std::this_thread::yield(); // The thread that we wait for may need this very CPU.
            if (ready()) {
                if (yields && os::Clock::now() - now > switchTime)
                    sharesCpu_ = true;
                return true;
            }
        }
        return false;
    }

    /// The rest of a wait, for a caller that has spun.
    template <class Ready>
    bool sleepUntil(Ready ready, os::Deadline deadline, std::chrono::microseconds finalSpin = alarmDelay) {
        os::Deadline now = os::Clock::now();
        const os::Deadline start = now - spinTime;
        if (now >= deadline)
            return false;
        const os::Deadline alarm = deadline == os::never ? deadline : deadline - finalSpin;
        for (; now < alarm; now = os::Clock::now()) {
            ++sleepers_;
            const uint32_t epoch = epoch_;
            // The longer the wait has been, the less a late look matters.
            const os::Deadline nextLook = now + std::min<os::Clock::duration>((now - start) / 4, longestNap);
            const bool over = ready();
            if (!over)
                os::sleepOn(epoch_, epoch, kind_ == Kind::Polling ? std::min(alarm, nextLook) : alarm,
                            kind_ == Kind::Shared);
            --sleepers_;
            if (over || ready())
                return true;
        }
        for (; now < deadline; now = os::Clock::now()) {
            std::this_thread::yield();
            if (ready())
                return true;
        }
        return false;
    }

    /// Call it after the sequentially consistent store that may have made a condition true.
    void notifyAll() noexcept {
        if (sleepers_ != 0) {
            ++epoch_;
            os::wakeAll(epoch_, kind_ == Kind::Shared);
        }
    }

private:
    static constexpr std::chrono::microseconds pollTime{2};
    /// A yield that takes longer has run another thread.
    static constexpr std::chrono::microseconds switchTime{1};
    /// About what it costs to go to sleep and be woken on an idle core.
    static constexpr std::chrono::microseconds spinTime{50};
    /// How late a timer may wake a thread of a virtual machine. The end of a time-out is not slept.
    static constexpr std::chrono::microseconds alarmDelay{200};
    static constexpr std::chrono::milliseconds longestNap{2};

    std::atomic<uint32_t> epoch_{0};
    std::atomic<uint32_t> sleepers_{0};
    Kind kind_ = Kind::Private;
    /// Whether the last wait was ended by a thread on the waiter's CPU. Polling only delays such a thread.
    std::atomic<bool> sharesCpu_{false};
};

} // namespace nadir::backend
