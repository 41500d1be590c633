// Orders the host, a compute list and a copy list with events, and times the kernel on the device's clock.

#include "zello_common.h"

namespace {

uint32_t collatzSteps(uint64_t n) {
    uint32_t steps = 0;
    for (; n != 1; ++steps)
        n = n % 2 != 0 ? 3 * n + 1 : n / 2;
    return steps;
}

double kernelMilliseconds(ze_device_handle_t device, ze_event_handle_t event) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
    CHECK(zeDeviceGetProperties(device, &properties));
    ze_kernel_timestamp_result_t times{};
    CHECK(zeEventQueryKernelTimestamp(event, &times));
    const uint64_t valid = UINT64_MAX >> (64 - properties.kernelTimestampValidBits);
    const uint64_t ticks = (times.global.kernelEnd - times.global.kernelStart) & valid;
    return 1e3 * static_cast<double>(ticks) / static_cast<double>(properties.timerResolution);
}

void sample(const zello::Options &options) {
    const zello::Session session;
    constexpr uint32_t count = 1 << 16;
    const auto steps = session.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, count);
    std::vector<uint32_t> result(count);
    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "collatz", steps.get());
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto pool = session.createEventPool(3, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    auto start = zello::createEvent(pool, 0);
    auto computed = zello::createEvent(pool, 1);
    const auto copied = zello::createEvent(pool, 2);
    const auto compute = session.createImmediateList(zello::Group::Compute, options.mode());
    const auto copy = session.createImmediateList(zello::Group::CopyOnly, options.mode());

    // A synchronous append returns only once it has run, so there the signal must come first.
    if (options.synchronous)
        CHECK(zeEventHostSignal(start));
    CHECK(zeCommandListAppendLaunchKernel(compute, kernel, &groups, computed, 1, start.address()));
    CHECK(zeCommandListAppendMemoryCopy(copy, result.data(), steps.get(), count * sizeof(uint32_t), copied, 1,
                                        computed.address()));
    if (!options.synchronous) {
        constexpr uint64_t tenMilliseconds = 10'000'000;
        zello::require(zeEventHostSynchronize(copied, tenMilliseconds) == ZE_RESULT_NOT_READY,
                       "nothing to run before the host's signal");
        CHECK(zeEventHostSignal(start));
    }
    CHECK(zeEventHostSynchronize(copied, zello::forever));

    for (uint32_t i = 0; i < count; ++i)
        zello::require(result[i] == collatzSteps(i + 1), "the host's count of steps at " + std::to_string(i));
    const double milliseconds = kernelMilliseconds(session.device, computed);
    zello::require(milliseconds > 0, "the kernel to end after it started");
    if (options.verbose)
        std::printf("The kernel took %.3f ms.\n", milliseconds);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
