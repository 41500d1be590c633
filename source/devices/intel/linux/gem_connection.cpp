#include "devices/intel/linux/gem_connection.h"

#include "base/error.h"

#include <drm.h>
#include <fcntl.h>
#include <sys/mman.h>

namespace nadir::intel {

void GemConnection::failTo(std::string_view action, int error, ze_result_t exhausted) {
    switch (error) {
    case ENODEV:
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "cannot {}: the GPU is gone", action);
    case EIO:
    case ECANCELED:
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "cannot {}: the GPU has faulted or hung, and was reset", action);
    case ENOMEM:
    case ENOSPC:
    case E2BIG:
    case ENOBUFS:
        fail(exhausted, "cannot {}: the kernel has no memory for it", action);
    default:
        // Not the application's mistake, whatever the number says.
        fail(error == EOPNOTSUPP ? ZE_RESULT_ERROR_UNSUPPORTED_FEATURE : ZE_RESULT_ERROR_UNKNOWN,
             "cannot {}: {}", action, std::generic_category().message(error));
    }
}

void GemConnection::failToPin() {
    fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
         "the kernel cannot pin the pages; they may be read-only, or a device's");
}

void GemConnection::call(unsigned long request, void *argument, std::string_view action) const {
    if (const int error = tryCall(request, argument))
        failTo(action, error);
}

Connection::Handle GemConnection::create(size_t size, Placement placement) {
    Handle handle = 0;
    if (const int error = createObject(size, placement, handle))
        failTo(text("allocate {} bytes", size), error,
               placement.kind == Placement::Kind::System ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY
                                                         : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    const std::lock_guard lock(handlesMutex_);
    objects_[countUse(handle)].isLocal = placement.kind != Placement::Kind::System;
    return handle;
}

std::optional<bool> GemConnection::isLocal(Handle handle) {
    const std::lock_guard lock(handlesMutex_);
    return objects_.at(handle).isLocal;
}

Connection::Handle GemConnection::countUse(Handle handle) try {
    ++objects_[handle].uses;
    return handle;
} catch (const std::bad_alloc &) {
    closeObject(handle);
    throw;
}

std::optional<Connection::Handle> GemConnection::import(int descriptor) {
    drm_prime_handle request{.fd = descriptor};
    const std::lock_guard lock(handlesMutex_);
    const int error = tryCall(DRM_IOCTL_PRIME_FD_TO_HANDLE, &request);
    if (error == EINVAL)
        return std::nullopt;
    if (error != 0)
        failTo("import a dma-buf", error);
    return countUse(request.handle);
}

void GemConnection::close(Handle handle) noexcept {
    const std::lock_guard lock(handlesMutex_);
    const auto object = objects_.find(handle);
    if (--object->second.uses != 0)
        return;
    objects_.erase(object);
    closeObject(handle);
}

void GemConnection::closeObject(Handle handle) const noexcept {
    drm_gem_close request{.handle = handle};
    tryCall(DRM_IOCTL_GEM_CLOSE, &request);
}

std::shared_ptr<os::SharedMemory> GemConnection::share(Handle handle) {
    drm_prime_handle request{.handle = handle, .flags = DRM_CLOEXEC | DRM_RDWR};
    const int error = tryCall(DRM_IOCTL_PRIME_HANDLE_TO_FD, &request);
    if (error == EMFILE || error == ENFILE)
        os::failSystem(error, "export", "the GPU's memory");
    if (error != 0)
        failTo("export the GPU's memory", error);
    const os::Descriptor exported(request.fd);
    return os::SharedMemory::import(exported.get());
}

void GemConnection::mapForCpu(Handle handle, std::byte *address, size_t size, size_t offset) {
    if (mmap(address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, node_->descriptor(),
             static_cast<off_t>(mappingOffset(handle) + offset)) == MAP_FAILED)
        failTo("map the GPU's memory", errno, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
}

// The page stays mapped, as the connection lasts as long as the process.
volatile uint32_t *GemConnection::pciBarrier() {
    std::call_once(barrierOnce_, [this] {
        constexpr size_t barrierBytes = 4096;
        const std::optional<uint64_t> offset = barrierOffset();
        void *page = offset ? mmap(nullptr, barrierBytes, PROT_WRITE, MAP_SHARED, node_->descriptor(),
                                   static_cast<off_t>(*offset))
                            : MAP_FAILED;
        barrier_ = page != MAP_FAILED ? static_cast<uint32_t *>(page) : nullptr;
    });
    return barrier_;
}

void GemConnection::probe() {
    if (kernel_.isWedged(*node_))
        fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU is wedged, and needs a reset");
}

} // namespace nadir::intel
