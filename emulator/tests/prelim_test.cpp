// Runs under nadir-emulate, on max1550x2-i915.
#include "emulator/drivers/prelim_interface.h"
#include "emulator/tests/batches.h"

namespace nadir::emulator::tests {
namespace {

class PrelimBinding : public testing::Test {
protected:
    static constexpr std::uint64_t start = 0x200000;

    PrelimBinding() {
        EXPECT_EQ(call(node_, DRM_IOCTL_I915_GEM_VM_CREATE, vm_), 0);
        EXPECT_EQ(call(node_, DRM_IOCTL_I915_GEM_CREATE, buffer_), 0);
        EXPECT_EQ(bind(start, bufferSize), 0);
    }

    int bind(std::uint64_t address, std::uint64_t bytes) {
        return call(node_, DRM_IOW(DRM_COMMAND_BASE + prelim::bind, prelim::Bind),
                    prelim::Bind{vm_.vm_id, buffer_.handle, address, 0, bytes, prelim::bindImmediately});
    }

    int unbind(std::uint64_t address, std::uint64_t bytes) {
        return call(node_, DRM_IOW(DRM_COMMAND_BASE + prelim::unbind, prelim::Bind),
                    prelim::Bind{vm_.vm_id, 0, address, 0, bytes});
    }

    /// On a new context, a batch that never ends.
    int spinOn(std::uint16_t computeEngine) {
        drm_i915_gem_mmap_offset where{.handle = buffer_.handle, .flags = I915_MMAP_OFFSET_WB};
        EXPECT_EQ(call(node_, DRM_IOCTL_I915_GEM_MMAP_OFFSET, where), 0);
        const std::array<std::uint32_t, 6> commands{waitForEqual, 1, start + 64, 0, 0, batchEnd};
        std::ranges::copy(commands, mapWords(node_.get(), where.offset).begin());
        drm_i915_gem_context_create_ext context{.flags = prelim::longRunningContext};
        EXPECT_EQ(call(node_, DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, context), 0);
        const std::array<std::uint16_t, 6> engines{0, 0, 0, 0, I915_ENGINE_CLASS_COMPUTE, computeEngine};
        for (drm_i915_gem_context_param parameter :
             {drm_i915_gem_context_param{context.ctx_id, 0, I915_CONTEXT_PARAM_VM, vm_.vm_id},
              {context.ctx_id, sizeof engines, I915_CONTEXT_PARAM_ENGINES, pointerTo(&engines)}})
            EXPECT_EQ(call(node_, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, parameter), 0);
        const drm_i915_gem_exec_object2 batch{.offset = start, .flags = EXEC_OBJECT_PINNED};
        return call(node_, DRM_IOCTL_I915_GEM_EXECBUFFER2,
                    drm_i915_gem_execbuffer2{
                        .buffers_ptr = pointerTo(&batch), .buffer_count = 1, .rsvd1 = context.ctx_id});
    }

private:
    const os::Descriptor node_{open("/dev/dri/renderD128", O_RDWR)};
    drm_i915_gem_vm_control vm_{};
    drm_i915_gem_create buffer_{.size = bufferSize};
};

TEST_F(PrelimBinding, IsNeitherReplacedNorCut) {
    EXPECT_EQ(bind(start + 4096, 4096), EEXIST);
    EXPECT_EQ(bind(2 * start, bufferSize + 4096), EINVAL);
    EXPECT_EQ(unbind(start, 4096), EINVAL);
    EXPECT_EQ(unbind(start, bufferSize), 0);
    EXPECT_EQ(unbind(start, bufferSize), ENOENT);
    EXPECT_EQ(spinOn(0), ENOENT);
}

TEST_F(PrelimBinding, ServesBothTilesWhoseSlicesGoToOneEngineEach) {
    EXPECT_EQ(spinOn(0), 0);
    EXPECT_EQ(spinOn(1), EBUSY);
    EXPECT_EQ(spinOn(5), 0);
    EXPECT_EQ(spinOn(4), EBUSY);
}

} // namespace
} // namespace nadir::emulator::tests
