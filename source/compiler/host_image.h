// What the compiler helper makes for the host's CPU, and how the driver calls it.
//
// The driver and the helper come from one build, and cache keys name the helper, so this may change freely.
#pragma once

#include "backend/program.h"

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
/// What a kernel may require.
inline constexpr std::array<uint32_t, 3> hostSubGroupSizes{8, 16, 32};
/// Just below local memory lie eight bytes for each sub-group, through which a group's collectives pass.
inline constexpr uint32_t hostGroupSlotBytes = 8 * hostMaxGroupSize;

// The driver's functions that kernels call (devices/host/launch_services.h).
inline constexpr std::string_view hostPrintName = "nadir.print";
inline constexpr std::string_view hostFailAssertionName = "nadir.fail_assertion";
inline constexpr std::string_view hostComplainName = "nadir.complain";
inline constexpr std::string_view hostAwaitAllGroupsName = "nadir.await_all_groups";

struct HostLaunch {
    backend::Extent groupSize;
    backend::Extent groupCount;
    backend::Extent globalOffset;
    /// Laid out as KernelInfo::parameters says, and aligned to 16 bytes.
    const std::byte *arguments;
    /// How far from the start of local memory the frames begin and end.
    uint64_t framesOffset;
    uint64_t framesEnd;
};

/// Runs the work-groups (x, y, z) for x in [firstX, endX), one after another. The range is not empty.
using HostEntry = void (*)(HostLaunch *launch, uint32_t firstX, uint32_t endX, uint32_t y, uint32_t z,
                           std::byte *localMemory, std::byte *frames);

/// One compiled form of a kernel.
struct HostVariant {
    /// The offset of its HostEntry in the image.
    uint64_t entry = 0;
    uint64_t codeBytes = 0;
    /// Work-items in a sub-group.
    uint32_t lanes = 1;
    /// It runs only groups whose size in x is a multiple of `lanes`.
    bool wholeRows = true;
    /// A sub-group's private arrays, and the values that it keeps across barriers.
    uint32_t frameBytes = 0;
    /// With barriers each sub-group needs its own frame; without, they take turns in one.
    bool framePerSubGroup = false;
};

/// Eight bytes that are to hold an address, once the image is in memory.
struct HostRelocation {
    enum class Target : uint8_t {
        /// The image's own start.
        Image,
        /// `name` is a function of the driver, the C library or the compiler's runtime.
        Function,
        /// `name` is in HostImage::variables of the request's part `part`.
        Variable,
        /// `name` is an import. It lies in writable memory, and waits until the program is linked.
        Import,
    };

    uint64_t offset = 0;
    uint64_t addend = 0;
    Target target = Target::Image;
    std::string name;
    uint32_t part = 0;
};

/// The code from `offset` to the next such entry, or to the end of its variant, comes from this line.
struct HostLine {
    uint32_t offset = 0;
    /// In HostImage::files.
    uint32_t file = 0;
    uint32_t line = 0;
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

    /// The address of a variable's symbol is its offset.
    backend::ProgramInfo program;
    /// For each kernel, the fastest first, as they lie in the image. The last one runs any group size that
    /// the kernel allows.
    std::vector<std::vector<HostVariant>> variants;
    /// The offsets of the writable variables, under the names by which a linked image asks for them.
    std::map<std::string, uint64_t> variables;

    /// Both are empty without debug information. The lines are sorted by offset.
    std::vector<std::string> files;
    std::vector<HostLine> lines;
};

std::string encode(const HostImage &image);
HostImage decodeHostImage(std::string_view bytes);

} // namespace nadir::compiler
