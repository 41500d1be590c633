#pragma once

#include "compiler/helper/simd/linear.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

namespace nadir::compiler {

/// Finds each value's shape, and which lanes run each block. The two depend on each other, so it starts from
/// the best case and repeats until nothing changes.
class Divergence {
public:
    /// All parameters are uniform but `lane`, and any that has laneAttribute.
    Divergence(llvm::Function &function, const llvm::Argument &lane, unsigned lanes);
    Divergence(llvm::Function &function, llvm::ArrayRef<Shape> parameters, unsigned lanes);

    /// `differs` picks the parameters and instructions that vary by themselves.
    using Differs = llvm::function_ref<bool(const llvm::Value &)>;
    Divergence(llvm::Function &function, Differs differs, unsigned lanes);

    struct Entry {
        /// The block whose lanes this one has whenever it runs. A block that is its own source needs a mask.
        const llvm::BasicBlock *source = nullptr;
        /// All its lanes come along one edge, at one time, so its phis need not blend.
        bool together = true;
        /// It runs whenever its nearest dominator in the same loop does.
        bool certain = false;
    };

    const Entry &entryOf(const llvm::BasicBlock *block) const { return entries_.find(block)->second; }
    Shape shapeOf(const llvm::Value *value) const;
    LinearRule ruleFor(const llvm::Instruction &instruction) const;
    /// Whether a block has all lanes that have not left an outermost loop around it, whenever it runs.
    bool hasAllLanesOf(const llvm::Loop &nest, const llvm::BasicBlock *block) const;
    /// Whether its lanes may leave by different edges.
    bool diverges(const llvm::BasicBlock *block) const;

    // The order in which lanes that stay in step run the blocks: each block is followed by those nested in
    // it, and each loop by those that come after it. Every edge but a back edge leads onward in this order.
    /// The blocks that it dominates directly, and that lie in no fewer loops.
    llvm::ArrayRef<llvm::BasicBlock *> nestedIn(const llvm::BasicBlock *block) const;
    /// The blocks that are reached by leaving the loop of this header, and no loop around it.
    llvm::ArrayRef<llvm::BasicBlock *> afterLoop(const llvm::BasicBlock *header) const;

    /// Reverse post-order.
    llvm::ArrayRef<llvm::BasicBlock *> blocks() const { return blocks_; }
    const llvm::LoopInfo &loops() const { return loops_; }
    const llvm::DominatorTree &dominators() const { return dominators_; }

private:
    Divergence(llvm::Function &function, unsigned lanes);

    bool sweep();
    Entry findEntry(const llvm::BasicBlock *block) const;
    bool isWithinLoopOf(const llvm::BasicBlock *block, const llvm::BasicBlock *other) const;
    bool alwaysLeadsTo(const llvm::BasicBlock *from, const llvm::BasicBlock *to) const;
    Shape findShape(const llvm::Instruction &instruction) const;

    unsigned lanes_;
    llvm::DominatorTree dominators_;
    llvm::LoopInfo loops_;
    std::vector<llvm::BasicBlock *> blocks_;
    struct Followers {
        llvm::SmallVector<llvm::BasicBlock *, 2> nested, afterLoop;
    };
    llvm::DenseMap<const llvm::BasicBlock *, Followers> followers_;
    llvm::DenseMap<const llvm::Value *, Shape> shapes_;
    llvm::DenseMap<const llvm::BasicBlock *, Entry> entries_;
    /// For each block that is certain, the dominator that makes it so.
    llvm::DenseMap<const llvm::BasicBlock *, const llvm::BasicBlock *> certainAfter_;
    /// The loops that lanes may leave at different times.
    llvm::SmallPtrSet<const llvm::Loop *, 8> divergentLoops_;
};

} // namespace nadir::compiler
