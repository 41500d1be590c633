// Runs under nadir-emulate, on b580 and max1550x2.
#include "emulator/tests/batches.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <xe_drm.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace nadir::emulator::tests {
namespace {

using namespace std::chrono_literals;

/// One buffer holds the batch, its data and its fence.
class XeBatch : public testing::Test {
protected:
    static constexpr std::uint32_t gpuAddress = 0x100000;
    static constexpr std::uint32_t elsewhere = 0x200000;
    static constexpr std::uint32_t dataWord = 1000;
    static constexpr std::uint32_t dataAddress = gpuAddress + 4 * dataWord;
    static constexpr std::uint32_t fenceWord = 2000;

    explicit XeBatch(std::uint16_t coherentIndex) : coherent(coherentIndex) {}

    void start(std::uint32_t vmFlags = DRM_XE_VM_CREATE_FLAG_LR_MODE,
               drm_xe_engine_class_instance engine = {DRM_XE_ENGINE_CLASS_COPY}) {
        space_ = {.flags = vmFlags};
        ASSERT_EQ(call(node, DRM_IOCTL_XE_VM_CREATE, space_), 0);
        buffer = {.size = bufferSize, .placement = 1, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WB};
        ASSERT_EQ(call(node, DRM_IOCTL_XE_GEM_CREATE, buffer), 0);
        drm_xe_gem_mmap_offset where{.handle = buffer.handle};
        ASSERT_EQ(call(node, DRM_IOCTL_XE_GEM_MMAP_OFFSET, where), 0);
        words = mapWords(node.get(), where.offset);
        ASSERT_EQ(
            bind({.obj = buffer.handle, .pat_index = coherent, .range = bufferSize, .addr = gpuAddress}), 0);
        queue_ = {.width = 1, .num_placements = 1, .vm_id = space_.vm_id, .instances = pointerTo(&engine)};
        ASSERT_EQ(call(node, DRM_IOCTL_XE_EXEC_QUEUE_CREATE, queue_), 0);
    }

    int bind(const drm_xe_vm_bind_op &operation) {
        drm_xe_vm_bind request{.vm_id = space_.vm_id, .num_binds = 1};
        request.bind = operation;
        return call(node, DRM_IOCTL_XE_VM_BIND, request);
    }

    int bindOwn(const void *memory, std::uint32_t flags = 0) {
        drm_xe_vm_bind_op operation{.pat_index = coherent,
                                    .range = 4096,
                                    .addr = elsewhere,
                                    .op = DRM_XE_VM_BIND_OP_MAP_USERPTR,
                                    .flags = flags};
        operation.userptr = pointerTo(memory);
        return bind(operation);
    }

    int submit(std::initializer_list<std::uint32_t> batch) {
        *std::ranges::copy(batch, words.begin()).out = batchEnd;
        drm_xe_sync done{.type = DRM_XE_SYNC_TYPE_USER_FENCE,
                         .flags = DRM_XE_SYNC_FLAG_SIGNAL,
                         .timeline_value = ++submitted_};
        done.addr = gpuAddress + 4 * fenceWord;
        return call(node, DRM_IOCTL_XE_EXEC,
                    drm_xe_exec{0, queue_.exec_queue_id, 1, pointerTo(&done), gpuAddress, 1});
    }

    int wait(std::chrono::nanoseconds timeout = 20s) {
        return call(node, DRM_IOCTL_XE_WAIT_USER_FENCE,
                    drm_xe_wait_user_fence{.addr = pointerTo(&words[fenceWord]),
                                           .value = submitted_,
                                           .mask = UINT64_MAX,
                                           .timeout = timeout.count(),
                                           .exec_queue_id = queue_.exec_queue_id});
    }

    int run(std::initializer_list<std::uint32_t> batch) {
        const int error = submit(batch);
        return error ? error : wait();
    }

    /// Submits a batch that waits for the data to be 1.
    void park() {
        ASSERT_EQ(submit({waitForEqual, 1, dataAddress, 0, 0}), 0);
        ASSERT_EQ(wait(5ms), ETIME);
    }

    const std::uint16_t coherent;
    const control::Card card;
    const os::Descriptor node{open("/dev/dri/renderD128", O_RDWR)};
    drm_xe_gem_create buffer{};
    std::span<std::uint32_t> words;

private:
    drm_xe_vm_create space_{};
    drm_xe_exec_queue_create queue_{};
    std::uint64_t submitted_ = 0;
};

struct B580Batch : XeBatch {
    B580Batch() : XeBatch(2) {}
};
struct Max1550Batch : XeBatch {
    Max1550Batch() : XeBatch(3) {}
};

TEST_F(B580Batch, AStoreReachesTheProgramsMemory) {
    alignas(4096) static std::array<std::uint32_t, 1024> own{};
    start();
    ASSERT_EQ(bindOwn(own.data()), 0);
    EXPECT_EQ(run({storeDword, elsewhere + 400, 0, 0xc0ffee}), 0);
    EXPECT_EQ(own[100], 0xc0ffee);
}

TEST_F(B580Batch, AnUnmappedAddressBansTheQueue) {
    start();
    EXPECT_EQ(run({storeDword, elsewhere, 0, 1}), EIO);
    EXPECT_TRUE(faultedWith("MI_STORE_DATA_IMM at 0x100000: a write to 0x200000, which is not mapped"));
    EXPECT_EQ(run({}), ECANCELED);
}

TEST_F(B580Batch, ReadOnlyMemoryIsBoundOnlyAsSuchAndFaultsAStore) {
    start();
    const void *constant = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    EXPECT_EQ(bindOwn(constant), EFAULT);
    ASSERT_EQ(bindOwn(constant, DRM_XE_VM_BIND_FLAG_READONLY), 0);
    EXPECT_EQ(run({storeDword, elsewhere, 0, 1}), EIO);
    EXPECT_TRUE(faultedWith("read-only"));
}

TEST_F(B580Batch, CachedMemoryNeedsACoherentPageAttribute) {
    constexpr std::uint16_t uncached = 3;
    start();
    EXPECT_EQ(bind({.obj = buffer.handle, .pat_index = uncached, .range = bufferSize, .addr = elsewhere}),
              EINVAL);
}

TEST_F(B580Batch, UnknownAndMisplacedCommandsFault) {
    constexpr std::uint32_t pipeControl = 0x7a000004;
    constexpr std::uint32_t loadRegister = 0x11000001;
    constexpr std::uint32_t renderEnginesRegister = 0x2600;
    start();
    EXPECT_EQ(run({0x1f800000}), EIO);
    EXPECT_TRUE(faultedWith("0x1f800000 is no command"));
    start();
    EXPECT_EQ(run({pipeControl, 0, 0, 0, 0, 0}), EIO);
    EXPECT_TRUE(faultedWith("PIPE_CONTROL at 0x100000: this engine does not have it"));
    start();
    EXPECT_EQ(run({loadRegister, renderEnginesRegister, 1}), EIO);
    EXPECT_TRUE(faultedWith("register 0x2600 is not one of this engine's"));
}

TEST_F(B580Batch, ASemaphoreHoldsTheBatchAndKeepsTheEngineBusy) {
    start();
    park();
    words[dataWord] = 1;
    EXPECT_EQ(wait(), 0);
    std::ifstream info("/proc/self/fdinfo/" + std::to_string(node.get()));
    std::string word;
    while (info >> word && word != "drm-cycles-bcs:") {
    }
    std::uint64_t cycles = 0;
    info >> cycles;
    EXPECT_GE(cycles, 19'200) << "a millisecond";
}

TEST_F(B580Batch, OnlyAJobThatIsNotLongRunningTimesOut) {
    start();
    park();
    control::advanceClock(6s);
    EXPECT_EQ(wait(5ms), ETIME);
    start(0);
    park();
    control::advanceClock(6s);
    EXPECT_EQ(wait(), EIO);
    EXPECT_TRUE(faultedWith("has not ended in 5000 ms"));
}

TEST_F(B580Batch, AHangEndsInAReset) {
    start();
    card.hang(10ms);
    EXPECT_EQ(run({storeDword, dataAddress, 0, 1}), EIO);
    EXPECT_EQ(words[dataWord], 0);
    start();
    EXPECT_EQ(run({}), 0);
}

TEST_F(B580Batch, UnpluggingEndsAWait) {
    start();
    park();
    const std::uint64_t waits = card.ioctls(DRM_IOCTL_XE_WAIT_USER_FENCE);
    const std::jthread hand([&] {
        while (card.ioctls(DRM_IOCTL_XE_WAIT_USER_FENCE) == waits)
            std::this_thread::yield();
        card.unplug();
    });
    EXPECT_EQ(wait(), EIO);
    EXPECT_EQ(run({}), ENODEV);
}

TEST_F(B580Batch, IoctlsFailAsScriptedAndAreCounted) {
    start();
    const std::uint64_t before = control::ioctlCount();
    card.failIoctls(DRM_IOCTL_XE_EXEC, ENOMEM, 2, 1);
    EXPECT_EQ(run({}), 0);
    EXPECT_EQ(run({}), ENOMEM);
    EXPECT_EQ(run({}), ENOMEM);
    EXPECT_EQ(run({}), 0);
    EXPECT_EQ(control::ioctlCount() - before, 6);
    EXPECT_EQ(card.executed("bcs0").batches, 2);
}

TEST_F(B580Batch, MemoryIsFullUntilTheLastUserOfABufferLetsGo) {
    const drm_xe_gem_create large{
        .size = 8ULL << 30, .placement = 2, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WC};
    start();
    drm_xe_gem_create first = large;
    ASSERT_EQ(call(node, DRM_IOCTL_XE_GEM_CREATE, first), 0);
    ASSERT_EQ(bind({.obj = first.handle, .range = 4096, .addr = elsewhere}), 0);
    ASSERT_EQ(call(node, DRM_IOCTL_GEM_CLOSE, drm_gem_close{first.handle}), 0);
    EXPECT_EQ(call(node, DRM_IOCTL_XE_GEM_CREATE, drm_xe_gem_create(large)), ENOMEM);
    ASSERT_EQ(bind({.range = 4096, .addr = elsewhere, .op = DRM_XE_VM_BIND_OP_UNMAP}), 0);
    EXPECT_EQ(call(node, DRM_IOCTL_XE_GEM_CREATE, drm_xe_gem_create(large)), 0);
}

TEST_F(Max1550Batch, EachTileCountsItsOwnWork) {
    start(0, {DRM_XE_ENGINE_CLASS_COPY, 3, 1});
    EXPECT_EQ(run({memSet, 4, 0, 0, dataAddress + 1, 0, 0xab000000}), 0);
    EXPECT_EQ(words[dataWord], 0xababab00);
    EXPECT_EQ(words[dataWord + 1], 0x0000abab);
    EXPECT_EQ(card.executed("bcs3", 1).blits, 1);
    EXPECT_EQ(card.executed("bcs3", 0).commands, 0);
}

TEST_F(Max1550Batch, ADmaBufReachesAnotherCardAndAnotherProcess) {
    const os::Descriptor other(open(control::Card(1).renderNode().c_str(), O_RDWR));
    drm_xe_gem_create theirs{.size = bufferSize, .placement = 2, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WC};
    ASSERT_EQ(call(other, DRM_IOCTL_XE_GEM_CREATE, theirs), 0);
    drm_prime_handle shared{.handle = theirs.handle, .flags = DRM_RDWR};
    ASSERT_EQ(call(other, DRM_IOCTL_PRIME_HANDLE_TO_FD, shared), 0);
    const os::Descriptor dmaBuf(shared.fd);
    ASSERT_EQ(call(other, DRM_IOCTL_PRIME_HANDLE_TO_FD, shared), 0);
    const os::Descriptor again(shared.fd);
    std::array<struct stat, 2> status{};
    ASSERT_EQ(fstat(dmaBuf.get(), &status[0]) | fstat(again.get(), &status[1]), 0);
    EXPECT_EQ(status[0].st_ino, status[1].st_ino);
    EXPECT_EQ(lseek(dmaBuf.get(), 0, SEEK_END), bufferSize);

    EXPECT_EQ(open(("/proc/self/fd/" + std::to_string(dmaBuf.get())).c_str(), O_RDWR) < 0 ? errno : 0, ENXIO);

    start();
    ASSERT_EQ(call(node, DRM_IOCTL_PRIME_FD_TO_HANDLE, shared), 0);
    ASSERT_EQ(bind({.obj = shared.handle, .pat_index = coherent, .range = bufferSize, .addr = elsewhere}), 0);
    EXPECT_EQ(run({storeDword, elsewhere + 8, 0, 42}), 0);
    const pid_t child = fork();
    if (child == 0)
        _exit(static_cast<int>(mapWords(dmaBuf.get(), 0)[2]));
    int result = 0;
    ASSERT_EQ(waitpid(child, &result, 0), child);
    EXPECT_EQ(WEXITSTATUS(result), 42);

    card.refusePeers();
    EXPECT_EQ(call(node, DRM_IOCTL_PRIME_FD_TO_HANDLE, shared), EOPNOTSUPP);
}

} // namespace
} // namespace nadir::emulator::tests
