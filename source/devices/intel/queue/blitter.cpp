#include "devices/intel/queue/blitter.h"

#include "devices/intel/queue/streamer_commands.h"

namespace nadir::intel {
namespace {

constexpr uint32_t mostBlitWidth = 1 << 14;
constexpr size_t mostBlitPitch = (1 << 18) - 1;
constexpr uint32_t sinkBytes = 32 << 10;
/// Entry 1 of the kernel's table of cache policies: uncached before Xe2, and there cached in L3, which every
/// engine shares.
constexpr uint32_t blitPolicy = 1;

constexpr uint32_t blitHeader(uint32_t opcode, uint32_t words) {
    return 2U << 29 | opcode << 22 | (words - 2);
}

/// One side of a blit of surfaces: linear, of bytes, and as large as the rectangle.
struct BlitSurface {
    uint32_t pitchAndPolicy, size;

    BlitSurface(size_t pitch, uint32_t width, uint32_t height)
        : pitchAndPolicy(low(pitch - 1) | blitPolicy << 22),
          size((height - 1) | (width - 1) << 14 | (height > 1 ? 1U << 29 : 0)) {}
};

void emitSurfaceFill(Batch &batch, uint64_t to, size_t pitch, uint32_t width, uint32_t height,
                     uint32_t colour, uint32_t log2PixelBytes) {
    const BlitSurface target(pitch, width, height);
    batch.emit({blitHeader(0x44, 16) | log2PixelBytes << 19, target.pitchAndPolicy, 0, width | height << 16,
                low(to), high(to), 0, colour, 0, 0, 0, 0, 0, target.size, 0, 0});
}

void emitFlush(Batch &batch, uint32_t flags, uint64_t address = 0, uint64_t value = 0) {
    batch.emit({0x26U << 23 | flags | 3, low(address), high(address), low(value), high(value)});
}

} // namespace

Blitter::Blitter(const MemoryFacts &facts, bool discrete, OwnMemory &memory)
    : facts_(facts), flushesCcs_(facts.has(Quirk::FlushBlitterCcs) || !discrete) {
    if (facts.has(Quirk::FillBeforeBlitterStore))
        sink_ = memory.allocate(OwnMemory::Use::Scratch, sinkBytes);
}

// A piece is a rectangle, or a stretch of one row that is folded into a rectangle and a rest.
Transfer::Corner Blitter::largestPiece(const Transfer &transfer) const {
    if (transfer.height == 1 || std::max(transfer.toPitch.row, transfer.fromPitch.row) > mostBlitPitch)
        return {uint64_t{mostBlitWidth} * facts_.mostBlitRows, 1, 1};
    return {mostBlitWidth, facts_.mostBlitRows, 1};
}

uint64_t Blitter::countPieces(const Transfer &transfer) const {
    return transfer.countParts(largestPiece(transfer));
}

void Blitter::emitPiece(Batch &batch, const Transfer &transfer, uint64_t piece) {
    Transfer part = transfer.partNumber(piece, largestPiece(transfer));
    if (part.width > mostBlitWidth) {
        const uint64_t rows = part.width / mostBlitWidth;
        emitRectangle(batch, {part.to,
                              {mostBlitWidth},
                              part.from,
                              {mostBlitWidth},
                              mostBlitWidth,
                              low(rows),
                              1,
                              part.pattern});
        part = part.part({rows * mostBlitWidth, 0, 0}, {mostBlitWidth, 1, 1});
    }
    if (part.width != 0)
        emitRectangle(batch, part);
    blitted_ = true;
}

void Blitter::emitRectangle(Batch &batch, const Transfer &rectangle) const {
    const uint32_t width = low(rectangle.width);
    const uint32_t height = rectangle.height;
    const uint32_t toPitch = height > 1 ? low(rectangle.toPitch.row) : width;
    const uint32_t fromPitch = height > 1 ? low(rectangle.fromPitch.row) : width;
    const uint64_t to = addressOf(rectangle.to);
    const uint64_t from = addressOf(rectangle.from);
    const uint32_t byte = from == 0 ? static_cast<uint32_t>(rectangle.pattern[0]) : 0;
    const uint32_t matrix = height > 1 ? 1U << 17 : 0;
    const uint32_t policy = blitPolicy << facts_.policyShift;
    if (facts_.linearBlits && from != 0) {
        batch.emit({blitHeader(0x5A, 10) | matrix, width - 1, height - 1, fromPitch - 1, toPitch - 1,
                    low(from), high(from), low(to), high(to), policy | policy << 25});
    } else if (facts_.linearBlits) {
        batch.emit({blitHeader(0x5B, 7) | matrix, width - 1, height - 1, toPitch - 1, low(to), high(to),
                    policy | byte << 24});
    } else if (from != 0) {
        const BlitSurface target(toPitch, width, height);
        const BlitSurface source(fromPitch, width, height);
        batch.emit(
            {blitHeader(0x41, 22), target.pitchAndPolicy, 0, width | height << 16, low(to), high(to), 0});
        batch.emit({0, source.pitchAndPolicy, low(from), high(from), 0});
        batch.emit({0, 0, 0, 0, target.size, 0, 0, source.size, 0, 0});
    } else {
        emitSurfaceFill(batch, to, toPitch, width, height, byte, 0);
    }
    // Blits overlap each other unless a flush is between them, and preemption needs a place too.
    emitFlush(batch, 0);
    streamer::allowPreemption(batch);
}

void Blitter::emitWorkaroundFill(Batch &batch) const {
    if (facts_.linearBlits)
        emitRectangle(batch, {.to = sink_->data(), .width = sinkBytes, .pattern = std::array{std::byte{}}});
    else
        emitSurfaceFill(batch, addressOf(sink_->data()), 64, 1, 4, 0, 3);
}

void Blitter::emitCompletion(Batch &batch, std::optional<Dispatcher::Store> store) {
    if (!store)
        return;
    if (std::exchange(blitted_, false) && sink_)
        emitWorkaroundFill(batch);
    if (facts_.has(Quirk::FlushBeforeBlitterStore))
        emitFlush(batch, 0);
    if (facts_.has(Quirk::FenceBeforeBlitterStore))
        streamer::fence(batch, streamer::Fence::Release);
    constexpr uint32_t flushLastLevel = 1 << 9;
    const uint32_t flushCcs = flushesCcs_ ? 1 << 16 : 0;
    const uint32_t operation = store->value ? 1 << 14 : 3 << 14;
    emitFlush(batch, flushLastLevel | flushCcs | operation, store->address, store->value.value_or(0));
}

} // namespace nadir::intel
