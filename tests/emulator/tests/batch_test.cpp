// Runs under nadir-emulate, on b580.
#include "os_interface/linux/descriptor.h"

#include <gtest/gtest.h>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <xe_drm.h>

#include <array>

namespace {

class B580Batch : public testing::Test {
protected:
    static constexpr std::uint32_t gpuAddress = 0x10000;

    void SetUp() override {
        drm_xe_vm_create space{};
        ASSERT_EQ(ioctl(node_.get(), DRM_IOCTL_XE_VM_CREATE, &space), 0);
        drm_xe_vm_bind binding{.vm_id = space.vm_id, .num_binds = 1};
        binding.bind.pat_index = 2;
        binding.bind.userptr = reinterpret_cast<std::uintptr_t>(page.data());
        binding.bind.range = sizeof page;
        binding.bind.addr = gpuAddress;
        binding.bind.op = DRM_XE_VM_BIND_OP_MAP_USERPTR;
        ASSERT_EQ(ioctl(node_.get(), DRM_IOCTL_XE_VM_BIND, &binding), 0);
        const drm_xe_engine_class_instance engine{DRM_XE_ENGINE_CLASS_COPY};
        queue_ = {.width = 1,
                  .num_placements = 1,
                  .vm_id = space.vm_id,
                  .instances = reinterpret_cast<std::uintptr_t>(&engine)};
        ASSERT_EQ(ioctl(node_.get(), DRM_IOCTL_XE_EXEC_QUEUE_CREATE, &queue_), 0);
    }

    /// Runs the page as a batch, and returns the errno of the submission or of the wait.
    int run() {
        constexpr size_t fenceWord = 1000;
        drm_xe_sync done{
            .type = DRM_XE_SYNC_TYPE_USER_FENCE, .flags = DRM_XE_SYNC_FLAG_SIGNAL, .timeline_value = 1};
        done.addr = gpuAddress + 4 * fenceWord;
        drm_xe_exec batch{0, queue_.exec_queue_id, 1, reinterpret_cast<std::uintptr_t>(&done), gpuAddress, 1};
        drm_xe_wait_user_fence wait{.addr = reinterpret_cast<std::uintptr_t>(&page[fenceWord]),
                                    .value = 1,
                                    .mask = 1,
                                    .timeout = 10'000'000'000,
                                    .exec_queue_id = queue_.exec_queue_id};
        return ioctl(node_.get(), DRM_IOCTL_XE_EXEC, &batch) ||
                       ioctl(node_.get(), DRM_IOCTL_XE_WAIT_USER_FENCE, &wait)
                   ? errno
                   : 0;
    }

    alignas(4096) static inline std::array<std::uint32_t, 1024> page{};

private:
    nadir::os::Descriptor node_{open("/dev/dri/renderD128", O_RDWR)};
    drm_xe_exec_queue_create queue_{};
};

constexpr std::uint32_t storeDword = 0x10000002;
constexpr std::uint32_t batchEnd = 0x05000000;

TEST_F(B580Batch, AStoreReachesTheProgramsMemory) {
    page = {storeDword, gpuAddress + 400, 0, 0xc0ffee, batchEnd};
    EXPECT_EQ(run(), 0);
    EXPECT_EQ(page[100], 0xc0ffee);
}

TEST_F(B580Batch, AnUnmappedAddressBansTheQueue) {
    page = {storeDword, gpuAddress + 4096, 0, 1, batchEnd};
    EXPECT_EQ(run(), EIO);
    EXPECT_EQ(run(), ECANCELED);
}

} // namespace
