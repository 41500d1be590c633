// A sub-group's frame: memory on the heap for what outlives a register. A worker's stack could not hold a
// kernel's large arrays, nor a frame for every sub-group of a group.
#pragma once

#include "compiler/helper/passes.h"

namespace nadir::compiler {

/// It starts with an i32 for the work-group function: what the item last returned.
class Frame {
public:
    /// Returns the offset.
    uint64_t reserve(uint64_t bytes, llvm::Align alignment) {
        alignment_ = std::max(alignment_, alignment);
        const uint64_t offset = llvm::alignTo(end_, alignment);
        end_ = offset + bytes;
        return offset;
    }

    uint64_t bytes() const { return llvm::alignTo(end_, alignment_); }

private:
    uint64_t end_ = sizeof(uint32_t);
    llvm::Align alignment_{sizeof(uint32_t)};
};

/// Moves an item's allocas into the frame, a copy for each lane.
void placePrivateVariables(llvm::Function &item, unsigned lanes, Frame &frame);

struct Barriers {
    unsigned count = 0;
    /// No sub-group can finish while another goes on to a barrier.
    bool inStep = false;
    /// GroupFrameParameter points to this many pairs of 64-bit words. The item reads the first of a pair and
    /// writes the second, which is to be copied over the first when all sub-groups have reached the barrier.
    unsigned groupWords = 0;
};

/// Makes each barrier of a vectorized item a return of its number, from which ResumeParameter continues.
/// Values that live across it are computed again or kept in a frame.
Barriers splitAtBarriers(llvm::Function &item, Frame &frame, const Passes &passes);

} // namespace nadir::compiler
