#include "os_interface/thread.h"

#include "os_interface/linux/cpu_set.h"
#include "os_interface/linux/descriptor.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <cfenv>
#include <climits>
#include <csignal>
#include <memory>

namespace nadir::os {
namespace {

// Kernels keep their arrays on the heap, but their spilled vector registers are here.
constexpr size_t stackBytes = size_t{8} << 20;

struct ThreadStart {
    const char *name;
    CpuSet cpus;
    std::function<void()> body;
};

void *threadMain(void *argument) {
    const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart *>(argument));
    pthread_setname_np(pthread_self(), start->name);
    // The creator may be pinned to one CPU. If the set is refused, the inherited one still works.
    sched_setaffinity(0, sizeof start->cpus, start->cpus.data());
    std::fesetenv(FE_DFL_ENV);
    start->body();
    return nullptr;
}

} // namespace

void startThread(const char *name, std::span<const unsigned> cpus, std::function<void()> body) {
    auto start = std::make_unique<ThreadStart>(ThreadStart{name, {}, std::move(body)});
    for (const unsigned cpu : cpus)
        CPU_SET_S(cpu, sizeof start->cpus, start->cpus.data());

    // Faults stay unblocked: blocked, they would kill the process past the application's crash handler.
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
        sigdelset(&blocked, fault);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, stackBytes);
    // By inheritance: a sanitizer's pthread_create undoes a mask that is among the attributes.
    sigset_t own;
    pthread_sigmask(SIG_SETMASK, &blocked, &own);
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, threadMain, start.get());
    pthread_sigmask(SIG_SETMASK, &own, nullptr);
    pthread_attr_destroy(&attributes);
    if (error != 0)
        failSystem(error, "start", "a thread");
    std::ignore = start.release(); // The thread owns it now.
}

ThreadId currentThread() {
    return gettid();
}

size_t stackRoom() noexcept {
    // Not thread_local: the C library ends the process if it has no memory for a thread's first use of that.
    static const struct Keys {
        Keys() : exist(pthread_key_create(&lowest, nullptr) == 0 && pthread_key_create(&end, nullptr) == 0) {}
        pthread_key_t lowest{}, end{};
        bool exist;
    } keys;
    if (!keys.exist)
        return 0;
    if (pthread_attr_t attributes;
        pthread_getspecific(keys.end) == nullptr && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *lowest = nullptr;
        size_t bytes = 0;
        pthread_attr_getstack(&attributes, &lowest, &bytes);
        pthread_attr_destroy(&attributes);
        if (pthread_setspecific(keys.lowest, lowest) == 0)
            pthread_setspecific(keys.end, static_cast<std::byte *>(lowest) + bytes);
    }
    const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    const auto lowest = reinterpret_cast<uintptr_t>(pthread_getspecific(keys.lowest));
    return lowest < here && here < reinterpret_cast<uintptr_t>(pthread_getspecific(keys.end)) ? here - lowest
                                                                                              : 0;
}

void sleepOn(const std::atomic<uint32_t> &word, uint32_t expected, Deadline deadline, bool shared) {
    // FUTEX_WAIT_BITSET takes an absolute time on CLOCK_MONOTONIC, which is what steady_clock reads.
    const auto seconds = std::chrono::floor<std::chrono::seconds>(deadline.time_since_epoch());
    const timespec until{seconds.count(), (deadline.time_since_epoch() - seconds).count()};
    syscall(SYS_futex, &word, shared ? FUTEX_WAIT_BITSET : FUTEX_WAIT_BITSET_PRIVATE, expected,
            deadline == never ? nullptr : &until, nullptr, FUTEX_BITSET_MATCH_ANY);
}

void wakeAll(const std::atomic<uint32_t> &word, bool shared) {
    syscall(SYS_futex, &word, shared ? FUTEX_WAKE : FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

} // namespace nadir::os
