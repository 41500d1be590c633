// Puts a kernel's times, timestamps that the list writes, and the host's clock on one time line.

#include "zello_common.h"

#include <array>

namespace {

void sample(const zello::Options &options) {
    const zello::Session session;
    constexpr uint32_t count = 1 << 16;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto written = session.allocate<uint64_t>(ZE_MEMORY_TYPE_HOST, 2);
    const auto copied = session.allocate<ze_kernel_timestamp_result_t>(ZE_MEMORY_TYPE_HOST, 1);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "collatz", steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto pool = session.createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    auto ran = zello::createEvent(pool, 0);

    auto list = session.createList(zello::Group::Compute);
    CHECK(zeCommandListAppendWriteGlobalTimestamp(list, &written[0], nullptr, 0, nullptr));
    CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, ran, 0, nullptr));
    CHECK(zeCommandListAppendWriteGlobalTimestamp(list, &written[1], nullptr, 1, ran.address()));
    CHECK(zeCommandListAppendQueryKernelTimestamps(list, 1, ran.address(), copied.get(), nullptr, nullptr, 1,
                                                   ran.address()));
    CHECK(zeCommandListClose(list));

    const auto queue = session.createQueue(zello::Group::Compute, options.mode());
    std::array<uint64_t, 2> host{};
    std::array<uint64_t, 2> ticks{};
    CHECK(zeDeviceGetGlobalTimestamps(session.device, &host[0], &ticks[0]));
    CHECK(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr));
    CHECK(zeCommandQueueSynchronize(queue, zello::forever));
    CHECK(zeDeviceGetGlobalTimestamps(session.device, &host[1], &ticks[1]));

    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(ran, &times));
    zello::require(times.global.kernelEnd == copied[0].global.kernelEnd,
                   "the list and the host to read the same");

    // A device's clock may have few bits, and wrap.
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    CHECK(zeDeviceGetProperties(session.device, &properties));
    const uint64_t valid = UINT64_MAX >> (64 - properties.kernelTimestampValidBits);
    const std::array<std::pair<const char *, uint64_t>, 5> moments{
        {{"the list starts", written[0]},
         {"the kernel starts", times.global.kernelStart},
         {"the kernel ends", times.global.kernelEnd},
         {"the list ends", written[1]},
         {"the host looks again", ticks[1]}}};
    double last = 0;
    for (const auto &[what, when] : moments) {
        const double microseconds = 1e6 * static_cast<double>((when - ticks[0]) & valid) /
                                    static_cast<double>(properties.timerResolution);
        zello::require(microseconds >= std::exchange(last, microseconds), "the moments to be in order");
        if (options.verbose)
            std::printf("%10.1f us  %s\n", microseconds, what);
    }
    zello::require(host[1] > host[0], "the host's clock to advance");
    if (options.verbose)
        std::printf("%10.1f us  have passed on the host's clock\n",
                    static_cast<double>(host[1] - host[0]) / 1e3);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
