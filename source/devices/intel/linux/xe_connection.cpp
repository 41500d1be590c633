// Work on xe: one long-running address space, bound as memory is allocated, and user fences.

#include "devices/intel/commands/batch.h"
#include "devices/intel/generation.h"
#include "devices/intel/linux/configuration.h"
#include "devices/intel/linux/connections.h"
#include "devices/intel/linux/gem_connection.h"
#include "devices/intel/linux/xe_queries.h"

namespace nadir::intel {
namespace {

/// Returns 0, or errno. A negative time is for ever.
int awaitUserFence(const GemConnection &connection, uint32_t queue, const std::atomic<uint64_t> &word,
                   uint64_t value, int64_t nanoseconds) {
    drm_xe_wait_user_fence wait{.addr = addressOf(&word),
                                .op = DRM_XE_UFENCE_WAIT_OP_GTE,
                                .value = value,
                                .mask = UINT64_MAX,
                                .timeout = nanoseconds,
                                .exec_queue_id = queue};
    return connection.tryCall(DRM_IOCTL_XE_WAIT_USER_FENCE, &wait);
}

class XeContext final : public Context {
public:
    /// It takes over the kernel's exec `queue`.
    XeContext(const GemConnection &connection, uint32_t queue) : connection_(connection), queue_(queue) {}
    XeContext(const XeContext &) = delete;
    XeContext &operator=(const XeContext &) = delete;
    ~XeContext() override { stop(); }

    void stop() noexcept override {
        if (stopped_.exchange(true))
            return;
        drm_xe_exec_queue_destroy request{.exec_queue_id = queue_};
        connection_.tryCall(DRM_IOCTL_XE_EXEC_QUEUE_DESTROY, &request);
    }

    void execute(const uint32_t *start, uint64_t) override {
        drm_xe_exec request{.exec_queue_id = queue_, .address = addressOf(start), .num_batch_buffer = 1};
        connection_.call(DRM_IOCTL_XE_EXEC, &request, "submit work");
    }

    void sleep(const std::atomic<uint64_t> &progress, uint64_t step, std::chrono::nanoseconds time) override {
        const int error = awaitUserFence(connection_, queue_, progress, step, time.count());
        if (error != 0 && error != ETIME && error != ENOMEM)
            GemConnection::failTo("wait for work", error);
    }

private:
    const GemConnection &connection_;
    const uint32_t queue_;
    std::atomic<bool> stopped_{false};
};

class XeConnection final : public GemConnection {
public:
    XeConnection(std::shared_ptr<const os::DrmFile> file, const Hardware &hardware)
        : GemConnection(std::move(file), xeDriver()), hardware_(hardware) {
        for (const drm_xe_mem_region &region : queryXeRegions(node())) {
            if (region.mem_class == DRM_XE_MEM_REGION_CLASS_VRAM)
                localRegions_.push_back(1U << region.instance);
            else
                systemRegion_ = 1U << region.instance;
        }
        // Jobs have no time limit there. With no scratch page, a stray access faults instead of going unseen.
        drm_xe_vm_create request{.flags = DRM_XE_VM_CREATE_FLAG_LR_MODE};
        if (hardware.generation().memory.has(Quirk::ScratchPage))
            request.flags |= DRM_XE_VM_CREATE_FLAG_SCRATCH_PAGE;
        call(DRM_IOCTL_XE_VM_CREATE, &request, "create an address space on the GPU");
        space_ = request.vm_id;
    }

    void bind(const Binding &binding) override {
        const drm_xe_vm_bind_op operation{
            .obj = binding.handle,
            .pat_index = patOf(binding.coherence),
            .obj_offset = binding.handle != 0 ? binding.offset : addressOf(binding.cpuPages()),
            .range = binding.size,
            .addr = addressOf(binding.address),
            .op = binding.handle != 0 ? uint32_t{DRM_XE_VM_BIND_OP_MAP} : DRM_XE_VM_BIND_OP_MAP_USERPTR,
            .flags = binding.readOnly ? uint32_t{DRM_XE_VM_BIND_FLAG_READONLY} : 0};
        const std::lock_guard lock(bindMutex_);
        if (!binding.mayWait) {
            bindNow({&operation, 1});
            return;
        }
        if (waiting_.size() >= mostWaiting)
            bindWaiting();
        waiting_.reserve(2 * mostWaiting); // For unwait(), which cannot fail.
        waiting_.push_back(operation);
        someWait_ = true;
    }

    void commit() override {
        if (!someWait_)
            return;
        const std::lock_guard lock(bindMutex_);
        bindWaiting();
    }

    void unbind(std::byte *address, size_t size) noexcept override {
        const std::lock_guard lock(bindMutex_);
        if (unwait(addressOf(address), size))
            return;
        // Later bindings come after it, so there is nothing to wait for. One that fails is replaced by the
        // next at its address.
        drm_xe_vm_bind request{.vm_id = space_,
                               .num_binds = 1,
                               .bind = {.pat_index = patOf(Coherence::TwoWay),
                                        .range = size,
                                        .addr = addressOf(address),
                                        .op = DRM_XE_VM_BIND_OP_UNMAP}};
        tryCall(DRM_IOCTL_XE_VM_BIND, &request);
    }

    bool bindsParts() const override { return true; }
    bool allowsPolling() const override { return true; }
    bool hasWatchdog() const override { return false; }

    uint32_t readLocalKibPerSubSlice() override {
        return readLocalKib(queryXe(node(), DRM_XE_DEVICE_QUERY_HWCONFIG, "the GPU's configuration"));
    }

    std::unique_ptr<Context> createContext(const Engine &engine, backend::Priority priority) override {
        // The kernel's enum xe_exec_queue_priority, which its user interface does not name.
        constexpr uint64_t lowLevel = 0, highLevel = 2;
        const bool isNormal = priority == backend::Priority::Normal;
        const drm_xe_ext_set_property level{.base = {.name = DRM_XE_EXEC_QUEUE_EXTENSION_SET_PROPERTY},
                                            .property = DRM_XE_EXEC_QUEUE_SET_PROPERTY_PRIORITY,
                                            .value =
                                                priority == backend::Priority::High ? highLevel : lowLevel};
        const drm_xe_engine_class_instance instance = xeEngineOf(engine);
        drm_xe_exec_queue_create request{.extensions = isNormal ? 0 : addressOf(&level),
                                         .width = 1,
                                         .num_placements = 1,
                                         .vm_id = space_,
                                         .instances = addressOf(&instance)};
        const int error = tryCall(DRM_IOCTL_XE_EXEC_QUEUE_CREATE, &request);
        // Raising the priority takes CAP_SYS_NICE.
        if (!isNormal && error == EPERM)
            return nullptr;
        if (error != 0)
            failTo("create a context on the GPU", error);
        return std::make_unique<XeContext>(*this, request.exec_queue_id);
    }

private:
    /// The kernel finds room for all page tables of one call at once.
    static constexpr size_t mostWaiting = 64;

    uint16_t patOf(Coherence coherence) const {
        const MemoryFacts &facts = hardware_.generation().memory;
        return hardware_.isDiscrete() ? facts.discretePat
                                      : facts.integratedPats[static_cast<size_t>(coherence)];
    }

    void bindNow(std::span<const drm_xe_vm_bind_op> operations) {
        // A long-running address space has no fences but these.
        const drm_xe_sync done{.type = DRM_XE_SYNC_TYPE_USER_FENCE,
                               .flags = DRM_XE_SYNC_FLAG_SIGNAL,
                               .addr = addressOf(&bindsDone_),
                               .timeline_value = ++binds_};
        drm_xe_vm_bind request{.vm_id = space_,
                               .num_binds = static_cast<uint32_t>(operations.size()),
                               .num_syncs = 1,
                               .syncs = addressOf(&done)};
        if (operations.size() == 1)
            request.bind = operations.front();
        else
            request.vector_of_binds = addressOf(operations.data());
        if (const int error = tryCall(DRM_IOCTL_XE_VM_BIND, &request); error == EFAULT)
            failToPin();
        else if (error != 0)
            failTo("bind memory on the GPU", error);
        // In slices, as a GPU that goes meanwhile may wake nobody.
        while (bindsDone_ < binds_)
            if (const int error = awaitUserFence(*this, 0, bindsDone_, binds_, std::nano::den / 4);
                error != 0 && error != ETIME && error != ENOMEM)
                failTo("bind memory on the GPU", error);
    }

    void bindWaiting() {
        if (!waiting_.empty())
            bindNow(waiting_);
        waiting_.clear();
        someWait_ = false;
    }

    /// Takes a range out of the binding that waits for it. Returns false if none does.
    bool unwait(uint64_t start, uint64_t size) noexcept {
        if (waiting_.size() == 2 * mostWaiting) {
            try {
                bindWaiting();
            } catch (const std::exception &) {
                return false;
            }
        }
        const auto found =
            std::ranges::find_if(waiting_, [&](const auto &each) { return start - each.addr < each.range; });
        if (found == waiting_.end())
            return false;
        drm_xe_vm_bind_op back = *found;
        back.addr = start + size;
        back.obj_offset += back.addr - found->addr;
        back.range -= back.addr - found->addr;
        found->range = start - found->addr;
        waiting_.push_back(back);
        std::erase_if(waiting_, [](const auto &each) { return each.range == 0; });
        return true;
    }

    int createObject(size_t size, Placement placement, Handle &handle) override {
        using enum Placement::Kind;
        const bool visible = placement.kind == VisibleLocal;
        drm_xe_gem_create request{.size = size,
                                  .placement = placement.kind == System || !hardware_.isDiscrete()
                                                   ? systemRegion_
                                                   : localRegions_.at(placement.tile),
                                  .flags = visible ? uint32_t{DRM_XE_GEM_CREATE_FLAG_NEEDS_VISIBLE_VRAM} : 0,
                                  .cpu_caching = placement.kind == System
                                                     ? uint16_t{DRM_XE_GEM_CPU_CACHING_WB}
                                                     : uint16_t{DRM_XE_GEM_CPU_CACHING_WC}};
        const int error = tryCall(DRM_IOCTL_XE_GEM_CREATE, &request);
        handle = request.handle;
        return error;
    }

    uint64_t mappingOffset(Handle handle) override {
        drm_xe_gem_mmap_offset request{.handle = handle};
        call(DRM_IOCTL_XE_GEM_MMAP_OFFSET, &request, "map the GPU's memory");
        return request.offset;
    }

    // Linux 6.14 brought it.
    std::optional<uint64_t> barrierOffset() override {
        drm_xe_gem_mmap_offset request{.flags = DRM_XE_MMAP_OFFSET_FLAG_PCI_BARRIER};
        return tryCall(DRM_IOCTL_XE_GEM_MMAP_OFFSET, &request) == 0 ? std::optional<uint64_t>(request.offset)
                                                                    : std::nullopt;
    }

    const Hardware &hardware_;
    uint32_t systemRegion_ = 0;
    std::vector<uint32_t> localRegions_;
    uint32_t space_ = 0;
    std::mutex bindMutex_;
    std::vector<drm_xe_vm_bind_op> waiting_;
    std::atomic<bool> someWait_{false};
    uint64_t binds_ = 0;
    std::atomic<uint64_t> bindsDone_{0};
};

} // namespace

std::unique_ptr<Connection> connectToXe(std::shared_ptr<const os::DrmFile> node, const Hardware &hardware) {
    return std::make_unique<XeConnection>(std::move(node), hardware);
}

} // namespace nadir::intel
