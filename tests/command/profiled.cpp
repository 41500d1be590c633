// A program for the profiler's tests: profiled MODULE KERNEL [wait]. It launches the kernel in each way that
// the profiler treats apart, and prints its own measure of one launch.

#include "zello_common.h"

#include <sys/wait.h>
#include <unistd.h>

namespace {

void launchInEachWay(const std::string &moduleName, const char *kernelName) {
    constexpr uint32_t items = 1 << 15;
    const zello::Session session;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_SHARED, items);
    const auto module = session.createModule(moduleName, "-g");
    const auto kernel = zello::createKernel(module, kernelName, steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, items);
    const auto plainPool = session.createEventPool(1);
    const auto timedPool = session.createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto plain = zello::createEvent(plainPool, 0);
    const auto timed = zello::createEvent(timedPool, 0);

    const auto immediate =
        session.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    for (int launch = 0; launch < 10; ++launch)
        CHECK(zeCommandListAppendLaunchKernel(immediate, kernel, &groups, nullptr, 0, nullptr));
    for (ze_event_handle_t event : {+plain, +timed, +timed}) {
        CHECK(zeEventHostReset(event));
        CHECK(zeCommandListAppendLaunchKernel(immediate, kernel, &groups, event, 0, nullptr));
        CHECK(zeEventHostSynchronize(event, zello::forever));
    }
    for (int launch = 0; launch < 3; ++launch) {
        CHECK(zeCommandListAppendEventReset(immediate, timed));
        CHECK(zeCommandListAppendLaunchKernel(immediate, kernel, &groups, timed, 0, nullptr));
    }
    CHECK(zeCommandListHostSynchronize(immediate, zello::forever));
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(timed, &times));
    std::cout << times.global.kernelEnd - times.global.kernelStart << '\n' << std::flush;

    auto recorded = session.createList(zello::Group::Compute);
    const auto queue = session.createQueue(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    const uint32_t zero = 0;
    CHECK(zeCommandListAppendMemoryFill(recorded, steps.get(), &zero, sizeof zero, 64, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendBarrier(recorded, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendLaunchKernel(recorded, kernel, &groups, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(recorded));
    for (int run = 0; run < 7; ++run)
        CHECK(zeCommandQueueExecuteCommandLists(queue, 1, recorded.address(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, zello::forever));
    zello::require(steps[2] == 7, "seven steps from 3 to 1");
}

} // namespace

int main(int count, char **values) try {
    launchInEachWay(values[1], values[2]);
    if (count > 3) {
        std::cout << "waiting\n" << std::flush;
        pause();
    }
    if (fork() == 0)
        return 0; // A child that is no user of Level Zero.
    const pid_t child = fork();
    if (child == 0)
        launchInEachWay(values[1], values[2]);
    int status = 0;
    return child == 0 || (waitpid(child, &status, 0) == child && status == 0) ? 0 : 1;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
