// Measures what a driver's calls cost the calling thread on an emulated GPU. For each it prints a name, " =
// ", the median seconds, and the mean number of ioctls that the process made meanwhile.

#include "emulator/control.h"
#include "zello_common.h"

#include <algorithm>
#include <chrono>
#include <ctime>

namespace {

namespace control = nadir::emulator::control;
using zello::forever, zello::Group;
using Clock = std::chrono::steady_clock;
using Action = std::function<void()>;

/// It leaves out the time for which the emulator runs a batch on the caller's core, and costs a system call.
struct ThreadClock {
    static std::chrono::nanoseconds now() {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
    }
};

/// `between` is neither timed nor counted.
template <class Timer = Clock>
void measure(const char *name, size_t times, const Action &call, const Action &between = [] {}) {
    std::vector<double> seconds;
    for (size_t i = 0; i < times; ++i) {
        const auto start = Timer::now();
        call();
        seconds.push_back(std::chrono::duration<double>(Timer::now() - start).count());
        between();
    }
    // Apart, as asking the emulator takes the caches from the call.
    uint64_t ioctls = 0;
    for (size_t i = 0; i < times; ++i) {
        const uint64_t before = control::ioctlCount();
        call();
        ioctls += control::ioctlCount() - before;
        between();
    }
    std::ranges::sort(seconds);
    std::printf("%s = %g %g\n", name, seconds[times / 2],
                static_cast<double>(ioctls) / static_cast<double>(times));
}

void measureOnce(const char *name, const Action &call) {
    const uint64_t before = control::ioctlCount();
    const auto start = Clock::now();
    call();
    const std::chrono::duration<double> time = Clock::now() - start;
    std::printf("%s = %g %lu\n", name, time.count(), control::ioctlCount() - before);
}

void measureAllocations(const zello::Session &session) {
    std::vector<zello::Buffer<char>> live;
    const auto allocate = [&](ze_memory_type_t type, size_t size) {
        return [&, type, size] { live.push_back(session.allocate<char>(type, size)); };
    };
    measure("Allocating 4 KiB on the device", 200, allocate(ZE_MEMORY_TYPE_DEVICE, 4 << 10));
    measure("Allocating 4 KiB on the host", 200, allocate(ZE_MEMORY_TYPE_HOST, 4 << 10));
    measure("Allocating 4 KiB of shared memory", 200, allocate(ZE_MEMORY_TYPE_SHARED, 4 << 10));
    measure("Allocating 16 MiB on the device", 10, allocate(ZE_MEMORY_TYPE_DEVICE, 16 << 20));
    measure("Allocating and freeing 16 MiB", 20,
            [&] { session.allocate<char>(ZE_MEMORY_TYPE_DEVICE, 16 << 20); });
}

void measureLaunches(const zello::Session &session) {
    const auto values = session.allocate<int>(ZE_MEMORY_TYPE_DEVICE, 1);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "scale_and_add", values.get(), values.get(), 1);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, 1);
    const auto launch = [&](ze_command_list_handle_t list, ze_event_handle_t signal = nullptr) {
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signal, 0, nullptr));
    };

    const auto endless = session.createList(Group::Compute);
    measure("Appending a launch to a recorded list", 500, [&] { launch(endless); });

    const auto queue = session.createQueue(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    for (const auto &[launches, name] : {std::pair(1, "Submitting a list of one launch"),
                                         {100, "Submitting a list of 100 launches again"},
                                         {1000, "Submitting a list of 1,000 launches again"}}) {
        auto list = session.createList(Group::Compute);
        for (int i = 0; i < launches; ++i)
            launch(list);
        CHECK(zeCommandListClose(list));
        const auto submit = [&] {
            CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
        };
        measure(name, launches == 1 ? 200 : 30, submit,
                [&] { CHECK(zeCommandQueueSynchronize(queue, forever)); });
        if (launches == 1)
            continue;
        // A waiter that sleeps comes back to cold caches, and only one of the drivers lets it sleep.
        measure<ThreadClock>((std::string(name) + ", in CPU time after a polling wait").c_str(), 30, submit,
                             [&] {
                                 while (zeCommandQueueSynchronize(queue, 0) == ZE_RESULT_NOT_READY) {
                                 }
                             });
    }

    auto once = session.createList(Group::Compute);
    measure(
        "Recording 100 launches and submitting them once", 30,
        [&] {
            for (int i = 0; i < 100; ++i)
                launch(once);
            CHECK(zeCommandListClose(once));
            CHECK(zeCommandQueueExecuteCommandLists(queue, 1, once.address(), nullptr));
        },
        [&] {
            CHECK(zeCommandQueueSynchronize(queue, forever));
            CHECK(zeCommandListReset(once));
        });

    const auto immediate = session.createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    measure(
        "Appending a launch to an immediate list", 200, [&] { launch(immediate); },
        [&] { CHECK(zeCommandListHostSynchronize(immediate, forever)); });
    const auto pool = session.createEventPool(1);
    const auto event = zello::createEvent(pool, 0);
    measure(
        "The same with an event", 200, [&] { launch(immediate, event); },
        [&] {
            CHECK(zeEventHostSynchronize(event, forever));
            CHECK(zeEventHostReset(event));
        });
}

} // namespace

int main() try {
    std::unique_ptr<zello::Session> session;
    measureOnce("`zeInit`, the devices and a context", [&] { session = std::make_unique<zello::Session>(); });
    measureOnce("The first allocation, queue and fill, to its end", [&] {
        const char zero = 0;
        CHECK(zeCommandListAppendMemoryFill(
            session->createImmediateList(Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS),
            session->allocate<char>(ZE_MEMORY_TYPE_DEVICE, 64).get(), &zero, 1, 64, nullptr, 0, nullptr));
    });
    measureLaunches(*session);
    measureAllocations(*session);
} catch (const std::exception &error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
