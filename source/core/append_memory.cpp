// The appends that copy, fill and give hints.

#include "base/structures.h"
#include "core/copy_rules.h"
#include "entry_points.h"

#include <bit>

namespace nadir::core {
namespace {

using backend::CopyRegion;

std::byte *bytes(void *address) {
    return static_cast<std::byte *>(address);
}

const std::byte *bytes(const void *address) {
    return static_cast<const std::byte *>(address);
}

/// Checks the pitches and the origin of one side of a region copy, and returns the offset of its first byte.
size_t locateRegion(const Allocations &allocations, const void *base, const ze_copy_region_t &region,
                    CopyRegion::Pitch pitch, const char *name) {
    if (region.height > 1 && pitch.row < region.width)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the pitch of {} is {}, less than the region's width of {}",
             name, pitch.row, region.width);
    if (region.depth > 1 && pitch.slice < pitch.row * (region.height - 1) + region.width)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the slice pitch of {} is {}, less than one slice of the region", name, pitch.slice);
    using Wide = unsigned __int128;
    const Wide first = Wide{region.originZ} * pitch.slice + Wide{region.originY} * pitch.row + region.originX;
    allocations.checkRange(base, static_cast<size_t>(std::min<Wide>(first + region.width, SIZE_MAX)), name);
    return static_cast<size_t>(first);
}

/// A depth of 0 means two dimensions, in which the origin's z plays no part.
ze_copy_region_t inThreeDimensions(ze_copy_region_t region) {
    if (region.depth == 0) {
        region.depth = 1;
        region.originZ = 0;
    }
    return region;
}

} // namespace

void zeCommandListAppendMemoryCopyFromContext(CommandList &list, void *to, Context &fromContext,
                                              const void *from, size_t size, Event *signal,
                                              uint32_t waitCount, ze_event_handle_t *waits) {
    if (&fromContext.driver() != &list.device().driver())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "hContextSrc belongs to another driver");
    checkSide(list, waitCount, list.context(), to, size, "dstptr", forWriting);
    checkSide(list, waitCount, fromContext, from, size, "srcptr", forReading);
    list.append(backend::Copy{bytes(to), bytes(from), size}, {signal, waitCount, waits},
                {.source = &fromContext});
}

void zeCommandListAppendMemoryCopy(CommandList &list, void *to, const void *from, size_t size, Event *signal,
                                   uint32_t waitCount, ze_event_handle_t *waits) {
    core::zeCommandListAppendMemoryCopyFromContext(list, to, list.context(), from, size, signal, waitCount,
                                                   waits);
}

void zeCommandListAppendMemoryCopyRegion(CommandList &list, void *to, const ze_copy_region_t &dstRegion,
                                         uint32_t toPitch, uint32_t toSlicePitch, const void *from,
                                         const ze_copy_region_t &srcRegion, uint32_t fromPitch,
                                         uint32_t fromSlicePitch, Event *signal, uint32_t waitCount,
                                         ze_event_handle_t *waits) {
    ze_copy_region_t target = inThreeDimensions(dstRegion);
    const ze_copy_region_t source = inThreeDimensions(srcRegion);
    // DPC++ gives a pitched allocation's pitch as its width. Intel's driver copies the source's.
    if (target.width == toPitch)
        target.width = std::min(target.width, source.width);
    CopyRegion copy{bytes(to),
                    {toPitch, toSlicePitch},
                    bytes(from),
                    {fromPitch, fromSlicePitch},
                    {source.width, source.height, source.depth}};
    if (copy.size != backend::Extent{target.width, target.height, target.depth})
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "srcRegion is {} x {} x {}, but dstRegion is {} x {} x {}",
             source.width, source.height, source.depth, target.width, target.height, target.depth);
    if (source.width == 0 || source.height == 0) {
        list.append(backend::Marker{}, {signal, waitCount, waits});
        return;
    }
    const Allocations &allocations = list.context().allocations();
    copy.to += locateRegion(allocations, to, target, copy.toPitch, "dstptr");
    copy.from += locateRegion(allocations, from, source, copy.fromPitch, "srcptr");
    checkBox(list, waitCount, copy.to, copy.toPitch, copy.size, "dstptr", forWriting);
    checkBox(list, waitCount, copy.from, copy.fromPitch, copy.size, "srcptr", forReading);
    if (overlapsItself(copy))
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "srcRegion and dstRegion overlap");
    list.append(backend::Operation(copy), {signal, waitCount, waits});
}

void zeCommandListAppendMemoryFill(CommandList &list, void *to, const void *pattern, size_t patternSize,
                                   size_t size, Event *signal, uint32_t waitCount, ze_event_handle_t *waits) {
    const size_t longest = list.queueGroup().maxMemoryFillPatternSize;
    if (!std::has_single_bit(patternSize) || patternSize > longest)
        fail(ZE_RESULT_ERROR_INVALID_SIZE, "pattern_size is {}; it must be a power of two up to {}",
             patternSize, longest);
    checkSide(list, waitCount, list.context(), to, size, "ptr", forWriting);
    const auto fill = [&](size_t at, size_t length) {
        const std::byte *from = bytes(pattern) + at % patternSize;
        return backend::Fill{bytes(to) + at,
                             length,
                             {from, from + (length != 0 ? std::min(length, patternSize) : patternSize)}};
    };
    const size_t whole = size - size % patternSize;
    if (whole == size) {
        list.append(fill(0, size), {signal, waitCount, waits});
        return;
    }
    // Intel's driver ends with the start of the pattern. Each piece of that is a pattern of its own.
    std::vector<backend::Operation> fills{fill(0, whole)};
    for (size_t at = whole; at < size; at += std::bit_floor(size - at))
        fills.emplace_back(fill(at, std::bit_floor(size - at)));
    list.appendAll(std::move(fills), {signal, waitCount, waits}, {});
}

void zeCommandListAppendMemoryCopyWithParameters(CommandList &list, void *to, const void *from, size_t size,
                                                 const void *chain, Event *signal, uint32_t waitCount,
                                                 ze_event_handle_t *waits) {
    refuseExtensions(chain);
    core::zeCommandListAppendMemoryCopy(list, to, from, size, signal, waitCount, waits);
}

void zeCommandListAppendMemoryFillWithParameters(CommandList &list, void *to, const void *pattern,
                                                 size_t patternSize, size_t size, const void *chain,
                                                 Event *signal, uint32_t waitCount,
                                                 ze_event_handle_t *waits) {
    refuseExtensions(chain);
    core::zeCommandListAppendMemoryFill(list, to, pattern, patternSize, size, signal, waitCount, waits);
}

// A hint. No back end moves memory, so it adds no command. The range is not checked: a hint that cannot be
// followed is ignored, and PoCL's pass the end of an allocation.
void zeCommandListAppendMemoryPrefetch(CommandList &list, const void *, size_t) {
    list.requireOpen();
}

// A hint, like a prefetch.
void zeCommandListAppendMemAdvise(CommandList &list, Device &device, const void *, size_t,
                                  ze_memory_advice_t) {
    list.requireOpen();
    list.context().requireMember(device);
}

} // namespace nadir::core
