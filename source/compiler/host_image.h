// What the compiler helper makes for the host's CPU, and how the driver calls it.
//
// The driver and the helper come from one build, and cache keys name the helper, so this may change freely.
#pragma once

#include "backend/program.h"
#include "compiler/host_tuning.h"
#include "compiler/image_descriptor.h"
#include "compiler/options.h"

#include <cstddef>
#include <optional>
#include <string_view>

namespace nadir::compiler {

inline constexpr uint32_t hostMaxGroupSize = 1024;
inline constexpr uint32_t hostMaxLocalBytes = 256 << 10;
/// For one work-item.
inline constexpr uint32_t hostMaxPrivateBytes = 1 << 20;
/// Of a worker's stack, what a kernel and its calls may take.
inline constexpr uint32_t hostStackBytes = 7 << 20;
/// What they may take of that with each function called once.
inline constexpr uint32_t hostMaxSpillBytes = 4 << 20;
/// How far recursion may take one work-item's private variables. With barriers, every work-item of the group
/// has that much at the same time.
inline constexpr uint32_t hostRecursionBytes = 1 << 20;
inline constexpr uint32_t hostRecursionBytesWithBarriers = 64 << 10;
inline constexpr uint32_t hostMaxArgumentBytes = 64 << 10;
/// Of local memory and of frames; no variable may ask for more.
inline constexpr uint32_t hostScratchAlignment = 4096;
/// What a kernel may require.
inline constexpr std::array<uint32_t, 3> hostSubGroupSizes{8, 16, 32};
/// Of a kernel that cannot tell how many it has.
inline constexpr uint32_t hostMostLanes = 64;
/// Just below local memory lie eight bytes for each sub-group, through which a group's collectives pass.
inline constexpr uint32_t hostGroupSlotBytes = 8 * hostMaxGroupSize;
/// A thread's scratch starts this far below local memory, with the additions that it has deferred.
inline constexpr uint32_t hostScratchPrefixBytes = hostGroupSlotBytes + 5 * hostScratchAlignment;
/// Between local memory and the frames. A vector of which only one lane is active may reach this far past
/// either end of local memory.
inline constexpr uint32_t hostLocalPaddingBytes = hostMostLanes * 128;
static_assert(hostGroupSlotBytes + hostLocalPaddingBytes <= hostScratchPrefixBytes);
/// The sanitizer finds the shadow of local memory by the low bits of an address, so it tells only so many
/// bytes apart, and only if they start at a multiple of this.
inline constexpr uint32_t hostShadowedLocalBytes = 64 << 10;

// The driver's functions that kernels call (devices/host/kernels/launch_services.h).
inline constexpr std::string_view hostPrintName = "nadir.print";
inline constexpr std::string_view hostFailAssertionName = "nadir.fail_assertion";
inline constexpr std::string_view hostReportFaultName = "nadir.report_fault";
inline constexpr std::string_view hostFaultSoFarName = "nadir.fault_so_far";
inline constexpr std::string_view hostAwaitAllGroupsName = "nadir.await_all_groups";
inline constexpr std::string_view hostDeferAddsName = "nadir.defer_adds";

struct HostLaunch {
    backend::Extent groupSize;
    backend::Extent groupCount;
    backend::Extent globalOffset;
    /// Laid out as KernelInfo::parameters says, and aligned to 16 bytes.
    const std::byte *arguments;
    /// How far from the start of local memory the frames begin and end.
    uint64_t framesOffset;
    uint64_t framesEnd;
    /// A launch that moves more than this gains nothing from leaving its results in the caches.
    uint64_t cacheBytes;
    /// How far below its entry a recursive function may be called.
    uint64_t stackBytes;
    uint64_t leastDimensions = 1;

    // For sanitized kernels (helper/host/sanitizer.cpp). Each is 0 or 1.
    /// Its groups run at the same time, so they cannot take turns in one shadow.
    uint32_t groupsOwnShadows = 0;
    /// Its local memory is not to be checked.
    uint32_t outgrowsLocalShadow = 0;
    /// The kernel sets it to have its work-items end at their next check.
    uint32_t hasReport = 0;
};

/// Runs the work-groups (x, y, z) for x in [firstX, endX), one after another. The range is not empty.
using HostEntry = void (*)(HostLaunch *launch, uint32_t firstX, uint32_t endX, uint32_t y, uint32_t z,
                           std::byte *localMemory, std::byte *frames);

/// Eight bytes that are to hold an address, once the image is in memory.
struct HostRelocation {
    enum class Target : uint8_t {
        /// The image's own start.
        Image,
        /// `name` is a function of the driver, the C library or the compiler's runtime.
        Function,
        /// `name` is in HostModule::variables of the request's part `part`.
        Variable,
        /// Of a kernel's code: the address is entry `part` of its module's table.
        Table,
        /// `name` is an import. It lies in writable memory, and waits until the program is linked.
        Import,
    };

    uint64_t offset = 0;
    uint64_t addend = 0;
    Target target = Target::Image;
    std::string name;
    uint32_t part = 0;
};

/// The code from `offset` to the next such entry, or to the end of the code, comes from this line.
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

    /// Both are empty without debug information. The lines are sorted by offset.
    std::vector<std::string> files;
    std::vector<HostLine> lines;
};

/// A kernel that has been checked and lowered. It gets its code when it is launched.
struct HostKernel {
    std::string bitcode;
    /// 0 if it cannot tell how many lanes it has.
    uint32_t fixedLanes = 0;
    /// Nothing in it tells whether its work-items run beside those of other groups.
    bool mayMerge = false;
    /// It may, and most of its code lies in functions that gain nothing from knowing the size of the group.
    bool mergesAnySize = false;
    /// DPC++'s AddressSanitizer has instrumented it.
    bool isSanitized = false;
    /// Where the argument block has the handles of images that it uses, bindless ones among them.
    std::vector<uint32_t> imageOffsets;
    /// Its forms may take turns in its launches.
    bool mayBeTuned = false;
    /// Those that it uses, without values.
    std::vector<HostInteger> integers;
};

struct HostModule {
    /// Its variables and constants.
    HostImage image;
    /// The offset of the addresses of those that kernels use.
    uint64_t table = 0;
    /// The address of a variable's symbol is its offset.
    backend::ProgramInfo program;
    std::vector<HostKernel> kernels;
    /// The offsets of the writable variables, under the names by which a linked module asks for them.
    std::map<std::string, uint64_t> variables;
};

/// What a form takes for granted of an image or a sampler in the argument block.
struct HostImageArgument {
    /// Of the image's handle, or of the sampler's slot.
    uint32_t offset = 0;
    /// An image has one only if it is bindless and sampled.
    uint32_t sampler = 0;
    TexelLayout layout;

    bool operator==(const HostImageArgument &) const = default;
};

/// The launches that one compiled form of a kernel runs.
struct HostShape {
    enum class Kind : uint8_t {
        Any,
        /// The group's size in x is a multiple of KernelInfo::subGroupSize.
        Rows,
        /// Groups have this size. There is no global offset, nor a global size over `mostItems`.
        Exact,
        /// The same, and vectors may be filled from neighbouring groups. A size of zeros stands for any.
        Merged,
    };
    static constexpr uint32_t mostItems = 1 << 30;

    Kind kind = Kind::Any;
    backend::Extent groupSize{};
    /// Those that are not listed may be any.
    std::vector<HostImageArgument> images;
    /// Only with a known size.
    std::optional<HostTuning> tuning;

    static bool mayGainByMerging(const backend::Extent &size) {
        return size[0] % hostMostLanes != 0 || size[1] * size[2] > 1;
    }

    bool isExact() const { return kind >= Kind::Exact; }
    bool operator==(const HostShape &) const = default;
};

struct HostKernelRequest {
    backend::KernelInfo info;
    HostKernel kernel;
    HostShape shape;
    Options options;
};

/// How a group's work-items are dealt out to vectors.
struct HostLayout {
    enum class Kind : uint8_t {
        /// By their linear id.
        Flat,
        /// Each row starts a vector.
        Rows,
        /// A row runs on through the neighbouring groups. The first of a call starts at a multiple of the
        /// lanes.
        Merged,
    };

    Kind kind = Kind::Rows;
    uint32_t lanes = 1;

    uint32_t subGroupsIn(const backend::Extent &size) const {
        const auto vectorsFor = [&](uint32_t items) { return (items + lanes - 1) / lanes; };
        return kind == Kind::Flat ? vectorsFor(size[0] * size[1] * size[2])
                                  : vectorsFor(size[0]) * size[1] * size[2];
    }
};

/// One compiled form of a kernel.
struct HostCode {
    HostImage image;
    /// The offset of its HostEntry in the image. The functions that it calls follow, within `codeBytes`.
    uint64_t entry = 0;
    uint64_t codeBytes = 0;
    HostLayout layout;
    /// A sub-group's private arrays, and the values that it keeps across barriers, for all functions.
    uint32_t frameBytes = 0;
    /// With barriers each sub-group needs its own frame; without, they take turns in one.
    bool framePerSubGroup = false;
    /// On the stack, for all lanes, with each function called once.
    uint32_t spillBytes = 0;
    /// It calls hostDeferAddsName.
    bool defersAdds = false;
    bool isSanitized = false;
    /// A group may wait for what another stores.
    bool mayWait = false;
    /// It needs little stack, and calls nothing that depends on the thread's locale or can cancel it.
    bool suitsAnyThread = false;
    /// Of a tuned form: the changes to its variant that are worth a trial.
    std::vector<HostVariant> suggestions;
    /// Of an interior variant: the groups that it may run. In a merged layout, its calls start and end at
    /// multiples of the lanes.
    HostBox interior;

    uint64_t framesBytes(const backend::Extent &groupSize) const {
        return uint64_t{frameBytes} * (framePerSubGroup ? layout.subGroupsIn(groupSize) : 1);
    }
};

std::string encode(const HostModule &module);
std::string encode(const HostKernelRequest &request);
std::string encode(const HostCode &code);
HostModule decodeHostModule(std::string_view bytes);
HostKernelRequest decodeHostKernelRequest(std::string_view bytes);
HostCode decodeHostCode(std::string_view bytes);

} // namespace nadir::compiler
