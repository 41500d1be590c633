// What the compiler helper makes for the host's CPU, and how the driver calls it.
//
// The driver and the helper come from one build, and cache keys name the helper, so this may change freely.
#pragma once

#include "backend/kernel_info.h"

#include <cstddef>
#include <string_view>

namespace nadir::compiler {

inline constexpr uint32_t hostMaxGroupSize = 1024;
inline constexpr uint32_t hostMaxLocalBytes = 256 << 10;
/// For one work-item.
inline constexpr uint32_t hostMaxPrivateBytes = 1 << 20;
inline constexpr uint32_t hostMaxArgumentBytes = 64 << 10;
/// Of local memory and of frames; no variable may ask for more.
inline constexpr uint32_t hostScratchAlignment = 4096;

struct HostLaunch {
    backend::Extent groupSize;
    backend::Extent groupCount;
    /// Laid out as KernelInfo::parameters says, and aligned to 16 bytes.
    const std::byte *arguments;
};

/// Runs the work-groups (x, y, z) for x in [firstX, endX), one after another. The range is not empty.
using HostEntry = void (*)(const HostLaunch *launch, uint32_t firstX, uint32_t endX, uint32_t y, uint32_t z,
                           std::byte *localMemory, std::byte *frames);

/// One compiled form of a kernel.
struct HostVariant {
    /// The offset of its HostEntry in the image.
    uint64_t entry = 0;
    /// Work-items in a sub-group.
    uint32_t lanes = 1;
    /// It runs only groups whose size in x is a multiple of `lanes`.
    bool wholeRows = true;
    /// A sub-group's private arrays, and the values that it keeps across barriers.
    uint32_t frameBytes = 0;
    /// With barriers each sub-group needs its own frame; without, they take turns in one.
    bool framePerSubGroup = false;
};

struct HostKernel {
    backend::KernelInfo info;
    /// The fastest first. The last one runs any group size that the kernel allows.
    std::vector<HostVariant> variants;
};

/// Eight bytes to which an address must be added once the image is in memory.
struct HostRelocation {
    uint64_t offset = 0;
    /// A function of the C library or compiler runtime; empty for the image's own start.
    std::string import;
};

/// Position-independent code and its data, linked and laid out as they are to lie in memory.
struct HostImage {
    static constexpr uint64_t pageBytes = 4096;

    /// The start of the image; zeros follow.
    std::string contents;
    /// Code and constants come first, in whole pages. The rest is writable.
    uint64_t executableBytes = 0;
    uint64_t totalBytes = 0;
    std::vector<HostRelocation> relocations;
    std::vector<HostKernel> kernels;
};

std::string encode(const HostImage &image);
HostImage decodeHostImage(std::string_view bytes);

} // namespace nadir::compiler
