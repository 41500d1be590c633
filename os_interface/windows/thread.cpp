#include "os_interface/thread.h"

#include "os_interface/windows/processors.h"
#include "os_interface/windows/system.h"

#include <algorithm>

namespace nadir::os {
namespace {

DWORD WINAPI threadMain(void *argument) {
    const std::unique_ptr<std::function<void()>> body(static_cast<std::function<void()> *>(argument));
    (*body)();
    return 0;
}

/// An affinity is of one processor group. A thread for several is left where the system puts it.
void confine(HANDLE thread, std::span<const unsigned> cpus) {
    GROUP_AFFINITY affinity{.Group = static_cast<WORD>(cpus.front() / cpusPerGroup)};
    for (const unsigned cpu : cpus) {
        if (cpu / cpusPerGroup != affinity.Group)
            return;
        affinity.Mask |= KAFFINITY{1} << cpu % cpusPerGroup;
    }
    SetThreadGroupAffinity(thread, &affinity, nullptr);
}

} // namespace

void startThread(const char *, std::span<const unsigned> cpus, std::function<void()> body) {
    auto start = std::make_unique<std::function<void()>>(std::move(body));
    const Handle thread(CreateThread(nullptr, 0, threadMain, start.get(), 0, nullptr));
    if (!thread)
        failSystem("start", "a thread");
    std::ignore = start.release(); // The thread owns it now.
    if (!cpus.empty())
        confine(thread.get(), cpus);
}

ThreadId currentThread() {
    return static_cast<ThreadId>(GetCurrentThreadId());
}

size_t stackRoom() noexcept {
    ULONG_PTR lowest = 0;
    ULONG_PTR highest = 0;
    GetCurrentThreadStackLimits(&lowest, &highest);
    return reinterpret_cast<ULONG_PTR>(__builtin_frame_address(0)) - lowest;
}

// No memory is shared with other processes here, and this process maps none of the words twice.
void sleepOn(const std::atomic<uint32_t> &word, uint32_t expected, Deadline deadline, bool) {
    using std::chrono::milliseconds;
    const int64_t left =
        std::chrono::floor<milliseconds>(std::max(deadline, Clock::now()) - Clock::now()).count();
    if (left <= 0)
        SwitchToThread(); // A wait lasts whole milliseconds.
    else
        WaitOnAddress(const_cast<std::atomic<uint32_t> *>(&word), &expected, sizeof expected,
                      static_cast<DWORD>(std::min<int64_t>(left, INFINITE)));
}

void wakeAll(const std::atomic<uint32_t> &word, bool) {
    WakeByAddressAll(const_cast<std::atomic<uint32_t> *>(&word));
}

} // namespace nadir::os
