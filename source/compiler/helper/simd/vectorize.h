// Whole-function vectorization: one work-item's code becomes a sub-group's (docs/compiler.md).
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

struct SimdTarget {
    /// A power of two, from 2 to 64.
    unsigned lanes;
    /// The narrowest element that has masked loads and stores; 0 if none has.
    unsigned maskedElementBytes;
    /// AVX-512: masks cost nothing, and there are scatters.
    bool maskRegisters;
    /// An address space that no other thread uses, with room for a vector on both sides of every object.
    unsigned ownSpace;
    /// The position of an i32 parameter. If it is not 0, non-temporal stores of whole cache lines stay so.
    unsigned streamParameter;
    /// Emits the atomic additions of the lanes that have a bit, which have the metadata `deferrableMark`.
    void (*deferAdds)(llvm::IRBuilder<> &builder, llvm::Value *addresses, llvm::Value *values,
                      llvm::Value *bits);
};

inline constexpr const char *deferrableMark = "nadir.deferrable";
/// Metadata of a load: memory that lies this many bytes further on is to be prefetched.
inline constexpr const char *prefetchMark = "nadir.prefetch";

/// The passes that bring a function into the form that vectorize() needs.
inline constexpr const char *vectorizablePipeline = "lower-switch,fix-irreducible,loop-simplify,lcssa";

/// A new function of the same type that does what `scalar` does for every value of its parameter `lane`,
/// from 0 to `target.lanes` - 1, in step. It ignores that parameter itself.
///
/// `scalar` has no allocas, and returns nothing but 0. Of the primitives it calls only the barrier and
/// the collectives.
llvm::Function &vectorize(llvm::Function &scalar, const llvm::Argument &lane, const SimdTarget &target);

/// Carries masks between blocks as vectors of i32. Without mask registers, LLVM would pack each into bytes
/// and unpack it again. Run it last: other passes undo it.
void widenMasks(llvm::Function &function);

} // namespace nadir::compiler
