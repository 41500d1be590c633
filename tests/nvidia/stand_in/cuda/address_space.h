// The unified address space. The CPU cannot touch device memory at its address, and the GPU reaches nothing
// but regions, so a wrong access on either side fails as it does on hardware.
#pragma once

#include "call.h"

#include <atomic>
#include <memory>
#include <vector>

namespace stand_in {

/// The granularity of allocations and mappings.
inline constexpr size_t pageBytes = size_t{2} << 20;

/// Addresses that CUDA knows.
struct Region {
    enum class Kind : uint8_t { Allocated, Imported, Pinned, Mapped, Variable };

    Kind kind;
    CUdeviceptr start;
    size_t size;
    /// Where the stand-in reaches the contents. It owns them, unless they are pinned.
    std::shared_ptr<std::byte> contents;
    bool isOnHost = false;
    CUmemAccess_flags gpuAccess = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
    /// Where an allocation lies in the file of its process's device memory.
    size_t fileOffset = 0;
};

/// Fails the call with `ifTaken` if the region overlaps another.
void addRegion(Region region, CUresult ifTaken = CUDA_ERROR_INVALID_VALUE);
/// Fails the call unless a region of that kind starts there.
std::shared_ptr<const Region> requireRegion(CUdeviceptr start, Region::Kind kind);
void removeRegion(CUdeviceptr start);
bool hasRegionIn(CUdeviceptr start, size_t size);
void setGpuAccess(CUdeviceptr start, CUmemAccess_flags access);
/// Null for pageable memory. Fails the call if the range leaves the region in which it starts.
std::shared_ptr<const Region> findRegion(CUdeviceptr address, size_t bytes = 1);

/// Memory as work on a stream sees it. An access that the GPU could not make throws the fault.
class GpuView {
public:
    std::byte *bytes(CUdeviceptr address, size_t count, CUmemAccess_flags access);

    template <class T>
    T load(CUdeviceptr address) {
        return std::atomic_ref(at<T>(address, CU_MEM_ACCESS_FLAGS_PROT_READ)).load(std::memory_order_acquire);
    }

    template <class T>
    T &writable(CUdeviceptr address) {
        return at<T>(address, CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }

private:
    template <class T>
    T &at(CUdeviceptr address, CUmemAccess_flags access) {
        require(address % sizeof(T) == 0, CUDA_ERROR_MISALIGNED_ADDRESS);
        return *reinterpret_cast<T *>(bytes(address, sizeof(T), access));
    }

    /// The regions that it has touched, which it keeps alive.
    std::vector<std::shared_ptr<const Region>> touched_;
};

} // namespace stand_in
