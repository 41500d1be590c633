// The commands of a copy engine. All of their memory is linear, and pitches are in bytes.
#pragma once

#include "devices/intel/commands/packer.h"

namespace nadir::intel {

/// Waits for the blits before it.
struct MiFlushDw {
    static constexpr uint32_t mostWords = 5;
    bool flushLlc = false;
    bool flushCcs = false;
    PostSync postSyncOperation = PostSync::None;
    uint64_t address = 0;
    uint64_t immediateData = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        out.begin("MI_FLUSH_DW", miHeader(0x26, mostWords), mostWords);
        out.field("Flush LLC", {0, 9, 9}, flushLlc);
        out.field("Post-Sync Operation", {0, 15, 14}, postSyncOperation);
        out.fieldIf(layout.hasBlitSurfaces, "Flush CCS", {0, 16, 16}, flushCcs);
        out.address("Address", {1, 47, 3}, address);
        out.field("Immediate Data", {3, 63, 0}, immediateData);
    }
};

/// One side of a blit.
struct BlitSide {
    uint64_t address = 0;
    uint32_t pitch = 1;
};

/// Only before Xe2, which has moved the MOCS. The surface is as large as the rectangle.
struct XyFastColorBlt {
    static constexpr uint32_t mostWords = 16;
    BlitSide destination;
    /// In pixels.
    uint32_t width = 1, height = 1;
    uint32_t mocsIndex = 0;
    enum class ColorDepth : uint8_t { Bits8 = 0, Bits64 = 3 } colorDepth = ColorDepth::Bits8;
    uint32_t fillColor = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        const uint32_t words = layout.hasBlitSurfaces ? mostWords : 11;
        out.begin("XY_FAST_COLOR_BLT", blitHeader(0x44, words), words);
        out.field("Color Depth", {0, 21, 19}, colorDepth);
        out.field("Destination Pitch", {1, 17, 0}, destination.pitch - 1);
        out.field("Destination MOCS", {1, 27, 21}, mocsField(mocsIndex));
        out.field("Destination X2", {3, 15, 0}, width);
        out.field("Destination Y2", {3, 31, 16}, height);
        out.address("Destination Base Address", {4, 63, 0}, destination.address);
        out.data(7, std::array{fillColor});
        if (!layout.hasBlitSurfaces)
            return;
        out.field("Destination Surface Height", {13, 13, 0}, height - 1);
        out.field("Destination Surface Width", {13, 27, 14}, width - 1);
        // 0 is 1D, and 1 is 2D.
        out.field("Destination Surface Type", {13, 31, 29}, height > 1);
    }
};

/// The same for a copy of bytes.
struct XyBlockCopyBlt {
    static constexpr uint32_t mostWords = 22;
    BlitSide destination, source;
    uint32_t width = 1, height = 1;
    uint32_t mocsIndex = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        const uint32_t words = layout.hasBlitSurfaces ? mostWords : 12;
        out.begin("XY_BLOCK_COPY_BLT", blitHeader(0x41, words), words);
        out.field("Destination Pitch", {1, 17, 0}, destination.pitch - 1);
        out.field("Destination MOCS", {1, 27, 21}, mocsField(mocsIndex));
        out.field("Destination X2", {3, 15, 0}, width);
        out.field("Destination Y2", {3, 31, 16}, height);
        out.address("Destination Base Address", {4, 63, 0}, destination.address);
        out.field("Source Pitch", {8, 17, 0}, source.pitch - 1);
        out.field("Source MOCS", {8, 27, 21}, mocsField(mocsIndex));
        out.address("Source Base Address", {9, 63, 0}, source.address);
        if (!layout.hasBlitSurfaces)
            return;
        out.field("Destination Surface Height", {16, 13, 0}, height - 1);
        out.field("Destination Surface Width", {16, 27, 14}, width - 1);
        out.field("Destination Surface Type", {16, 31, 29}, height > 1);
        out.field("Source Surface Height", {19, 13, 0}, height - 1);
        out.field("Source Surface Width", {19, 27, 14}, width - 1);
        out.field("Source Surface Type", {19, 31, 29}, height > 1);
    }
};

struct MemCopy {
    static constexpr uint32_t mostWords = 10;
    BlitSide destination, source;
    uint32_t transferWidth = 1, transferHeight = 1;
    uint32_t mocsIndex = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        out.begin("MEM_COPY", blitHeader(0x5A, mostWords), mostWords);
        // 0 is linear, and 1 is a matrix.
        out.field("Copy Type", {0, 18, 17}, transferHeight > 1);
        out.field("Transfer Width", {1, 17, 0}, transferWidth - 1);
        out.field("Transfer Height", {2, 17, 0}, transferHeight - 1);
        out.field("Source Pitch", {3, 17, 0}, source.pitch - 1);
        out.field("Destination Pitch", {4, 17, 0}, destination.pitch - 1);
        out.address("Source Start Address", {5, 63, 0}, source.address);
        out.address("Destination Start Address", {7, 63, 0}, destination.address);
        out.field("Destination MOCS", {9, 6, layout.linearBlitMocsBit}, mocsIndex);
        out.field("Source MOCS", {9, 31, 25 + layout.linearBlitMocsBit}, mocsIndex);
    }
};

struct MemSet {
    static constexpr uint32_t mostWords = 7;
    BlitSide destination;
    uint32_t fillWidth = 1, fillHeight = 1;
    uint32_t mocsIndex = 0;
    std::byte fillData{};

    void describe(auto &out, const CommandLayout &layout) const {
        out.begin("MEM_SET", blitHeader(0x5B, mostWords), mostWords);
        out.field("Fill Type", {0, 18, 17}, fillHeight > 1);
        out.field("Fill Width", {1, 17, 0}, fillWidth - 1);
        out.field("Fill Height", {2, 17, 0}, fillHeight - 1);
        out.field("Destination Pitch", {3, 17, 0}, destination.pitch - 1);
        out.address("Destination Start Address", {4, 63, 0}, destination.address);
        out.field("Destination MOCS", {6, 6, layout.linearBlitMocsBit}, mocsIndex);
        out.field("Fill Data", {6, 31, 24}, fillData);
    }
};

} // namespace nadir::intel
