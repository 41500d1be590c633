// Commands that read what earlier ones leave are submitted while those still run.

#include "work_test.h"

#include <i915_drm.h>

#include <atomic>
#include <cstring>

namespace {

using Times = ze_kernel_timestamp_result_t;
using Counts = std::array<uint32_t, 3>;

/// An immediate list whose engine is held by a kernel until finish().
class HeldList : public Bench {
public:
    HeldList() {
        modules.emplace(device, createModule("counts"));
        launch(list, "wait_for_flag", 1, nullptr, flag_.get());
        before_ = control::Card().ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2);
    }

    /// Only i915 shows each submission.
    uint64_t submissions() const { return control::Card().ioctls(DRM_IOCTL_I915_GEM_EXECBUFFER2) - before_; }

    void finish() const {
        std::atomic_ref(flag_[0]).store(1);
        CHECK(zeCommandListHostSynchronize(list, forever));
    }

    template <class T>
    zello::Buffer<T> onHost(size_t count, const T &value = {}) const {
        auto memory = allocate<T>(ZE_MEMORY_TYPE_HOST, count);
        std::fill_n(memory.get(), count, value);
        return memory;
    }

    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(Group::Compute, asynchronous);

private:
    const zello::Buffer<int> flag_ = zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    uint64_t before_ = 0;
};

/// What the kernels of counts.cl report.
std::vector<uint32_t> reportOf(const Counts &size, const Counts &groups) {
    std::vector<uint32_t> report(8);
    if (std::ranges::count(groups, 0) != 0)
        return report;
    report[0] = 1;
    for (uint32_t d = 0; d < 3; ++d) {
        report[2 + d] = groups[d];
        report[5 + d] = groups[d] * size[d];
        report[0] *= report[5 + d];
        report[1] = d == 0 || report[5 + d] > 1 ? d + 1 : report[1];
    }
    return report;
}

EMULATED_TEST(IndirectLaunch, TellsItsKernelCountsThatWereNotKnownAtSubmission, "b580", "a380-i915",
              "max1550x2", "tgl-i915") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    const std::vector<std::pair<Counts, Counts>> shapes{
        {{1, 1, 1}, {1, 1, 1}}, {{7, 1, 1}, {5, 1, 1}}, {{13, 1, 1}, {2, 3, 1}}, {{2, 1, 1}, {1, 1, 4}},
        {{3, 5, 1}, {4, 1, 1}}, {{3, 1, 6}, {3, 2, 1}}, {{4, 2, 1}, {3, 0, 2}}};
    for (const char *name : {"report", "report_in_call"}) {
        HeldList held;
        const auto counts = held.onHost<Counts>(shapes.size());
        const auto out = held.allocate<std::array<uint32_t, 9>>(ZE_MEMORY_TYPE_SHARED, shapes.size());
        for (size_t i = 0; i < shapes.size(); ++i) {
            out[i] = {};
            const auto kernel = zello::createKernel(held.modules.at(held.device), name, &out[i]);
            CHECK(zeKernelSetGroupSize(kernel, shapes[i].first[0], shapes[i].first[1], shapes[i].first[2]));
            CHECK(zeCommandListAppendLaunchKernelIndirect(
                held.list, kernel, reinterpret_cast<ze_group_count_t *>(&counts[i]), nullptr, 0, nullptr));
        }
        // The watchdog's limit holds back all but the first few launches of unknown size.
        EXPECT_EQ(held.submissions() != 0, onI915);
        for (size_t i = 0; i < shapes.size(); ++i)
            counts[i] = shapes[i].second;
        held.finish();
        for (size_t i = 0; i < shapes.size(); ++i)
            EXPECT_EQ(std::vector(out[i].begin(), out[i].begin() + 8),
                      reportOf(shapes[i].first, shapes[i].second))
                << name << ", shape " << i;
    }
}

EMULATED_TEST(IndirectLaunch, OfSeveralKernelsIsSubmittedBeforeTheirNumberIsKnown, "b580", "a380-i915") {
    HeldList held;
    const auto number = held.onHost<uint32_t>(1);
    const auto counts = held.onHost<ze_group_count_t>(2, {3, 1, 1});
    const auto out = held.allocate<std::array<uint32_t, 8>>(ZE_MEMORY_TYPE_SHARED, 2);
    out[0] = out[1] = {};
    const auto first = zello::createKernel(held.modules.at(held.device), "report", &out[0]);
    const auto second = zello::createKernel(held.modules.at(held.device), "report", &out[1]);
    std::array<ze_kernel_handle_t, 2> kernels{first, second};
    for (ze_kernel_handle_t kernel : kernels)
        CHECK(zeKernelSetGroupSize(kernel, 2, 1, 1));
    CHECK(zeCommandListAppendLaunchMultipleKernelsIndirect(held.list, 2, kernels.data(), number.get(),
                                                           counts.get(), nullptr, 0, nullptr));
    EXPECT_EQ(held.submissions() != 0, onI915);
    number[0] = 1;
    held.finish();
    EXPECT_EQ(out[0][0], 6);
    EXPECT_EQ(out[1][0], 0);
}

EMULATED_TEST(TimestampQuery, IsSubmittedBeforeItsEventsAreSignalled, "b580", "a380-i915", "max1550x2") {
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    HeldList held;
    const auto pool = held.createEventPool(2, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto running = zello::createEvent(pool, 0), over = zello::createEvent(pool, 1);
    const auto scratch = held.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 9);
    const char zero = 0;
    CHECK(zeCommandListAppendMemoryFill(held.createImmediateList(Group::CopyOnly, synchronous), scratch.get(),
                                        &zero, 1, 4, over, 0, nullptr));
    held.launch(held.list, "report", 1, running, scratch.get());

    // Enough for several segments of the ring.
    std::vector<ze_event_handle_t> events(1000, running);
    events[1] = over;
    const auto times = held.onHost<Times>(events.size(), {{~0ULL, ~0ULL}, {~0ULL, ~0ULL}});
    const uint64_t before = held.submissions();
    CHECK(zeCommandListAppendQueryKernelTimestamps(held.list, events.size(), events.data(), times.get(),
                                                   nullptr, nullptr, 0, nullptr));
    EXPECT_EQ(held.submissions() > before, onI915);
    held.finish();
    for (size_t i = 0; i < events.size(); ++i) {
        Times expected{};
        CHECK(zeEventQueryKernelTimestamp(events[i], &expected));
        EXPECT_NE(expected.global.kernelEnd, 0);
        ASSERT_EQ(std::memcmp(&times[i], &expected, sizeof expected), 0) << i;
    }
}

EMULATED_TEST(TimestampQuery, GetsTheTimesOfEachUseOfAnEvent, "b580", "a380-i915") {
    HeldList held;
    const auto pool = held.createEventPool(1, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto event = zello::createEvent(pool, 0);
    ze_event_handle_t handle = event;
    const auto scratch = held.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 9);
    const auto times = held.onHost<Times>(3);
    for (size_t i = 0; i < 3; ++i) {
        held.launch(held.list, "report", 1, event, scratch.get());
        CHECK(zeCommandListAppendQueryKernelTimestamps(held.list, 1, &handle, &times[i], nullptr, nullptr, 1,
                                                       &handle));
        CHECK(zeCommandListAppendEventReset(held.list, event));
    }
    held.finish();
    EXPECT_LT(times[0].global.kernelStart, times[1].global.kernelStart);
    EXPECT_LT(times[1].global.kernelStart, times[2].global.kernelStart);
}

EMULATED_TEST(TimestampQuery, GetsTheTimesOfASignalFromAQueueThatItWaitsFor, "b580", "a380-i915") {
    HeldList held;
    const auto pool = held.createEventPool(2, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    const auto event = zello::createEvent(pool, 0), again = zello::createEvent(pool, 1);
    ze_event_handle_t handle = event, awaited = again;
    const auto scratch = held.allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 9);
    const auto times = held.onHost<Times>(1);
    const auto other = held.createImmediateList(Group::Compute, asynchronous);
    held.launch(held.list, "report", 1, event, scratch.get());
    CHECK(zeCommandListAppendWaitOnEvents(other, 1, &handle));
    CHECK(zeCommandListAppendEventReset(other, event));
    held.launch(other, "report", 1, event, scratch.get());
    CHECK(zeCommandListAppendSignalEvent(other, again));
    CHECK(zeCommandListAppendQueryKernelTimestamps(held.list, 1, &handle, times.get(), nullptr, nullptr, 1,
                                                   &awaited));
    held.finish();
    Times expected{};
    CHECK(zeEventQueryKernelTimestamp(event, &expected));
    EXPECT_EQ(times[0].global.kernelStart, expected.global.kernelStart);
}

} // namespace
