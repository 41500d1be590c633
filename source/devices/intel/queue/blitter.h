#pragma once

#include "devices/intel/generation.h"
#include "devices/intel/kernels/dispatcher.h"
#include "devices/intel/queue/transfer.h"

namespace nadir::intel {

/// Writes the commands of one context of a copy engine.
class Blitter {
public:
    Blitter(const Generation &generation, bool discrete, OwnMemory &memory);

    /// A transfer is cut into pieces that each fit in a batch. A fill's pattern is one byte.
    uint64_t countPieces(const Transfer &transfer) const;
    void emitPiece(Batch &batch, const Transfer &transfer, uint64_t piece);

    /// Waits for all pieces, makes their writes visible everywhere, and then stores 64 bits.
    void emitCompletion(Batch &batch, std::optional<Dispatcher::Store> store);

private:
    Transfer::Corner largestPiece(const Transfer &transfer) const;
    void emitRectangle(Batch &batch, const Transfer &rectangle) const;
    void emitWorkaroundFill(Batch &batch) const;

    const MemoryFacts &facts_;
    const CommandLayout &layout_;
    const bool flushesCcs_;
    /// Where the fill of a workaround goes.
    std::shared_ptr<backend::Block> sink_;
    bool blitted_ = false;
};

} // namespace nadir::intel
