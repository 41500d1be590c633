#pragma once

#include "devices/intel/commands/packer.h"

#include <tuple>

namespace nadir::intel {

/// Of raw bytes.
struct RenderSurfaceState {
    static constexpr uint32_t mostWords = 16;
    enum class Type : uint8_t { Buffer = 4, Scratch = 6, Null = 7 };
    Type surfaceType = Type::Null;
    uint64_t surfaceBaseAddress = 0;
    uint64_t entries = 1;
    uint32_t entryBytes = 1;
    uint32_t mocsIndex = 0;
    uint32_t l1CacheControl = 0;

    /// A buffer's count of entries, less one, is spread over an image's width, height and depth.
    static std::tuple<uint32_t, uint32_t, uint32_t> spread(uint64_t entries) {
        const uint64_t last = entries - 1;
        return {last & 0x7f, last >> 7 & 0x3fff, last >> 21};
    }

    /// The fields that an image has too.
    static void describeShared(auto &out, const CommandLayout &layout, auto type, uint32_t format,
                               uint32_t mocsIndex, uint64_t address) {
        // Xe-LP counts it in elements, and takes 4. The others take 128 bytes.
        const uint32_t halign = layout.hasMediaPipeline ? 1 : 3;
        constexpr uint32_t valign4 = 1;
        out.begin("RENDER_SURFACE_STATE", 0, mostWords);
        out.field("Surface Horizontal Alignment", {0, 15, 14}, halign);
        out.field("Surface Vertical Alignment", {0, 17, 16}, valign4);
        out.field("Surface Format", {0, layout.hasMediaPipeline ? 27U : 26U, 18}, format);
        out.field("Surface Type", {0, 31, 29}, type);
        out.field("MOCS", {1, 30, 24}, mocsField(mocsIndex));
        out.address("Surface Base Address", {8, 63, 0}, address);
    }

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t raw = 0x1ff;
        describeShared(out, layout, surfaceType, raw, mocsIndex, surfaceBaseAddress);
        const auto [width, height, depth] = spread(entries);
        out.field("Width", {2, 13, 0}, width);
        out.field("Height", {2, 29, 16}, height);
        out.field("Depth", {3, 31, 21}, depth);
        out.field("Surface Pitch", {3, 17, 0}, entryBytes - 1);
        out.fieldIf(!layout.hasMediaPipeline, "L1 Cache Control", {5, 18, 16}, l1CacheControl);
    }
};

} // namespace nadir::intel
