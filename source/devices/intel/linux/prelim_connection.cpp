// Work on Intel's out-of-tree i915: long-running contexts in one address space, which all tiles share and
// which is bound as memory is allocated, and user fences.

#include "devices/intel/commands/batch.h"
#include "devices/intel/linux/configuration.h"
#include "devices/intel/linux/connections.h"
#include "devices/intel/linux/i915.h"
#include "devices/intel/linux/i915_connection.h"
#include "devices/intel/linux/prelim_interface.h"

#include <shared_mutex>
#include <thread>

namespace nadir::intel {
namespace {

/// Returns false if the time ran out. Without a context it is woken by bindings only.
bool awaitPrelimFence(const GemConnection &connection, std::optional<uint32_t> context,
                      const std::atomic<uint64_t> &word, uint64_t value, std::chrono::nanoseconds time,
                      std::string_view action) {
    prelim::Wait wait{.address = addressOf(&word),
                      .context = context.value_or(0),
                      .flags = context ? uint16_t{0} : prelim::Wait::withoutContext,
                      .value = value,
                      .nanoseconds = time.count()};
    const int error = connection.tryCall(prelim::waitCall, &wait);
    if (error != 0 && error != ETIME && error != ENOMEM)
        GemConnection::failTo(action, error);
    return error == 0;
}

class PrelimConnection final : public I915ConnectionBase {
public:
    PrelimConnection(const std::shared_ptr<const os::DrmFile> &file, const Hardware &hardware)
        : I915ConnectionBase(file, prelimDriver(), chooseSpaceFlags(*file, hardware)), hardware_(hardware) {}

    void bind(const Binding &binding) override {
        const std::lock_guard turn(bindMutex_);
        const Bound bound{.size = binding.size,
                          .object = binding.handle,
                          .isLocal = binding.handle != 0 ? isLocal(binding.handle) : false,
                          .pages = binding.handle == 0 ? wrapPages(binding) : 0};
        try {
            record(addressOf(binding.address), bound);
        } catch (...) {
            closePages(bound);
            throw;
        }
        try {
            bindNow(binding, binding.handle != 0 ? binding.handle : bound.pages);
        } catch (...) {
            unbind(binding.address, binding.size);
            throw;
        }
    }

    void unbind(std::byte *address, size_t size) noexcept override {
        const std::lock_guard lock(boundMutex_);
        // The kernel makes a later binding at these addresses wait for it.
        const auto end = bound_.lower_bound(addressOf(address) + size);
        for (auto each = bound_.lower_bound(addressOf(address)); each != end; each = bound_.erase(each)) {
            prelim::Bind request{.space = space(), .start = each->first, .length = each->second.size};
            tryCall(prelim::unbindCall, &request);
            closePages(each->second);
        }
    }

    bool bindsParts() const override { return true; }
    bool unbindsParts() const override { return false; }
    bool mapsSharedParts() const override { return false; }
    bool allowsPolling() const override { return true; }
    bool hasWatchdog() const override { return false; }

    uint32_t readLocalKibPerSubSlice() override {
        const auto table = queryI915(node(), prelim::configurationQuery, "the GPU's configuration");
        return table ? readLocalKib(*table) : 0;
    }

    std::unique_ptr<Context> createContext(const Engine &engine, backend::Priority priority) override;

    /// The start of the binding that holds an address.
    uint64_t startOf(const void *address) const {
        const std::shared_lock lock(boundMutex_);
        return std::prev(bound_.upper_bound(addressOf(address)))->first;
    }

private:
    struct Bound {
        size_t size;
        Handle object;
        /// Empty for an import.
        std::optional<bool> isLocal;
        /// The object that stands for the CPU's pages, or 0.
        Handle pages;
    };

    /// As Intel's driver chooses them. With no scratch page, a stray access faults instead of going unseen.
    static uint32_t chooseSpaceFlags(const os::DrmFile &file, const Hardware &hardware) {
        if (readI915Parameter(file, prelim::hasBindParameter) == 0)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "this build of Intel's own i915 cannot bind memory");
        return prelim::spaceWithBindings |
               (readI915Parameter(file, prelim::hasPageFaultsParameter) != 0 ? prelim::spaceWithPageFaults
                                                                             : 0) |
               (hardware.generation().memory.has(Quirk::ScratchPage) ? 0 : prelim::spaceWithoutScratchPage);
    }

    bool isMax() const { return &hardware_.generation() == &xeHpc; }

    void closePages(const Bound &bound) const noexcept {
        if (bound.pages != 0)
            closeObject(bound.pages);
    }

    void record(uint64_t start, const Bound &bound) {
        const std::lock_guard lock(boundMutex_);
        // On Xe-HPG this kernel keeps a page table for one kind of memory, and evicts a neighbour of the
        // other.
        constexpr uint64_t tableBytes = 2 << 20;
        const auto clashes = [&](const Bound &other, uint64_t lowEnd, uint64_t highStart) {
            const bool isAlike =
                bound.isLocal ? other.isLocal == bound.isLocal : other.object == bound.object;
            return !isAlike && (lowEnd - 1) / tableBytes == highStart / tableBytes;
        };
        const auto next = bound_.lower_bound(start);
        const auto last = next != bound_.begin() ? std::prev(next) : bound_.end();
        if (!isMax() &&
            ((next != bound_.end() && clashes(next->second, start + bound.size, next->first)) ||
             (last != bound_.end() && clashes(last->second, last->first + last->second.size, start))))
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "on this GPU, Intel's own i915 maps only one kind of memory in each aligned 2 MiB");
        bound_.emplace_hint(next, start, bound);
    }

    /// The caller holds bindMutex_.
    void bindNow(const Binding &binding, Handle handle) {
        // Elsewhere Intel's driver leaves the attributes to the kernel.
        const prelim::PageAttributes attributes{.index = hardware_.generation().memory.discretePat};
        prelim::BindFence done{.address = addressOf(&bindsDone_), .value = ++binds_};
        done.base.next_extension = isMax() ? addressOf(&attributes) : 0;
        prelim::Bind request{
            .space = space(),
            .handle = handle,
            .start = addressOf(binding.address),
            .offset = binding.handle != 0 ? binding.offset : 0,
            .length = binding.size,
            .flags = prelim::Bind::immediate | prelim::Bind::resident |
                     (binding.readOnly && hardware_.hasReadOnlyPages ? prelim::Bind::readOnly : 0),
            .extensions = addressOf(&done)};
        call(prelim::bindCall, &request, "bind memory on the GPU");
        // In slices, as a GPU that goes meanwhile may wake nobody.
        while (bindsDone_ < binds_ &&
               !awaitPrelimFence(*this, std::nullopt, bindsDone_, binds_, std::chrono::milliseconds(250),
                                 "bind memory on the GPU"))
            probe();
    }

    int createObject(size_t size, Placement placement, Handle &handle) override {
        // This kernel lets the CPU reach all of a tile's memory.
        const prelim::Region region =
            placement.kind == Placement::Kind::System
                ? prelim::Region{I915_MEMORY_CLASS_SYSTEM, 0}
                : prelim::Region{I915_MEMORY_CLASS_DEVICE, static_cast<uint16_t>(placement.tile)};
        const prelim::Placements wish{.count = 1, .regions = addressOf(&region)};
        prelim::Create request{.size = size, .extensions = addressOf(&wish)};
        const int error = tryCall(prelim::createCall, &request);
        handle = request.handle;
        // An administrator has limited what may be allocated.
        return error == EPERM ? ENOSPC : error;
    }

    uint64_t mappingOffset(Handle handle) override {
        const std::optional<bool> local = isLocal(handle);
        drm_i915_gem_mmap_offset request{
            .handle = handle, .flags = local == true ? uint64_t{I915_MMAP_OFFSET_WC} : I915_MMAP_OFFSET_WB};
        const int error = tryCall(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &request);
        if (error == ENODEV && !local)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
                 "Intel's own i915 maps another device's memory only from its start");
        if (error != 0)
            failTo("map the GPU's memory", error);
        return request.offset;
    }

    std::optional<uint64_t> barrierOffset() override { return prelim::barrierOffset; }

    const Hardware &hardware_;
    /// Bindings take turns, as they share a fence. Submissions need only the second mutex.
    std::mutex bindMutex_;
    uint64_t binds_ = 0;
    std::atomic<uint64_t> bindsDone_{0};
    mutable std::shared_mutex boundMutex_;
    std::map<uint64_t, Bound> bound_;
};

class PrelimContext final : public I915ContextBase {
public:
    PrelimContext(PrelimConnection &owner, uint32_t context)
        : I915ContextBase(owner, context), owner_(owner) {}

    void execute(const uint32_t *start, uint64_t) override {
        // A bound object is named by its address alone.
        const drm_i915_gem_exec_object2 batch{.offset = owner_.startOf(start),
                                              .flags = EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS |
                                                       EXEC_OBJECT_ASYNC};
        drm_i915_gem_execbuffer2 request{.buffers_ptr = addressOf(&batch),
                                         .buffer_count = 1,
                                         .batch_start_offset = low(addressOf(start) - batch.offset),
                                         .flags = I915_EXEC_NO_RELOC,
                                         .rsvd1 = id()};
        // Another process has given the tile's slices to other compute engines, and keeps them until it
        // rests.
        int error = 0;
        while ((error = owner_.tryCall(DRM_IOCTL_I915_GEM_EXECBUFFER2, &request)) == EBUSY && !isStopped())
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        if (error != 0)
            GemConnection::failTo("submit work", error);
    }

    void sleep(const std::atomic<uint64_t> &progress, uint64_t step, std::chrono::nanoseconds time) override {
        if (time.count() > 0 && awaitPrelimFence(owner_, id(), progress, step, time, "wait for work"))
            return;
        // A wait tells of a ban only if it sleeps, and never of a wedged GPU. Newer releases put the ban in
        // the padding.
        drm_i915_reset_stats resets{.ctx_id = id()};
        owner_.call(DRM_IOCTL_I915_GET_RESET_STATS, &resets, "wait for work");
        if ((resets.batch_active != 0 || resets.pad != 0) && progress < step)
            GemConnection::failTo("wait for work", EIO);
        owner_.probe();
    }

private:
    PrelimConnection &owner_;
};

std::unique_ptr<Context> PrelimConnection::createContext(const Engine &engine, backend::Priority priority) {
    const auto context = createKernelContext(engine, priority, prelim::longRunningContext);
    return context ? std::make_unique<PrelimContext>(*this, *context) : nullptr;
}

} // namespace

std::unique_ptr<Connection> connectToPrelim(const std::shared_ptr<const os::DrmFile> &node,
                                            const Hardware &hardware) {
    return std::make_unique<PrelimConnection>(node, hardware);
}

} // namespace nadir::intel
