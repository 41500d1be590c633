// The host's memory from which the stand-in makes the GPU's. It is sparse, so only what is written costs.
#pragma once

#include "call.h"

#include <memory>

namespace stand_in {

/// A memfd, or a descriptor of one.
class MemoryFile {
public:
    static std::shared_ptr<MemoryFile> create(size_t size);
    /// Takes over the descriptor. Fails the call if it is -1.
    explicit MemoryFile(int descriptor);
    MemoryFile(const MemoryFile &) = delete;
    MemoryFile &operator=(const MemoryFile &) = delete;
    ~MemoryFile();

    /// The mapping lasts as long as the pointer, even if the file does not.
    std::shared_ptr<std::byte> map(size_t offset, size_t size) const;

    const int descriptor;
};

/// Holds all of the process's plain allocations, as CUDA needs no descriptor for each.
const MemoryFile &allocationFile();

/// Addresses that the CPU cannot touch, at `wish` if that is free.
CUdeviceptr reserveAddresses(size_t size, size_t alignment, CUdeviceptr wish = 0);
void releaseAddresses(CUdeviceptr start, size_t size);

/// Counts `size` against the current device's memory for as long as the result lives, or fails the call.
std::shared_ptr<void> chargeDevice(size_t size);

} // namespace stand_in
