// Runs under nadir-emulate, on a380-i915.
#include "emulator/tests/batches.h"

#include <i915_drm.h>

#include <algorithm>

namespace nadir::emulator::tests {
namespace {

class A380Batch : public testing::Test {
protected:
    static constexpr std::uint32_t targetAddress = 0x200000;

    struct Buffer {
        drm_i915_gem_exec_object2 entry;
        std::span<std::uint32_t> words;
    };

    Buffer create(std::uint64_t address) {
        drm_i915_gem_create buffer{.size = bufferSize};
        EXPECT_EQ(call(node, DRM_IOCTL_I915_GEM_CREATE, buffer), 0);
        drm_i915_gem_mmap_offset where{.handle = buffer.handle, .flags = I915_MMAP_OFFSET_FIXED};
        EXPECT_EQ(call(node, DRM_IOCTL_I915_GEM_MMAP_OFFSET, where), 0);
        return {{.handle = buffer.handle, .offset = address, .flags = EXEC_OBJECT_PINNED},
                mapWords(node.get(), where.offset)};
    }

    int submit(std::initializer_list<std::uint32_t> commands, std::vector<drm_i915_gem_exec_object2> list) {
        *std::ranges::copy(commands, batch_.words.begin()).out = batchEnd;
        list.push_back(batch_.entry);
        return call(node, DRM_IOCTL_I915_GEM_EXECBUFFER2,
                    drm_i915_gem_execbuffer2{.buffers_ptr = pointerTo(list.data()),
                                             .buffer_count = static_cast<std::uint32_t>(list.size()),
                                             .flags = I915_EXEC_BLT});
    }

    int wait(std::int64_t timeoutNs = 20'000'000'000) {
        return call(node, DRM_IOCTL_I915_GEM_WAIT, drm_i915_gem_wait{batch_.entry.handle, 0, timeoutNs});
    }

    std::uint32_t blamedBatches() {
        drm_i915_reset_stats stats{};
        EXPECT_EQ(call(node, DRM_IOCTL_I915_GET_RESET_STATS, stats), 0);
        return stats.batch_active;
    }

    const os::Descriptor node{open("/dev/dri/renderD128", O_RDWR)};
    const Buffer target = create(targetAddress);

private:
    const Buffer batch_ = create(0x100000);
};

TEST_F(A380Batch, OnlyTheListedObjectsAreResident) {
    ASSERT_EQ(submit({storeDword, targetAddress, 0, 1}, {target.entry}) | wait(), 0);
    EXPECT_EQ(blamedBatches(), 0);
    ASSERT_EQ(submit({storeDword, targetAddress, 0, 2}, {}) | wait(), 0);
    EXPECT_EQ(target.words[0], 1);
    EXPECT_EQ(blamedBatches(), 1);
    EXPECT_TRUE(faultedWith("a write to 0x200000, which is not mapped"));
}

TEST_F(A380Batch, PinnedObjectsMayNotOverlap) {
    EXPECT_EQ(submit({}, {target.entry, create(targetAddress + 4096).entry}), EINVAL);
}

TEST_F(A380Batch, ACommandOfALaterGenerationFaults) {
    ASSERT_EQ(submit({memSet, 3, 0, 0, targetAddress, 0, 0}, {target.entry}) | wait(), 0);
    EXPECT_TRUE(faultedWith("MEM_SET is not a command of this GPU"));
}

TEST_F(A380Batch, AResetBansAContextThatCannotRecover) {
    ASSERT_EQ(call(node, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
                   drm_i915_gem_context_param{.param = I915_CONTEXT_PARAM_RECOVERABLE}),
              0);
    ASSERT_EQ(submit({waitForEqual, 1, targetAddress, 0, 0}, {target.entry}), 0);
    EXPECT_EQ(wait(5'000'000), ETIME);
    control::Card().resetEngines();
    EXPECT_EQ(wait(), 0);
    EXPECT_EQ(blamedBatches(), 1);
    EXPECT_EQ(submit({}, {}), EIO);
}

} // namespace
} // namespace nadir::emulator::tests
