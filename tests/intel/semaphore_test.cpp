// External semaphores. The test plays Vulkan's part, with sync objects of its own.

#include "support/driver_function.h"
#include "work_test.h"

#include <drm.h>
#include <fcntl.h>
#include <sys/ioctl.h>

namespace {

constexpr auto binary = ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_OPAQUE_FD;
constexpr auto timeline = ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_VK_TIMELINE_SEMAPHORE_FD;

ze_result_t importSemaphore(ze_device_handle_t device, uint32_t flags, int descriptor,
                            ze_external_semaphore_ext_handle_t &semaphore) {
    const ze_external_semaphore_fd_ext_desc_t file{ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_FD_EXT_DESC, nullptr,
                                                   descriptor};
    const ze_external_semaphore_ext_desc_t desc{ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_EXT_DESC, &file, flags};
    return zeDeviceImportExternalSemaphoreExt(device, &desc, &semaphore);
}

/// One semaphore, from both sides. Point 0 is a binary one's state.
struct SemaphoreBench : Bench {
    SemaphoreBench(const std::string &path, uint32_t flags) : node(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
        drm_syncobj_create created{};
        EXPECT_EQ(ioctl(node, DRM_IOCTL_SYNCOBJ_CREATE, &created), 0);
        object = created.handle;
        drm_syncobj_handle exported{.handle = object};
        EXPECT_EQ(ioctl(node, DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD, &exported), 0);
        CHECK(importSemaphore(device, flags, exported.fd, semaphore));
        EXPECT_EQ(fcntl(exported.fd, F_GETFD), -1) << "the driver owns the descriptor now";
    }

    void signalOutside(uint64_t point) const {
        drm_syncobj_timeline_array request{.handles = std::bit_cast<uintptr_t>(&object),
                                           .points = std::bit_cast<uintptr_t>(&point),
                                           .count_handles = 1};
        EXPECT_EQ(ioctl(node, DRM_IOCTL_SYNCOBJ_TIMELINE_SIGNAL, &request), 0);
    }

    bool hasReached(uint64_t point, bool waits = false) const {
        drm_syncobj_timeline_wait request{.handles = std::bit_cast<uintptr_t>(&object),
                                          .points = std::bit_cast<uintptr_t>(&point),
                                          .timeout_nsec = waits ? INT64_MAX : 0,
                                          .count_handles = 1,
                                          .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT};
        return ioctl(node, DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &request) == 0;
    }

    ze_result_t appendWait(ze_command_list_handle_t to, uint64_t value, ze_event_handle_t done = nullptr) {
        ze_external_semaphore_wait_params_ext_t wait{ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_WAIT_PARAMS_EXT,
                                                     nullptr, value};
        return zeCommandListAppendWaitExternalSemaphoreExt(to, 1, &semaphore, &wait, done, 0, nullptr);
    }

    void appendSignal(uint64_t value) {
        ze_external_semaphore_signal_params_ext_t signal{
            ZE_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS_EXT, nullptr, value};
        CHECK(
            zeCommandListAppendSignalExternalSemaphoreExt(list, 1, &semaphore, &signal, nullptr, 0, nullptr));
    }

    const int node;
    uint32_t object = 0;
    ze_external_semaphore_ext_handle_t semaphore = nullptr;
    const zello::Buffer<int> sum = zeros<int>(ZE_MEMORY_TYPE_SHARED, 1);
    const zello::Owned<ze_command_list_handle_t> list = createImmediateList(Group::Compute, asynchronous);
};

void takeTurnsOnATimeline(const std::string &node) {
    SemaphoreBench bench(node, timeline);
    CHECK(bench.appendWait(bench.list, 0));
    for (int turn = 0; turn < 3; ++turn) {
        CHECK(bench.appendWait(bench.list, 10 * turn + 5));
        bench.launch(bench.list, "add", 1, nullptr, bench.sum.get(), 1);
        bench.appendSignal(10 * turn + 10);
    }
    CHECK(zeDeviceReleaseExternalSemaphoreExt(bench.semaphore));
    for (int turn = 0; turn < 3; ++turn) {
        bench.signalOutside(10 * turn + 4);
        EXPECT_EQ(zeCommandListHostSynchronize(bench.list, briefly), ZE_RESULT_NOT_READY);
        EXPECT_EQ(bench.sum[0], turn);
        bench.signalOutside(10 * turn + 6);
        // Nothing calls the driver meanwhile.
        ASSERT_TRUE(bench.hasReached(10 * turn + 10, true));
        EXPECT_EQ(bench.sum[0], turn + 1);
    }
}

EMULATED_TEST(Semaphores, TakeTurnsOnATimelineOnXe, "b580") {
    takeTurnsOnATimeline(card.renderNode());
}

EMULATED_TEST(Semaphores, TakeTurnsOnATimelineOnI915, "a380-i915") {
    takeTurnsOnATimeline(card.renderNode());
}

EMULATED_TEST(Semaphores, ThatAreBinaryReleaseOneWaitForEachSignal, "b580") {
    SemaphoreBench bench(card.renderNode(), binary);
    const auto pool = bench.createEventPool(1);
    const auto first = zello::createEvent(pool, 0);
    CHECK(bench.appendWait(bench.list, 7, first));
    CHECK(bench.appendWait(bench.list, 7));
    bench.signalOutside(0);
    CHECK(zeEventHostSynchronize(first, forever));
    EXPECT_EQ(zeCommandListHostSynchronize(bench.list, briefly), ZE_RESULT_NOT_READY);
    bench.signalOutside(0);
    CHECK(zeCommandListHostSynchronize(bench.list, forever));
    EXPECT_FALSE(bench.hasReached(0));
    bench.appendSignal(7);
    CHECK(zeCommandListHostSynchronize(bench.list, forever));
    EXPECT_TRUE(bench.hasReached(0));
}

EMULATED_TEST(Semaphores, AreRefusedWhereTheyCannotWork, "b580") {
    SemaphoreBench bench(card.renderNode(), timeline);
    ze_external_semaphore_ext_handle_t other = nullptr;
    EXPECT_REFUSED(importSemaphore(bench.device, timeline, bench.node, other), INVALID_ARGUMENT,
                   "not a DRM sync object");
    EXPECT_REFUSED(
        importSemaphore(bench.device, ZE_EXTERNAL_SEMAPHORE_EXT_FLAG_D3D12_FENCE, bench.node, other),
        UNSUPPORTED_ENUMERATION, "OPAQUE_FD");
    EXPECT_NE(fcntl(bench.node, F_GETFD), -1);
    EXPECT_REFUSED(bench.appendWait(bench.createList(Group::Compute), 1), INVALID_ARGUMENT, "immediate");

    const auto capturing = bench.createImmediateList(Group::Compute, asynchronous);
    CHECK(FROM_DRIVER(zeCommandListBeginGraphCaptureExt)(capturing, nullptr));
    EXPECT_REFUSED(bench.appendWait(capturing, 1), GRAPH_CAPTURE_UNSUPPORTED, "external semaphores");
    // A list that is destroyed while it waits leaves nothing behind to hang on.
    CHECK(bench.appendWait(bench.list, 1));
}

} // namespace
