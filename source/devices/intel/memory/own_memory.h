#pragma once

#include "backend/memory.h"

namespace nadir::intel {

/// Memory that the driver uses itself, on one device. A block has the same address for the CPU and the GPU,
/// starts on a multiple of 64, is resident for all work, and holds anything at first. Any thread may call
/// anything.
class OwnMemory {
public:
    enum class Use : uint8_t {
        /// Within 4 GiB of instructionBase(), which suits images' descriptors too. The CPU writes it before
        /// the first launch, and never reads it.
        Instructions,
        /// Near the GPU. The CPU may write it before the first launch; its reads are slow.
        Variables,
        /// Near the GPU, and out of the CPU's reach.
        Scratch,
        /// System memory that both see coherently.
        Exchange,
    };

    virtual ~OwnMemory() = default;

    virtual std::shared_ptr<backend::Block> allocate(Use use, size_t size) = 0;
    virtual uint64_t instructionBase() const = 0;

    /// The mapped range that holds `address`, the application's memory included. Empty if there is none.
    virtual std::span<std::byte> rangeAround(const void *address) const = 0;
};

} // namespace nadir::intel
