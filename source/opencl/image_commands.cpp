// The commands that read, write, copy and fill images.

#include "opencl/buffer.h"
#include "opencl/image.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

Ref<Image> ownImage(Queue &queue, Image &image) {
    return &queue.context().requireOwn(image);
}

template <Direction direction, class Pointer>
void transferImage(Queue &queue, Image &given, cl_bool blocks, const size_t *origin, const size_t *region,
                   size_t rowPitch, size_t slicePitch, Pointer pointer, Events events) {
    const Ref<Image> image = ownImage(queue, given);
    const Box box = image->boxOf(origin, region);
    requirePointer(pointer, "ptr");
    image->checkHostAccess(direction);
    // Programs give a slice pitch for images that have no slices.
    const Grid memory = gridOf(pointer, rowPitch, image->slicePitch() != 0 ? slicePitch : 0, image->type(),
                               box.size, image->format().texelBytes, CL_INVALID_VALUE);
    const cl_command_type type =
        direction == Direction::ToHost ? CL_COMMAND_READ_IMAGE : CL_COMMAND_WRITE_IMAGE;
    queue.enqueue({type, events, blocks},
                  [=](Submission &submission) { image->transfer(submission, direction, box, memory); });
}

void transferWithBuffer(Queue &queue, const Command &command, Direction direction, Image &given,
                        const size_t *origin, const size_t *region, Buffer &buffer, size_t offset) {
    const Ref<Image> image = ownImage(queue, given);
    const Ref<Buffer> kept = &queue.context().requireOwn(buffer);
    if (image->origin().parent == kept)
        refuse(CL_INVALID_MEM_OBJECT, "the image lies in this very buffer");
    const Box box = image->boxOf(origin, region);
    Grid memory =
        gridOf(nullptr, 0, 0, image->type(), box.size, image->format().texelBytes, CL_INVALID_VALUE);
    memory.start = buffer.range(offset, memory.slicePitch * box.size[2]);
    queue.enqueue(command, [image, kept, direction, box, memory](Submission &submission) {
        image->transfer(submission, direction, box, memory);
    });
}

void clEnqueueCopyImageToBuffer(Queue &queue, Image &image, Buffer &buffer, const size_t *origin,
                                const size_t *region, size_t offset, Events events) {
    transferWithBuffer(queue, {CL_COMMAND_COPY_IMAGE_TO_BUFFER, events}, Direction::ToHost, image, origin,
                       region, buffer, offset);
}

void clEnqueueCopyBufferToImage(Queue &queue, Buffer &buffer, Image &image, size_t offset,
                                const size_t *origin, const size_t *region, Events events) {
    transferWithBuffer(queue, {CL_COMMAND_COPY_BUFFER_TO_IMAGE, events}, Direction::FromHost, image, origin,
                       region, buffer, offset);
}

bool overlap(const Box &first, const Box &second) {
    for (size_t d = 0; d < 3; ++d)
        if (std::max(first.origin[d], second.origin[d]) - std::min(first.origin[d], second.origin[d]) >=
            first.size[d])
            return false;
    return true;
}

void clEnqueueCopyImage(Queue &queue, Image &source, Image &target, const size_t *sourceOrigin,
                        const size_t *targetOrigin, const size_t *region, Events events) {
    const Ref<Image> from = ownImage(queue, source), to = ownImage(queue, target);
    const cl_image_format &read = from->format().given, &written = to->format().given;
    if (read.image_channel_order != written.image_channel_order ||
        read.image_channel_data_type != written.image_channel_data_type)
        refuse(CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
    const Box fromBox = from->boxOf(sourceOrigin, region), toBox = to->boxOf(targetOrigin, region);
    if (from == to && overlap(fromBox, toBox))
        refuse(CL_MEM_COPY_OVERLAP, "the two regions of the image overlap");
    queue.enqueue({CL_COMMAND_COPY_IMAGE, events}, [from, to, fromRegion = regionOf(fromBox),
                                                    toRegion = regionOf(toBox)](Submission &submission) {
        submission.append(true, ze.CommandListAppendImageCopyRegion, to->native(), from->native(), &toRegion,
                          &fromRegion);
    });
}

/// Level Zero fills no images. So this fills a few rows of device memory, and copies those as often as it
/// takes.
void appendFill(Submission &submission, const Image &image, const Box &box,
                const std::vector<std::byte> &texel) {
    constexpr size_t mostBytes = size_t{4} << 20;
    Extent piece{};
    size_t bytes = texel.size();
    for (size_t d = 0; d < 3; ++d) {
        piece[d] = std::clamp<size_t>(mostBytes / bytes, 1, box.size[d]);
        bytes *= piece[d];
    }
    const Allocation filled = image.context().allocate(ZE_MEMORY_TYPE_DEVICE, &submission.device(), bytes,
                                                       texel.size(), CL_OUT_OF_RESOURCES);
    submission.append(false, ze.CommandListAppendMemoryFill, filled.get(), texel.data(), texel.size(), bytes);
    const Grid grid{filled.get(), piece[0] * texel.size(), piece[0] * piece[1] * texel.size()};
    for (size_t z = 0; z < box.size[2]; z += piece[2])
        for (size_t y = 0; y < box.size[1]; y += piece[1])
            for (size_t x = 0; x < box.size[0]; x += piece[0])
                image.transfer(submission, Direction::FromHost,
                               {{box.origin[0] + x, box.origin[1] + y, box.origin[2] + z},
                                {std::min(piece[0], box.size[0] - x), std::min(piece[1], box.size[1] - y),
                                 std::min(piece[2], box.size[2] - z)}},
                               grid, false);
}

void clEnqueueFillImage(Queue &queue, Image &given, const void *colour, const size_t *origin,
                        const size_t *region, Events events) {
    const Ref<Image> image = ownImage(queue, given);
    requirePointer(colour, "fill_color");
    queue.enqueue({CL_COMMAND_FILL_IMAGE, events},
                  [image, box = image->boxOf(origin, region), texel = image->format().encode(colour)](
                      Submission &submission) { appendFill(submission, *image, box, texel); });
}

} // namespace

void bindImageCommands(EntryPoints &entries) {
    BIND_AS(clEnqueueReadImage, transferImage<Direction::ToHost, void *>);
    BIND_AS(clEnqueueWriteImage, transferImage<Direction::FromHost, const void *>);
    BIND(clEnqueueCopyImage);
    BIND(clEnqueueCopyImageToBuffer);
    BIND(clEnqueueCopyBufferToImage);
    BIND(clEnqueueFillImage);
}

} // namespace nadir::opencl
