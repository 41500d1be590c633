// The load-store cache's messages that move rectangles of a row-major matrix in memory, the surface.
#pragma once

#include "eu/data_port.h"

namespace nadir::emulator::eu {

/// One or more blocks that lie side by side. In registers, each row of a block is padded to a power of two,
/// and each block to whole registers.
class Block2d {
public:
    /// Refuses a shape or a surface for which the hardware's behaviour is undefined. `extended` is the
    /// extended descriptor if that has offsets, else 0.
    Block2d(std::uint32_t descriptor, std::uint32_t extended, std::span<const std::byte> payload,
            bool stores);

    unsigned registerBytes() const { return count_ * bytesPerBlock(); }
    /// Padding, and what lies outside the surface, become zeros.
    void load(DataPort &port, std::span<std::byte> registers) const;
    /// Drops what lies outside the surface.
    void store(DataPort &port, std::span<const std::byte> registers) const;

private:
    /// The columns of a block's row that are inside the surface.
    struct Run {
        std::uint64_t address = 0;
        unsigned firstColumn = 0, columns = 0;
    };

    void checkShape(bool stores) const;
    void checkSurface() const;
    Run inside(unsigned block, unsigned row) const;
    unsigned bytesPerBlock() const;
    /// In bytes from the start of the block's registers.
    unsigned placeOf(unsigned row, unsigned column) const;

    std::uint64_t base_;
    /// The surface's width and pitch are in bytes.
    std::int64_t surfaceWidth_, surfaceHeight_, pitch_;
    /// In elements.
    std::int64_t x_, y_;
    unsigned width_, height_, count_, elementSize_;
    bool transposes_;
    /// The VNNI transform packs the elements of successive rows into a dword, as dpas wants its matrix B.
    bool transforms_;
};

} // namespace nadir::emulator::eu
