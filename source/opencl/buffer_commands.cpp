// The commands that read, write, copy and fill buffers.

#include "base/boxes.h"
#include "opencl/buffer.h"
#include "opencl/queue.h"
#include "opencl/thunk.h"

namespace nadir::opencl {
namespace {

Ref<Buffer> ownBuffer(Queue &queue, Buffer &buffer) {
    return &queue.context().requireOwn(buffer);
}

void clEnqueueReadBuffer(Queue &queue, Buffer &buffer, cl_bool blocks, size_t offset, size_t size, void *to,
                         Events events) {
    Ref<Buffer> kept = ownBuffer(queue, buffer);
    requirePointer(to, "ptr");
    buffer.checkHostAccess(Direction::ToHost);
    queue.enqueue({CL_COMMAND_READ_BUFFER, events, blocks},
                  copyAction(to, buffer.range(offset, size), size, std::move(kept)));
}

void clEnqueueWriteBuffer(Queue &queue, Buffer &buffer, cl_bool blocks, size_t offset, size_t size,
                          const void *from, Events events) {
    Ref<Buffer> kept = ownBuffer(queue, buffer);
    requirePointer(from, "ptr");
    buffer.checkHostAccess(Direction::FromHost);
    queue.enqueue({CL_COMMAND_WRITE_BUFFER, events, blocks},
                  copyAction(buffer.range(offset, size), from, size, std::move(kept)));
}

void clEnqueueCopyBuffer(Queue &queue, Buffer &source, Buffer &target, size_t sourceOffset,
                         size_t targetOffset, size_t size, Events events) {
    Ref<Buffer> keptSource = ownBuffer(queue, source), keptTarget = ownBuffer(queue, target);
    std::byte *from = source.range(sourceOffset, size), *to = target.range(targetOffset, size);
    refuseOverlap(to, from, size);
    queue.enqueue({CL_COMMAND_COPY_BUFFER, events},
                  copyAction(to, from, size, std::move(keptSource), std::move(keptTarget)));
}

void clEnqueueFillBuffer(Queue &queue, Buffer &buffer, const void *pattern, size_t patternSize, size_t offset,
                         size_t size, Events events) {
    Ref<Buffer> kept = ownBuffer(queue, buffer);
    queue.enqueue({CL_COMMAND_FILL_BUFFER, events},
                  fillAction(buffer.range(offset, size), checkedPattern(pattern, patternSize, offset, size),
                             size, std::move(kept)));
}

Extent regionOf(const size_t *region) {
    const Extent size = extentOf(region, "region");
    if (std::ranges::count(size, 0) != 0)
        refuse(CL_INVALID_VALUE, "region is {} x {} x {}; no element may be 0", size[0], size[1], size[2]);
    return size;
}

/// One side of a copy of a rectangle, from its origin on. `whole` has `room` bytes, and its pitches may be 0.
Grid sideOf(Grid whole, size_t room, const size_t *place, const Extent &size, const char *name) {
    const Extent origin = extentOf(place, "an origin");
    if (whole.rowPitch == 0)
        whole.rowPitch = size[0];
    // Any number that is too large saturates.
    const auto multiply = [](size_t a, size_t b) {
        return std::min<unsigned __int128>(static_cast<unsigned __int128>(a) * b, SIZE_MAX);
    };
    const auto sliceBytes = static_cast<size_t>(multiply(size[1], whole.rowPitch));
    if (whole.slicePitch == 0)
        whole.slicePitch = sliceBytes;
    if (whole.rowPitch < size[0] || whole.slicePitch < sliceBytes || whole.slicePitch % whole.rowPitch != 0)
        refuse(CL_INVALID_VALUE,
               "the pitches of {} are {} and {}; a row must hold {} bytes, and a slice a whole number of at "
               "least {} rows",
               name, whole.rowPitch, whole.slicePitch, size[0], size[1]);
    const auto end = multiply(origin[2], whole.slicePitch) + multiply(size[2] - 1, whole.slicePitch) +
                     multiply(origin[1], whole.rowPitch) + multiply(size[1] - 1, whole.rowPitch) + origin[0] +
                     size[0];
    if (end > room)
        refuse(CL_INVALID_VALUE, "the region ends at byte {} of {}, which has {}", end, name, room);
    return whole.from(origin);
}

void enqueueRectangle(Queue &queue, const Command &command, const Grid &to, const Grid &from,
                      const Extent &size, Buffer &first, Buffer &second) {
    queue.enqueue(command, [=, kept = std::pair(ownBuffer(queue, first), ownBuffer(queue, second))](
                               Submission &submission) {
        if (to.start != from.start || to.rowPitch != from.rowPitch || to.slicePitch != from.slicePitch)
            appendCopy(submission, to, from, size);
    });
}

template <Direction direction, class Pointer>
void transferRectangle(Queue &queue, Buffer &buffer, cl_bool blocks, const size_t *bufferOrigin,
                       const size_t *hostOrigin, const size_t *region, size_t rowPitch, size_t slicePitch,
                       size_t hostRowPitch, size_t hostSlicePitch, Pointer pointer, Events events) {
    queue.context().requireOwn(buffer);
    requirePointer(pointer, "ptr");
    buffer.checkHostAccess(direction);
    const Extent size = regionOf(region);
    const Grid own =
        sideOf({buffer.data(), rowPitch, slicePitch}, buffer.bytes(), bufferOrigin, size, "the buffer");
    const Grid host = sideOf(
        {const_cast<std::byte *>(static_cast<const std::byte *>(pointer)), hostRowPitch, hostSlicePitch},
        PTRDIFF_MAX, hostOrigin, size, "ptr");
    if (direction == Direction::ToHost)
        enqueueRectangle(queue, {CL_COMMAND_READ_BUFFER_RECT, events, blocks}, host, own, size, buffer,
                         buffer);
    else
        enqueueRectangle(queue, {CL_COMMAND_WRITE_BUFFER_RECT, events, blocks}, own, host, size, buffer,
                         buffer);
}

void clEnqueueCopyBufferRect(Queue &queue, Buffer &source, Buffer &target, const size_t *sourceOrigin,
                             const size_t *targetOrigin, const size_t *region, size_t sourceRowPitch,
                             size_t sourceSlicePitch, size_t targetRowPitch, size_t targetSlicePitch,
                             Events events) {
    const Extent size = regionOf(region);
    const Grid from = sideOf({source.data(), sourceRowPitch, sourceSlicePitch}, source.bytes(), sourceOrigin,
                             size, "the source");
    const Grid to = sideOf({target.data(), targetRowPitch, targetSlicePitch}, target.bytes(), targetOrigin,
                           size, "the destination");
    if (&source == &target && from.rowPitch != to.rowPitch && from.slicePitch != to.slicePitch)
        refuse(CL_INVALID_VALUE, "a copy within one buffer needs the same pitches on both sides");
    refuseOverlap(to.start, from.start, size[0]);
    if ((size[1] == 1 || to.rowPitch == from.rowPitch) &&
        (size[2] == 1 || to.slicePitch == from.slicePitch) &&
        boxesOverlap(std::abs(to.start - from.start), size, to.rowPitch, to.slicePitch))
        refuse(CL_MEM_COPY_OVERLAP, "the two regions of the buffer overlap");
    enqueueRectangle(queue, {CL_COMMAND_COPY_BUFFER_RECT, events}, to, from, size, source, target);
}

} // namespace

void bindBufferCommands(EntryPoints &entries) {
    BIND(clEnqueueReadBuffer);
    BIND(clEnqueueWriteBuffer);
    BIND(clEnqueueCopyBuffer);
    BIND(clEnqueueFillBuffer);
    BIND_AS(clEnqueueReadBufferRect, transferRectangle<Direction::ToHost, void *>);
    BIND_AS(clEnqueueWriteBufferRect, transferRectangle<Direction::FromHost, const void *>);
    BIND(clEnqueueCopyBufferRect);
}

} // namespace nadir::opencl
