// Work on i915. It has no call to bind memory: each submission lists every object, with its address.

#include "devices/intel/linux/i915_connection.h"

#include "base/error.h"
#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/connections.h"
#include "os_interface/clock.h"

#include <i915_drm.h>
#include <sys/mman.h>

#include <set>
#include <unordered_map>

namespace nadir::intel {
namespace {

/// The objects that are resident, in the form that a submission takes.
class ObjectList {
public:
    void add(Connection::Handle handle, const std::byte *address) {
        const std::lock_guard lock(mutex_);
        if (indices_.contains(handle))
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "the memory has an address in this process already, and i915 gives it no second one");
        // Nadir orders its own work, so the kernel is not to wait for other users of an object.
        objects_.push_back(
            {.handle = handle,
             .offset = addressOf(address),
             .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS | EXEC_OBJECT_ASYNC});
        try {
            indices_.emplace(handle, objects_.size() - 1);
            handles_.emplace(addressOf(address), handle);
        } catch (const std::bad_alloc &) {
            indices_.erase(handle);
            objects_.pop_back();
            throw;
        }
    }

    Connection::Handle remove(const std::byte *address) noexcept {
        const std::lock_guard lock(mutex_);
        const Connection::Handle handle = handles_.extract(addressOf(address)).mapped();
        moveToEnd(handle);
        objects_.pop_back();
        indices_.erase(handle);
        return handle;
    }

    /// Completes and makes the request. Returns 0, or errno.
    int submit(const GemConnection &connection, const uint32_t *batch, drm_i915_gem_execbuffer2 &request) {
        const std::lock_guard lock(mutex_);
        const auto [address, handle] = *handles_.lower_bound(addressOf(batch));
        moveToEnd(handle);
        request.buffers_ptr = addressOf(objects_.data());
        request.buffer_count = static_cast<uint32_t>(objects_.size());
        request.batch_start_offset = low(addressOf(batch) - address);
        return connection.tryCall(DRM_IOCTL_I915_GEM_EXECBUFFER2, &request);
    }

private:
    void moveToEnd(Connection::Handle handle) noexcept {
        size_t &index = indices_.find(handle)->second;
        std::swap(objects_[index], objects_.back());
        std::swap(index, indices_.find(objects_[index].handle)->second);
    }

    std::mutex mutex_;
    std::vector<drm_i915_gem_exec_object2> objects_;
    std::unordered_map<Connection::Handle, size_t> indices_;
    std::map<uint64_t, Connection::Handle, std::greater<>> handles_;
};

class I915Context final : public I915ContextBase {
public:
    I915Context(const GemConnection &owner, ObjectList &objects, uint32_t context)
        : I915ContextBase(owner, context), objects_(objects) {
        drm_syncobj_create timeline{};
        owner.call(DRM_IOCTL_SYNCOBJ_CREATE, &timeline, "create a context on the GPU");
        timeline_ = timeline.handle;
    }
    I915Context(const I915Context &) = delete;
    I915Context &operator=(const I915Context &) = delete;
    ~I915Context() override {
        drm_syncobj_destroy request{.handle = timeline_};
        connection().tryCall(DRM_IOCTL_SYNCOBJ_DESTROY, &request);
    }

    void execute(const uint32_t *start, uint64_t lastStep) override {
        const drm_i915_gem_exec_fence fence{timeline_, I915_EXEC_FENCE_SIGNAL};
        const drm_i915_gem_execbuffer_ext_timeline_fences fences{
            .base = {.name = DRM_I915_GEM_EXECBUFFER_EXT_TIMELINE_FENCES},
            .fence_count = 1,
            .handles_ptr = addressOf(&fence),
            .values_ptr = addressOf(&lastStep)};
        drm_i915_gem_execbuffer2 request{.cliprects_ptr = addressOf(&fences),
                                         .flags = I915_EXEC_NO_RELOC | I915_EXEC_USE_EXTENSIONS,
                                         .rsvd1 = id()};
        if (const int error = objects_.submit(connection(), start, request))
            GemConnection::failTo("submit work", error);
    }

    void sleep(const std::atomic<uint64_t> &progress, uint64_t step, std::chrono::nanoseconds time) override {
        // It waits for the first batch that ends with this step or a later one.
        drm_syncobj_timeline_wait request{.handles = addressOf(&timeline_),
                                          .points = addressOf(&step),
                                          .timeout_nsec =
                                              (os::Clock::now() + time).time_since_epoch().count(),
                                          .count_handles = 1,
                                          .flags = DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT};
        const int error = connection().tryCall(DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT, &request);
        // A batch that was cut off counts as ended too.
        if (error == 0 && progress < step)
            GemConnection::failTo("wait for work", EIO);
        if (error != 0 && error != ETIME && error != ENOMEM)
            GemConnection::failTo("wait for work", error);
    }

private:
    ObjectList &objects_;
    uint32_t timeline_ = 0;
};

class I915Connection final : public I915ConnectionBase {
public:
    I915Connection(std::shared_ptr<const os::DrmFile> file, const Hardware &hardware)
        : I915ConnectionBase(std::move(file), i915Driver(), 0), hardware_(hardware) {}

    void bind(const Binding &binding) override {
        if (!binding.whole)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "i915 maps physical memory only as a whole");
        if (binding.handle != 0) {
            objects_.add(binding.handle, binding.address);
            return;
        }
        const Handle handle = wrapPages(binding);
        const std::lock_guard lock(mutex_);
        try {
            pages_.insert(handle);
            objects_.add(handle, binding.address);
        } catch (...) {
            pages_.erase(handle);
            closeObject(handle);
            throw;
        }
    }

    void unbind(std::byte *address, size_t) noexcept override {
        const Handle handle = objects_.remove(address);
        const std::lock_guard lock(mutex_);
        if (pages_.erase(handle) != 0)
            closeObject(handle);
    }

    bool bindsParts() const override { return false; }
    bool allowsPolling() const override { return false; }
    bool hasWatchdog() const override { return true; }

    std::unique_ptr<Context> createContext(const Engine &engine, backend::Priority priority) override {
        const auto context = createKernelContext(engine, priority, 0);
        return context ? std::make_unique<I915Context>(*this, objects_, *context) : nullptr;
    }

private:
    int createObject(size_t size, Placement placement, Handle &handle) override {
        using enum Placement::Kind;
        const std::array<drm_i915_gem_memory_class_instance, 2> regions{
            {{I915_MEMORY_CLASS_DEVICE, 0}, {I915_MEMORY_CLASS_SYSTEM, 0}}};
        // Where the CPU sees only a part of local memory, the kernel needs somewhere to move the object to.
        const bool visible = placement.kind == VisibleLocal;
        // An integrated GPU snoops for every object that does not have a PAT index of its own. Before Meteor
        // Lake it shares the CPU's last cache, and i915 takes no index.
        const bool isUnsnooped = placement.kind == Local && !hardware_.isDiscrete() &&
                                 hardware_.product.ipVersion >= ipVersion(12, 70);
        const drm_i915_gem_create_ext_set_pat pat{
            .base = {.name = I915_GEM_CREATE_EXT_SET_PAT},
            .pat_index = hardware_.generation().memory.integratedPats[static_cast<size_t>(Coherence::None)]};
        const drm_i915_gem_create_ext_memory_regions wish{
            .base = {.name = I915_GEM_CREATE_EXT_MEMORY_REGIONS},
            .num_regions = visible ? 2U : 1U,
            .regions = addressOf(&regions[placement.kind == System || !hardware_.isDiscrete() ? 1 : 0])};
        drm_i915_gem_create_ext request{.size = size,
                                        .flags =
                                            visible ? uint32_t{I915_GEM_CREATE_EXT_FLAG_NEEDS_CPU_ACCESS} : 0,
                                        .extensions = isUnsnooped ? addressOf(&pat) : addressOf(&wish)};
        const int error = tryCall(DRM_IOCTL_I915_GEM_CREATE_EXT, &request);
        handle = request.handle;
        return error;
    }

    uint64_t mappingOffset(Handle handle) override {
        // On a discrete GPU the placement decides the caching.
        drm_i915_gem_mmap_offset request{.handle = handle,
                                         .flags = hardware_.isDiscrete() ? uint64_t{I915_MMAP_OFFSET_FIXED}
                                                                         : I915_MMAP_OFFSET_WB};
        call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request, "map the GPU's memory");
        return request.offset;
    }

    const Hardware &hardware_;
    ObjectList objects_;
    std::mutex mutex_;
    /// The objects that stand for the CPU's pages.
    std::set<Handle> pages_;
};

} // namespace

void I915ContextBase::stop() noexcept {
    if (stopped_.exchange(true))
        return;
    drm_i915_gem_context_destroy request{.ctx_id = context_};
    connection_.tryCall(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, &request);
}

I915ConnectionBase::I915ConnectionBase(std::shared_ptr<const os::DrmFile> file, const KernelDriver &kernel,
                                       uint32_t spaceFlags)
    : GemConnection(std::move(file), kernel) {
    drm_i915_gem_vm_control request{.flags = spaceFlags};
    call(DRM_IOCTL_I915_GEM_VM_CREATE, &request, "create an address space on the GPU");
    space_ = request.vm_id;
}

Connection::Handle I915ConnectionBase::wrapPages(const Binding &binding) {
    // i915 pins the pages only at a submission, and every submission fails while one cannot be pinned.
    void *pages = const_cast<std::byte *>(binding.cpuPages());
    // Linux before 5.14, as data centres still run, cannot tell in advance.
    static const bool canPopulate = madvise(nullptr, 0, MADV_POPULATE_WRITE) == 0;
    const bool isWritable =
        canPopulate ? madvise(pages, binding.size, MADV_POPULATE_WRITE) == 0 : !binding.readOnly;
    drm_i915_gem_userptr request{.user_ptr = addressOf(pages),
                                 .user_size = binding.size,
                                 .flags = isWritable ? 0 : uint32_t{I915_USERPTR_READ_ONLY}};
    if (canPopulate && !isWritable &&
        (!binding.readOnly || madvise(pages, binding.size, MADV_POPULATE_READ) != 0))
        failToPin();
    if (const int error = tryCall(DRM_IOCTL_I915_GEM_USERPTR, &request); error == ENODEV || error == EFAULT)
        failToPin();
    else if (error != 0)
        failTo("give the GPU pages of the CPU", error);
    return request.handle;
}

std::optional<uint32_t> I915ConnectionBase::createKernelContext(const Engine &engine,
                                                                backend::Priority priority, uint32_t flags) {
    struct {
        uint64_t extensions;
        i915_engine_class_instance engine;
    } __attribute__((packed)) const engines{0, {static_cast<uint16_t>(engine.kind), engine.instance}};
    // Otherwise the kernel would go on after a hang, in a context that has lost its state, and would let
    // batches run on when their context or their process is gone.
    std::vector<drm_i915_gem_context_create_ext_setparam> settings{
        {.param = {.param = I915_CONTEXT_PARAM_RECOVERABLE, .value = 0}},
        {.param = {.param = I915_CONTEXT_PARAM_PERSISTENCE, .value = 0}},
        {.param = {.param = I915_CONTEXT_PARAM_VM, .value = space_}},
        {.param = {.size = sizeof engines,
                   .param = I915_CONTEXT_PARAM_ENGINES,
                   .value = addressOf(&engines)}},
    };
    const bool isNormal = priority == backend::Priority::Normal;
    if (!isNormal) {
        // The GuC has one level on each side of the default. Half way leaves room for a compositor where
        // the kernel schedules by itself.
        const int64_t level = priority == backend::Priority::High ? I915_CONTEXT_MAX_USER_PRIORITY / 2
                                                                  : I915_CONTEXT_MIN_USER_PRIORITY / 2;
        settings.push_back(
            {.param = {.param = I915_CONTEXT_PARAM_PRIORITY, .value = static_cast<uint64_t>(level)}});
    }
    drm_i915_gem_context_create_ext request{.flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS | flags};
    for (auto &setting : settings)
        setting.base = {.next_extension = std::exchange(request.extensions, addressOf(&setting)),
                        .name = I915_CONTEXT_CREATE_EXT_SETPARAM};
    const int error = tryCall(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &request);
    // Raising the priority takes CAP_SYS_NICE, and a scheduler may have no priorities at all.
    if (!isNormal && (error == EPERM || error == ENODEV))
        return std::nullopt;
    if (error != 0)
        failTo("create a context on the GPU", error);
    return request.ctx_id;
}

std::unique_ptr<Connection> connectToI915(std::shared_ptr<const os::DrmFile> node, const Hardware &hardware) {
    return std::make_unique<I915Connection>(std::move(node), hardware);
}

} // namespace nadir::intel
