#include "compiler/helper/simd/transpose.h"

#include <llvm/Analysis/VectorUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

unsigned lengthOf(const Value *vector) {
    return cast<FixedVectorType>(vector->getType())->getNumElements();
}

/// With n vectors, transposes each square of n elements from all of them. That is log n rounds of x86's
/// unpacking instructions.
Leaves transposeSquares(IRBuilder<> &b, Leaves vectors) {
    const auto side = static_cast<unsigned>(vectors.size());
    const unsigned length = lengthOf(vectors[0]);
    for (unsigned round = 1; round < side; round *= 2) {
        Leaves next;
        for (unsigned made = 0; made < side; ++made) {
            SmallVector<int> sources;
            for (unsigned i = 0; i < length; ++i)
                sources.push_back(
                    static_cast<int>(i % 2 * length + i / side * side + made % 2 * side / 2 + i % side / 2));
            next.push_back(b.CreateShuffleVector(vectors[made / 2], vectors[made / 2 + side / 2], sources));
        }
        vectors = std::move(next);
    }
    return vectors;
}

} // namespace

Leaves transposeToLeaves(IRBuilder<> &b, ArrayRef<Value *> rows) {
    const unsigned side = lengthOf(rows[0]);
    Leaves vectors;
    for (unsigned first = 0; first < side; ++first) {
        SmallVector<Value *> parts;
        for (size_t lane = first; lane < rows.size(); lane += side)
            parts.push_back(rows[lane]);
        vectors.push_back(parts.size() == 1 ? parts[0] : concatenateVectors(b, parts));
    }
    return transposeSquares(b, vectors);
}

SmallVector<Value *> transposeToRows(IRBuilder<> &b, ArrayRef<Value *> leaves) {
    const auto side = static_cast<unsigned>(leaves.size());
    const Leaves vectors = transposeSquares(b, Leaves(leaves));
    SmallVector<Value *> rows;
    for (unsigned lane = 0; lane < lengthOf(leaves[0]); ++lane)
        rows.push_back(
            b.CreateShuffleVector(vectors[lane % side], createSequentialMask(lane / side * side, side, 0)));
    return rows;
}

} // namespace nadir::compiler
