#pragma once

#include "compiler/helper/simd/divergence.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/ADT/MapVector.h>

#include <map>
#include <unordered_map>

namespace nadir::compiler {

/// One vector across the lanes for each scalar inside a value: a float4 is four vectors, x, y, z and w.
using Leaves = llvm::SmallVector<llvm::Value *, 1>;

struct Leaf {
    llvm::Type *type;
    uint64_t offset;
    /// Through structures, arrays and at last a vector.
    llvm::SmallVector<unsigned, 2> path;
};

llvm::SmallVector<Leaf> leavesOf(llvm::Type *type, const llvm::DataLayout &layout);

/// What a function has become. A parameter that is exactly linear stays one value, its base, and any other is
/// its leaves. Functions but the kernel then take the mask, and return the leaves of their result in a
/// structure.
struct VectorFunction {
    llvm::SmallVector<Shape> parameters;
    llvm::Function *function = nullptr;
};
using VectorFunctions = llvm::MapVector<llvm::Function *, VectorFunction>;

/// The vector function under construction, and what each scalar value has become in it.
class Lanes {
public:
    /// What a value has become: whichever of these its shape calls for.
    struct Form {
        /// Of a linear value: lane 0's.
        llvm::Value *base = nullptr;
        /// Of a guarded one: whether it is linear.
        llvm::Value *guard = nullptr;
        /// Of one that is not exactly linear.
        Leaves leaves;
    };

    Lanes(llvm::Function &scalar, const VectorFunctions &functions, const Divergence &divergence,
          const SimdTarget &target);

    llvm::IRBuilder<> &builder() { return builder_; }
    const Divergence &divergence() const { return divergence_; }
    const VectorFunction &formOf(llvm::Function *callee) const { return functions_.find(callee)->second; }
    const SimdTarget &target() const { return target_; }
    const llvm::DataLayout &layout() const { return function_.getDataLayout(); }
    unsigned count() const { return target_.lanes; }
    llvm::FixedVectorType *vectorOf(llvm::Type *type) const {
        return llvm::FixedVectorType::get(type, count());
    }

    Shape shape(const llvm::Value *value) const { return divergence_.shapeOf(value); }
    Form &form(const llvm::Value *value) { return forms_[value]; }
    llvm::Value *base(llvm::Value *value) const;
    llvm::Value *guard(const llvm::Value *value);
    /// Of a value of any shape.
    Leaves leaves(llvm::Value *value);
    /// Of `first + stride * lane`.
    Leaves spread(llvm::Value *first, int64_t stride);
    llvm::Value *vector(llvm::Value *value) { return leaves(value).front(); }

    /// The active lanes of the block being emitted: never none. Where it is a constant, it is all of them.
    llvm::Value *mask() const { return mask_; }
    void setMask(llvm::Value *mask) { mask_ = mask; }
    bool maskIsFull() const { return llvm::isa<llvm::Constant>(mask_); }
    /// A mask as an integer, lane 0 lowest.
    llvm::Value *bitsOf(llvm::Value *mask) {
        return builder_.CreateBitCast(mask, builder_.getIntNTy(count()));
    }
    llvm::Value *allActive() { return builder_.CreateIsNull(builder_.CreateNot(bitsOf(mask_))); }

    llvm::BasicBlock *newBlock() { return llvm::BasicBlock::Create(function_.getContext(), "", &function_); }
    llvm::AllocaInst *newVariable(llvm::Type *type);
    /// A stack slot for a vector of such elements. All instructions share it, so it holds nothing between
    /// two.
    llvm::AllocaInst *slotFor(llvm::Type *element, unsigned position);

    /// Emits a copy of `instruction` on its operands' bases.
    llvm::Instruction *copyOnBases(const llvm::Instruction &instruction);

    using Emit = llvm::function_ref<Leaves()>;
    /// Emits `condition ? likely() : otherwise()`.
    Leaves choose(llvm::Value *condition, Emit likely, Emit otherwise);

    /// Whether one more access may be written out for each lane. Hundreds of those keep the register
    /// allocator busy.
    bool mayUnrollAccess() {
        constexpr unsigned most = 64;
        return ++unrolledAccesses_ <= most;
    }

    /// Emits a loop that runs `instruction` for each active lane in turn. It suits any instruction.
    Leaves inEachLane(llvm::Instruction &instruction);

    /// Makes a guard of a test whose operands may be poison.
    llvm::Value *freezeGuard(llvm::Value *test);

private:
    llvm::Value *hideIfMany(llvm::Value *test, unsigned &count);

    llvm::Value *extractLeaf(llvm::Value *whole, const Leaf &leaf);
    llvm::Value *insertLeaf(llvm::Value *whole, const Leaf &leaf, llvm::Value *scalar);

    const VectorFunctions &functions_;
    llvm::Function &function_;
    const Divergence &divergence_;
    SimdTarget target_;
    llvm::IRBuilder<> builder_;
    llvm::Value *mask_ = nullptr;
    unsigned choices_ = 0, guards_ = 0;
    unsigned unrolledAccesses_ = 0;
    /// Not a DenseMap: references to forms are held while others are added.
    std::unordered_map<const llvm::Value *, Form> forms_;
    std::map<std::pair<llvm::Type *, unsigned>, llvm::AllocaInst *> slots_;
};

} // namespace nadir::compiler
