// What a launch's threads start with: arguments, local ids and surface states.
#pragma once

#include "devices/intel/commands/batch.h"
#include "devices/intel/kernels/linked_program.h"

namespace nadir::intel::kernels {

/// Offsets are from the heap's start.
struct Payload {
    std::array<uint32_t, inlineBytes / 4> inlined{};
    uint32_t offset = 0;
    uint32_t bytes = 0;
    /// The binding table and its entries count from `surfaceBase`.
    uint32_t surfaceBase = 0, bindingTable = 0;
    /// From the dynamic state's base.
    uint32_t samplers = 0;
    /// Of the ids of one thread, if it holds them.
    uint32_t threadBytes = 0;
    /// Of a group.
    uint32_t threads = 0;
    bool holdsLocalIds = false;
};

class PayloadWriter {
public:
    PayloadWriter(const Facts &facts, const OwnMemory &memory, uint64_t heap)
        : facts_(facts), memory_(memory), heap_(heap) {}

    void moveTo(uint64_t heap) { heap_ = heap; }

    /// What handles and the dynamic state count from.
    uint64_t bindlessBase() const {
        return facts_.generation.hasBindlessImages() ? memory_.instructionBase() : heap_;
    }

    /// `implicit` has the addresses of the context's and the run's own buffers; the rest is filled in here.
    Payload write(Batch &batch, const backend::Launch &launch, Implicit &implicit) const;

    /// Room that no other launch's state shares a cache line with.
    Batch::State take(Batch &batch, size_t size) const;

private:
    /// `shared` is the part of the payload that all threads get.
    void writeSurfaces(Batch &batch, const backend::Launch &launch, std::byte *shared,
                       Payload &payload) const;
    void writeSamplers(Batch &batch, const backend::Launch &launch, std::byte *shared,
                       Payload &payload) const;
    uint32_t handleOf(uint32_t heapOffset) const { return low(heap_ + heapOffset - bindlessBase()); }

    const Facts &facts_;
    const OwnMemory &memory_;
    uint64_t heap_;
};

} // namespace nadir::intel::kernels
