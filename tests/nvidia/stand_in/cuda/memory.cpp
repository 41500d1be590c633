// Plain device allocations, their IPC handles, pinned memory, and what CUDA tells of a pointer.

#include "address_space.h"
#include "pages.h"
#include "stream.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace stand_in {
namespace {

/// No part of the file is used twice.
std::atomic<size_t> usedOfAllocationFile{0};

/// What a CUipcMemHandle holds.
struct ExportedAllocation {
    pid_t process;
    int descriptor;
    size_t offset, size;
};

void freeAfterRunningWork(CUdeviceptr start, Region::Kind kind) {
    const size_t size = requireRegion(start, kind)->size;
    Stream::synchronizeAll();
    removeRegion(start);
    if (kind != Region::Kind::Pinned)
        releaseAddresses(start, size);
}

} // namespace
} // namespace stand_in

using namespace stand_in;

CUresult cuMemAlloc(CUdeviceptr *start, size_t size) {
    return callUnsafe([&] {
        require(size != 0);
        auto charge = chargeDevice(size);
        const size_t offset = usedOfAllocationFile.fetch_add((size / pageBytes + 1) * pageBytes);
        const auto mapping = allocationFile().map(offset, size);
        const auto discard = [charge, mapping, offset, size](std::byte *) {
            fallocate(allocationFile().descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      static_cast<off_t>(offset), static_cast<off_t>(size));
        };
        *start = reserveAddresses(size, pageBytes);
        addRegion({.kind = Region::Kind::Allocated,
                   .start = *start,
                   .size = size,
                   .contents = {mapping.get(), discard},
                   .fileOffset = offset});
    });
}

CUresult cuMemFree(CUdeviceptr start) {
    return callUnsafe([&] { freeAfterRunningWork(start, Region::Kind::Allocated); });
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *handle, CUdeviceptr start) {
    return callUnsafe([&] {
        const auto region = requireRegion(start, Region::Kind::Allocated);
        const ExportedAllocation exported{getpid(), allocationFile().descriptor, region->fileOffset,
                                          region->size};
        std::memcpy(handle->reserved, &exported, sizeof exported);
    });
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *start, CUipcMemHandle handle, unsigned /*flags*/) {
    return callUnsafe([&] {
        ExportedAllocation exported{};
        std::memcpy(&exported, handle.reserved, sizeof exported);
        require(exported.process != getpid(), CUDA_ERROR_INVALID_CONTEXT);
        const std::string path =
            "/proc/" + std::to_string(exported.process) + "/fd/" + std::to_string(exported.descriptor);
        const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
        require(descriptor != -1, CUDA_ERROR_INVALID_HANDLE);
        auto contents = MemoryFile(descriptor).map(exported.offset, exported.size);
        *start = reserveAddresses(exported.size, pageBytes);
        addRegion({Region::Kind::Imported, *start, exported.size, std::move(contents)});
    });
}

CUresult cuIpcCloseMemHandle(CUdeviceptr start) {
    return callUnsafe([&] { freeAfterRunningWork(start, Region::Kind::Imported); });
}

CUresult cuMemHostRegister(void *start, size_t size, unsigned flags) {
    return callUnsafe([&] {
        const bool isReadOnly = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
        if ((flags & ~CU_MEMHOSTREGISTER_READ_ONLY) !=
            (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP))
            failUnsupported("pinned memory that is not mapped into every GPU");
        require(start != nullptr && size != 0);
        const size_t inPage = std::bit_cast<uintptr_t>(start) % getpagesize();
        require(madvise(static_cast<std::byte *>(start) - inPage, size + inPage,
                        isReadOnly ? MADV_POPULATE_READ : MADV_POPULATE_WRITE) == 0);
        addRegion({.kind = Region::Kind::Pinned,
                   .start = std::bit_cast<CUdeviceptr>(start),
                   .size = size,
                   .contents = {static_cast<std::byte *>(start), [](std::byte *) {}},
                   .isOnHost = true},
                  CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    });
}

CUresult cuMemHostUnregister(void *start) {
    return callUnsafe([&] { freeAfterRunningWork(std::bit_cast<CUdeviceptr>(start), Region::Kind::Pinned); });
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute attribute, CUdeviceptr address) {
    return call([&] {
        if (attribute != CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            failUnsupported("pointer attribute " + std::to_string(attribute));
        const auto region = findRegion(address);
        require(region != nullptr);
        *static_cast<unsigned *>(value) = region->isOnHost ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    });
}

CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address) {
    return callInContext([&] {
        const auto region = findRegion(address);
        require(region != nullptr, CUDA_ERROR_NOT_FOUND);
        *start = region->start;
        *size = region->size;
    });
}
