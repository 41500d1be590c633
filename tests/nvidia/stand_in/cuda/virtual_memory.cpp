// Virtual memory management. As in CUDA, physical memory is mapped from its start, and a mapping is changed
// only as a whole.

#include "address_space.h"
#include "devices.h"
#include "handles.h"
#include "pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

namespace stand_in {
namespace {

/// Its file holds the contents, and then the properties, so that an importer learns them.
struct Physical {
    std::shared_ptr<MemoryFile> file;
    size_t size;
    CUmemAllocationProp properties;
    std::shared_ptr<void> charge;
};
using Physicals = Handles<CUmemGenericAllocationHandle, Physical>;

std::mutex reservationsMutex;
/// The size of each, by its start.
auto &reservations() {
    static auto &all = *new std::map<CUdeviceptr, size_t, std::greater<>>;
    return all;
}

bool isReserved(CUdeviceptr start, size_t size) {
    const std::lock_guard lock(reservationsMutex);
    const auto found = reservations().lower_bound(start);
    return found != reservations().end() && start + size <= found->first + found->second;
}

std::shared_ptr<const Region> requireWholeMapping(CUdeviceptr start, size_t size) {
    auto region = requireRegion(start, Region::Kind::Mapped);
    require(region->size == size);
    return region;
}

void setCpuAccess(const Region &region, CUmemAccess_flags access) {
    const int protection = access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE ? PROT_READ | PROT_WRITE
                           : access == CU_MEM_ACCESS_FLAGS_PROT_READ    ? PROT_READ
                                                                        : PROT_NONE;
    require(region.isOnHost && mprotect(std::bit_cast<void *>(region.start), region.size, protection) == 0);
}

} // namespace
} // namespace stand_in

using namespace stand_in;

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size, const CUmemAllocationProp *properties,
                     unsigned long long /*flags*/) {
    return callUnsafe([&] {
        require(size != 0 && size % pageBytes == 0 && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
        const bool isOnHost = properties->location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA;
        if (!isOnHost)
            cardOf(properties->location.id);
        auto charge = chargeDevice(isOnHost ? 0 : size);
        auto file = MemoryFile::create(size);
        require(pwrite(file->descriptor, properties, sizeof *properties, static_cast<off_t>(size)) > 0,
                CUDA_ERROR_OUT_OF_MEMORY);
        *handle = Physicals::add(std::make_shared<Physical>(Physical{file, size, *properties, charge}));
    });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
    return callUnsafe([&] { Physicals::remove(handle); });
}

CUresult cuMemExportToShareableHandle(void *descriptor, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long /*flags*/) {
    return callUnsafe([&] {
        const auto physical = Physicals::find(handle);
        require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR &&
                (physical->properties.requestedHandleTypes & type) != 0);
        const int copy = dup(physical->file->descriptor);
        require(copy != -1, CUDA_ERROR_OPERATING_SYSTEM);
        *static_cast<int *>(descriptor) = copy;
    });
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *descriptor,
                                        CUmemAllocationHandleType type) {
    return callUnsafe([&] {
        require(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR);
        const auto physical = std::make_shared<Physical>();
        physical->file = std::make_shared<MemoryFile>(
            fcntl(static_cast<int>(std::bit_cast<intptr_t>(descriptor)), F_DUPFD_CLOEXEC, 0));
        const off_t size = lseek(physical->file->descriptor, -off_t{sizeof physical->properties}, SEEK_END);
        require(size > 0 && size % pageBytes == 0 &&
                pread(physical->file->descriptor, &physical->properties, sizeof physical->properties, size) >
                    0);
        physical->size = size;
        *handle = Physicals::add(physical);
    });
}

CUresult cuMemAddressReserve(CUdeviceptr *start, size_t size, size_t alignment, CUdeviceptr wish,
                             unsigned long long /*flags*/) {
    return callUnsafe([&] {
        require(size != 0 && size % pageBytes == 0 && wish % pageBytes == 0 &&
                (alignment & (alignment - 1)) == 0);
        *start = reserveAddresses(size, std::max(alignment, pageBytes), wish);
        const std::lock_guard lock(reservationsMutex);
        reservations()[*start] = size;
    });
}

CUresult cuMemAddressFree(CUdeviceptr start, size_t size) {
    return callUnsafe([&] {
        const std::lock_guard lock(reservationsMutex);
        require(reservations().contains(start) && reservations()[start] == size && !hasRegionIn(start, size));
        reservations().erase(start);
        releaseAddresses(start, size);
    });
}

CUresult cuMemMap(CUdeviceptr start, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long /*flags*/) {
    return callUnsafe([&] {
        const auto physical = Physicals::find(handle);
        require(offset == 0 && size == physical->size, CUDA_ERROR_NOT_SUPPORTED);
        require(start % pageBytes == 0 && isReserved(start, size));
        const auto mapping = physical->file->map(0, size);
        addRegion({.kind = Region::Kind::Mapped,
                   .start = start,
                   .size = size,
                   .contents = {mapping.get(), [mapping, physical](std::byte *) {}},
                   .isOnHost = physical->properties.location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA,
                   .gpuAccess = CU_MEM_ACCESS_FLAGS_PROT_NONE});
        require(mmap(std::bit_cast<void *>(start), size, PROT_NONE, MAP_SHARED | MAP_FIXED,
                     physical->file->descriptor, 0) != MAP_FAILED,
                CUDA_ERROR_OUT_OF_MEMORY);
    });
}

CUresult cuMemUnmap(CUdeviceptr start, size_t size) {
    return callUnsafe([&] {
        requireWholeMapping(start, size);
        removeRegion(start);
        require(mmap(std::bit_cast<void *>(start), size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED,
                CUDA_ERROR_OUT_OF_MEMORY);
    });
}

CUresult cuMemSetAccess(CUdeviceptr start, size_t size, const CUmemAccessDesc *users, size_t count) {
    return callUnsafe([&] {
        const auto region = requireWholeMapping(start, size);
        for (const CUmemAccessDesc &user : std::span(users, count)) {
            if (user.location.type == CU_MEM_LOCATION_TYPE_HOST_NUMA) {
                setCpuAccess(*region, user.flags);
            } else {
                cardOf(user.location.id);
                setGpuAccess(start, user.flags);
            }
        }
    });
}
