// The state that the sampler and typed messages read.
#pragma once

#include "devices/intel/commands/surface_state.h"

namespace nadir::intel {

/// The RENDER_SURFACE_STATE of a linear image with one level. Its sizes are as the fields have them: less
/// one.
struct ImageSurfaceState {
    static constexpr uint32_t mostWords = RenderSurfaceState::mostWords;
    static constexpr uint32_t verticalAlignment = 4, mostQPitch = 0x7fff * verticalAlignment;
    static constexpr uint32_t mostPlaneOffset = 0x3fff;
    enum class Type : uint8_t { OneD = 0, TwoD = 1, ThreeD = 2, Buffer = 4 };
    enum class ChannelSelect : uint8_t { Zero = 0, One = 1, Red = 4, Green, Blue, Alpha };
    Type surfaceType = Type::OneD;
    bool surfaceArray = false;
    uint32_t surfaceFormat = 0;
    uint64_t surfaceBaseAddress = 0;
    uint32_t width = 0, height = 0, depth = 0, surfacePitch = 0;
    /// From one layer to the next: texels in a 1D surface, and rows in any other.
    uint32_t surfaceQPitch = 0;
    /// The row at which a planar format has its chroma.
    uint32_t yOffsetForUvPlane = 0;
    std::array<ChannelSelect, 4> shaderChannelSelect{};
    uint32_t mocsIndex = 0;

    void describe(auto &out, const CommandLayout &layout) const {
        constexpr uint32_t noMipTail = 15;
        RenderSurfaceState::describeShared(out, layout, surfaceType, surfaceFormat, mocsIndex,
                                           surfaceBaseAddress);
        out.field("Surface Array", {0, 28, 28}, surfaceArray);
        out.field("Surface QPitch", {1, 14, 0}, surfaceQPitch / verticalAlignment);
        out.field("Width", {2, 13, 0}, width);
        out.field("Height", {2, 29, 16}, height);
        out.field("Surface Pitch", {3, 17, 0}, surfacePitch);
        out.field("Depth", {3, 31, 21}, depth);
        out.field("Render Target View Extent", {4, 17, 7}, surfaceType != Type::Buffer ? depth : 0);
        out.field("Mip Tail Start LOD", {5, 11, 8}, surfaceType != Type::Buffer ? noMipTail : 0);
        out.field("Y Offset for U or UV Plane", {6, 13, 0}, yOffsetForUvPlane);
        out.field("Shader Channel Select Red", {7, 27, 25}, shaderChannelSelect[0]);
        out.field("Shader Channel Select Green", {7, 24, 22}, shaderChannelSelect[1]);
        out.field("Shader Channel Select Blue", {7, 21, 19}, shaderChannelSelect[2]);
        out.field("Shader Channel Select Alpha", {7, 18, 16}, shaderChannelSelect[3]);
    }
};

struct SamplerState {
    static constexpr uint32_t mostWords = 4;
    /// Of a SAMPLER_BORDER_COLOR_STATE, which is aligned to as many.
    static constexpr uint32_t borderColorBytes = 64;
    enum class Filter : uint8_t { Nearest = 0, Linear = 1 };
    enum class AddressControl : uint8_t { Wrap = 0, Mirror = 1, Clamp = 2, ClampBorder = 4 };
    Filter modeFilter = Filter::Nearest;
    AddressControl addressControlMode = AddressControl::Wrap;
    bool nonNormalizedCoordinateEnable = false;
    /// From the dynamic state's base.
    uint32_t borderColorPointer = 0;

    void describe(auto &out, const CommandLayout &) const {
        constexpr uint32_t nearestLevel = 1, asOpenGl = 2;
        const bool rounds = modeFilter == Filter::Linear;
        out.begin("SAMPLER_STATE", 0, mostWords);
        out.field("Min Mode Filter", {0, 16, 14}, modeFilter);
        out.field("Mag Mode Filter", {0, 19, 17}, modeFilter);
        out.field("Mip Mode Filter", {0, 21, 20}, nearestLevel);
        out.field("LOD PreClamp Mode", {0, 28, 27}, asOpenGl);
        out.address("Border Color Pointer", {2, 31, 6}, borderColorPointer);
        out.field("TCZ Address Control Mode", {3, 2, 0}, addressControlMode);
        out.field("TCY Address Control Mode", {3, 5, 3}, addressControlMode);
        out.field("TCX Address Control Mode", {3, 8, 6}, addressControlMode);
        out.field("Non-normalized Coordinate Enable", {3, 10, 10}, nonNormalizedCoordinateEnable);
        out.field("R Address Min Filter Rounding Enable", {3, 13, 13}, rounds);
        out.field("R Address Mag Filter Rounding Enable", {3, 14, 14}, rounds);
        out.field("V Address Min Filter Rounding Enable", {3, 15, 15}, rounds);
        out.field("V Address Mag Filter Rounding Enable", {3, 16, 16}, rounds);
        out.field("U Address Min Filter Rounding Enable", {3, 17, 17}, rounds);
        out.field("U Address Mag Filter Rounding Enable", {3, 18, 18}, rounds);
    }
};

} // namespace nadir::intel
