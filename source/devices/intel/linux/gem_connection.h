#pragma once

#include "devices/intel/connection.h"
#include "devices/intel/linux/kernel_driver.h"

#include <map>
#include <mutex>

namespace nadir::intel {

/// What DRM does alike for i915 and xe.
class GemConnection : public Connection {
public:
    GemConnection(std::shared_ptr<const os::DrmFile> node, const KernelDriver &kernel)
        : node_(std::move(node)), kernel_(kernel) {}

    Handle create(size_t size, Placement placement) final;
    std::optional<Handle> import(int descriptor) final;
    void close(Handle handle) noexcept final;
    std::shared_ptr<os::SharedMemory> share(Handle handle) final;
    void mapForCpu(Handle handle, std::byte *address, size_t size, size_t offset) final;
    volatile uint32_t *pciBarrier() final;
    std::shared_ptr<backend::Semaphore> importSemaphore(int descriptor, backend::Semaphore::Kind kind) final;
    void probe() final;
    backend::Device::Clocks readClocks(const Engine &engine) final {
        return kernel_.readClocks(*node_, engine);
    }

    /// Returns 0, or errno. A call that is interrupted, or told to try again, is repeated.
    int tryCall(unsigned long request, void *argument) const noexcept {
        return node_->tryControl(request, argument);
    }
    /// `action` completes "cannot ...".
    void call(unsigned long request, void *argument, std::string_view action) const;
    /// `exhausted` is the result for want of memory.
    [[noreturn]] static void failTo(std::string_view action, int error,
                                    ze_result_t exhausted = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);

protected:
    /// Returns 0, or errno.
    virtual int createObject(size_t size, Placement placement, Handle &handle) = 0;
    virtual uint64_t mappingOffset(Handle handle) = 0;
    /// Of the page for pciBarrier().
    virtual std::optional<uint64_t> barrierOffset() { return std::nullopt; }

    [[noreturn]] static void failToPin();

    const os::DrmFile &node() const { return *node_; }
    void closeObject(Handle handle) const noexcept;
    /// Whether it lies in a tile's memory. Empty if it was not created here.
    std::optional<bool> isLocal(Handle handle);

private:
    /// The caller holds the mutex.
    Handle countUse(Handle handle);

    struct Object {
        unsigned uses = 0;
        std::optional<bool> isLocal;
    };

    const std::shared_ptr<const os::DrmFile> node_;
    const KernelDriver &kernel_;
    /// Importing an object that is open already gives its handle again, and the kernel does not count that.
    std::mutex handlesMutex_;
    std::map<Handle, Object> objects_;
    std::once_flag barrierOnce_;
    volatile uint32_t *barrier_ = nullptr;
};

} // namespace nadir::intel
