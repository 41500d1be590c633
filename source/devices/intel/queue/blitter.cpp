#include "devices/intel/queue/blitter.h"

#include "devices/intel/commands/blits.h"
#include "devices/intel/commands/streamer.h"

namespace nadir::intel {
namespace {

constexpr uint32_t mostBlitWidth = 1 << 14;
constexpr size_t mostBlitPitch = (1 << 18) - 1;
constexpr uint32_t sinkBytes = 32 << 10;

} // namespace

Blitter::Blitter(const Generation &generation, bool discrete, OwnMemory &memory)
    : facts_(generation.memory),
      layout_(generation.commands),
      flushesCcs_(layout_.hasBlitSurfaces && (facts_.has(Quirk::FlushBlitterCcs) || !discrete)) {
    if (facts_.has(Quirk::FillBeforeBlitterStore))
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
    if (facts_.has(Quirk::FlushBeforeBlit))
        emit(batch, layout_, MiFlushDw{});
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
    const BlitSide to{addressOf(rectangle.to), height > 1 ? low(rectangle.toPitch.row) : width};
    const BlitSide from{addressOf(rectangle.from), height > 1 ? low(rectangle.fromPitch.row) : width};
    if (rectangle.from != nullptr && layout_.hasLinearBlits())
        emit(batch, layout_,
             MemCopy{.destination = to,
                     .source = from,
                     .transferWidth = width,
                     .transferHeight = height,
                     .mocsIndex = facts_.blitMocs});
    else if (rectangle.from != nullptr)
        emit(batch, layout_,
             XyBlockCopyBlt{.destination = to,
                            .source = from,
                            .width = width,
                            .height = height,
                            .mocsIndex = facts_.blitMocs});
    else if (layout_.hasLinearBlits())
        emit(batch, layout_,
             MemSet{.destination = to,
                    .fillWidth = width,
                    .fillHeight = height,
                    .mocsIndex = facts_.blitMocs,
                    .fillData = rectangle.pattern[0]});
    else
        emit(batch, layout_,
             XyFastColorBlt{.destination = to,
                            .width = width,
                            .height = height,
                            .mocsIndex = facts_.blitMocs,
                            .fillColor = static_cast<uint32_t>(rectangle.pattern[0])});
    // Blits overlap each other unless a flush is between them, and preemption needs a place too.
    emit(batch, layout_, MiFlushDw{});
    emit(batch, layout_, MiArbCheck{});
}

void Blitter::emitWorkaroundFill(Batch &batch) const {
    if (layout_.hasLinearBlits())
        emitRectangle(batch, {.to = sink_->data(), .width = sinkBytes, .pattern = std::array{std::byte{}}});
    else
        emit(batch, layout_,
             XyFastColorBlt{.destination = {addressOf(sink_->data()), 64},
                            .width = 1,
                            .height = 4,
                            .mocsIndex = facts_.blitMocs,
                            .colorDepth = XyFastColorBlt::ColorDepth::Bits64});
}

void Blitter::emitCompletion(Batch &batch, std::optional<Dispatcher::Store> store) {
    if (!store)
        return;
    if (std::exchange(blitted_, false) && sink_)
        emitWorkaroundFill(batch);
    if (facts_.has(Quirk::FlushBeforeBlitterStore))
        emit(batch, layout_, MiFlushDw{});
    if (facts_.has(Quirk::FenceBeforeBlitterStore))
        emit(batch, layout_, MiMemFence{MiMemFence::Type::Release});
    emit(batch, layout_,
         MiFlushDw{.flushLlc = layout_.hasBlitSurfaces,
                   .flushCcs = flushesCcs_,
                   .postSyncOperation = store->operation(),
                   .address = store->address,
                   .immediateData = store->value.value_or(0)});
}

} // namespace nadir::intel
