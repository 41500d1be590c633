// The appends that copy images.

#include "core/copy_rules.h"
#include "core/image.h"
#include "core/image_rules.h"
#include "entry_points.h"

namespace nadir::core {
namespace {

using backend::CopyImage;
using backend::Extent;
using backend::ImageRef;

struct Box {
    Extent origin, size;
};

/// No region means all of the plane. A size of 0 counts as 1 in a dimension that the image does not have.
Box boxOf(const backend::ImageSpec &spec, const ze_image_region_t *region, const char *name) {
    if (region == nullptr)
        return {{}, spec.size};
    Box box{{region->originX, region->originY, region->originZ},
            {region->width, region->height, region->depth}};
    if (spec.type == ZE_IMAGE_TYPE_1D || spec.type == ZE_IMAGE_TYPE_BUFFER)
        box.size[1] = std::max(box.size[1], 1U);
    if (spec.type != ZE_IMAGE_TYPE_3D && spec.type != ZE_IMAGE_TYPE_2DARRAY)
        box.size[2] = std::max(box.size[2], 1U);
    // Programs give any z for a 2D image, and Intel's driver ignores it.
    if (spec.type == ZE_IMAGE_TYPE_2D)
        box.origin[2] = 0;
    for (size_t d = 0; d < 3; ++d)
        if (uint64_t{box.origin[d]} + box.size[d] > spec.size[d])
            fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
                 "{} is {} x {} x {} at ({}, {}, {}), which does not lie within the image's {} x {} x {}",
                 name, box.size[0], box.size[1], box.size[2], box.origin[0], box.origin[1], box.origin[2],
                 spec.size[0], spec.size[1], spec.size[2]);
    return box;
}

bool isEmpty(const Extent &size) {
    return std::ranges::count(size, 0) != 0;
}

CopyImage::Side sideOf(const CommandList &list, const Image &image, const ImageRef &plane,
                       const Extent &origin) {
    if (&image.device().driver() != &list.device().driver())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image belongs to another driver");
    const backend::ImageSpec &spec = plane->spec();
    if (spec.storage)
        return {.image = plane, .origin = origin};
    return {.data = spec.data + origin[2] * spec.pitch.slice + origin[1] * spec.pitch.row +
                    size_t{origin[0]} * spec.format.bytes,
            .pitch = spec.pitch,
            .image = plane};
}

/// The application's side of a copy. A pitch of 0 is the image's custom one, or else leaves no gaps.
CopyImage::Side sideInMemory(const Image &image, const void *start, backend::Pitch pitch, const Extent &size,
                             const char *name) {
    const backend::ImageSpec &spec = image.planes()[0]->spec();
    const size_t rowBytes = size_t{size[0]} * spec.format.bytes;
    pitch = withLayersAsRows(spec.type, pitch);
    pitch.row = pitch.row != 0 ? pitch.row : std::max(image.customPitch().row, rowBytes);
    pitch.slice = pitch.slice != 0 ? pitch.slice : image.customPitch().slice;
    if (pitch.slice == 0 || size[2] == 1)
        pitch.slice = pitch.row * size[1];
    if ((size[1] > 1 && pitch.row < rowBytes) ||
        (size[2] > 1 && pitch.slice < pitch.row * (size[1] - 1) + rowBytes))
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the pitches of {} are {} and {}, too small for slices of {} rows of {} bytes", name, pitch.row,
             pitch.slice, size[1], rowBytes);
    return {.data = static_cast<std::byte *>(const_cast<void *>(start)), .pitch = pitch};
}

/// Between two sides in plain memory, it is a copy like any other.
backend::Operation copyOf(const CommandList &list, uint32_t waitCount, const CopyImage::Side &to,
                          const CopyImage::Side &from, const Extent &size, uint32_t texelBytes) {
    const uint64_t rowBytes = uint64_t{size[0]} * texelBytes;
    if (rowBytes > UINT32_MAX)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
             "a copy of an image takes rows of up to 4 GiB, and these have {} bytes", rowBytes);
    const Extent bytes{static_cast<uint32_t>(rowBytes), size[1], size[2]};
    const auto check = [&](const CopyImage::Side &side, const char *name,
                           ze_memory_access_attribute_t access) {
        if (side.data != nullptr)
            checkBox(list, waitCount, side.data, side.pitch, bytes, side.image ? "the image's ptr" : name,
                     access);
    };
    check(to, "dstptr", forWriting);
    check(from, "srcptr", forReading);
    if (to.data == nullptr || from.data == nullptr)
        return CopyImage{to, from, size, texelBytes};
    backend::CopyRegion copy{to.data, to.pitch, from.data, from.pitch, bytes, {to.image, from.image}};
    if (overlapsItself(copy))
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "the source and the destination overlap");
    return copy;
}

bool overlapInStorage(const backend::ImageSpec &to, const Box &target, const backend::ImageSpec &from,
                      const Box &source) {
    if (!to.storage || to.storage != from.storage || target.origin == source.origin)
        return false;
    for (size_t d = 0; d < 3; ++d)
        if (std::abs(int64_t{target.origin[d]} - source.origin[d]) >= source.size[d])
            return false;
    return true;
}

backend::Operation copyPlane(const CommandList &list, uint32_t waitCount, const Image &to,
                             const ze_image_region_t *toRegion, const Image &from,
                             const ze_image_region_t *fromRegion, size_t plane) {
    const ImageRef &written = to.planes()[plane], &read = from.planes()[plane];
    const Box target = boxOf(written->spec(), toRegion, "pDstRegion");
    const Box source = boxOf(read->spec(), fromRegion, "pSrcRegion");
    if (target.size != source.size)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "the source has {} x {} x {} pixels, but the destination {} x {} x {}", source.size[0],
             source.size[1], source.size[2], target.size[0], target.size[1], target.size[2]);
    if (written->spec().format.bytes != read->spec().format.bytes)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT,
             "a copy converts nothing, and the pixels of {} and of {} differ in size",
             backend::nameOf(from.format()), backend::nameOf(to.format()));
    if (overlapInStorage(written->spec(), target, read->spec(), source))
        fail(ZE_RESULT_ERROR_OVERLAPPING_REGIONS, "pSrcRegion and pDstRegion overlap");
    if (isEmpty(source.size))
        return backend::Marker{};
    return copyOf(list, waitCount, sideOf(list, to, written, target.origin),
                  sideOf(list, from, read, source.origin), source.size, read->spec().format.bytes);
}

enum class Direction : uint8_t { ToMemory, FromMemory };

/// Of a planar image it copies the first plane, as Intel's driver does.
backend::Operation copyWithMemory(const CommandList &list, uint32_t waitCount, Direction direction,
                                  const Image &image, const ze_image_region_t *region, const void *memory,
                                  backend::Pitch pitch) {
    const bool reads = direction == Direction::ToMemory;
    const ImageRef &plane = image.planes()[0];
    const Box box = boxOf(plane->spec(), region, reads ? "pSrcRegion" : "pDstRegion");
    if (isEmpty(box.size))
        return backend::Marker{};
    const CopyImage::Side inImage = sideOf(list, image, plane, box.origin);
    const CopyImage::Side inMemory =
        sideInMemory(image, memory, pitch, box.size, reads ? "dstptr" : "srcptr");
    return copyOf(list, waitCount, reads ? inMemory : inImage, reads ? inImage : inMemory, box.size,
                  plane->spec().format.bytes);
}

} // namespace

void zeCommandListAppendImageCopyRegion(CommandList &list, Image &to, Image &from,
                                        const ze_image_region_t *toRegion,
                                        const ze_image_region_t *fromRegion, Event *signal,
                                        uint32_t waitCount, ze_event_handle_t *waits) {
    if (to.planes().size() == 1 && from.planes().size() == 1) {
        list.append(copyPlane(list, waitCount, to, toRegion, from, fromRegion, 0),
                    {signal, waitCount, waits});
        return;
    }
    if (to.format().layout != from.format().layout || toRegion != nullptr || fromRegion != nullptr)
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "a planar image is copied whole, to one of its own format; "
                                               "for anything else, make views of its planes");
    std::vector<backend::Operation> copies;
    for (size_t plane = 0; plane < from.planes().size(); ++plane)
        copies.push_back(copyPlane(list, waitCount, to, nullptr, from, nullptr, plane));
    list.appendAll(std::move(copies), {signal, waitCount, waits}, {});
}

void zeCommandListAppendImageCopy(CommandList &list, Image &to, Image &from, Event *signal,
                                  uint32_t waitCount, ze_event_handle_t *waits) {
    core::zeCommandListAppendImageCopyRegion(list, to, from, nullptr, nullptr, signal, waitCount, waits);
}

void zeCommandListAppendImageCopyToMemoryExt(CommandList &list, void *to, Image &from,
                                             const ze_image_region_t *region, uint32_t rowPitch,
                                             uint32_t slicePitch, Event *signal, uint32_t waitCount,
                                             ze_event_handle_t *waits) {
    list.append(
        copyWithMemory(list, waitCount, Direction::ToMemory, from, region, to, {rowPitch, slicePitch}),
        {signal, waitCount, waits});
}

void zeCommandListAppendImageCopyToMemory(CommandList &list, void *to, Image &from,
                                          const ze_image_region_t *region, Event *signal, uint32_t waitCount,
                                          ze_event_handle_t *waits) {
    core::zeCommandListAppendImageCopyToMemoryExt(list, to, from, region, 0, 0, signal, waitCount, waits);
}

void zeCommandListAppendImageCopyFromMemoryExt(CommandList &list, Image &to, const void *from,
                                               const ze_image_region_t *region, uint32_t rowPitch,
                                               uint32_t slicePitch, Event *signal, uint32_t waitCount,
                                               ze_event_handle_t *waits) {
    list.append(
        copyWithMemory(list, waitCount, Direction::FromMemory, to, region, from, {rowPitch, slicePitch}),
        {signal, waitCount, waits});
}

void zeCommandListAppendImageCopyFromMemory(CommandList &list, Image &to, const void *from,
                                            const ze_image_region_t *region, Event *signal,
                                            uint32_t waitCount, ze_event_handle_t *waits) {
    core::zeCommandListAppendImageCopyFromMemoryExt(list, to, from, region, 0, 0, signal, waitCount, waits);
}

} // namespace nadir::core
