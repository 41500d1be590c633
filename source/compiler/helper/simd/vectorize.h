// Whole-function vectorization: one work-item's code becomes a sub-group's (docs/compiler.md).
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace nadir::compiler {

/// An intrinsic that takes so many words and their indices, and looks only at the low bits of those.
struct Permuter {
    llvm::Intrinsic::ID intrinsic;
    unsigned words;
};

struct SimdTarget {
    /// A power of two, from 2 to 64.
    unsigned lanes;
    /// The narrowest element that has masked loads and stores; 0 if none has.
    unsigned maskedElementBytes;
    /// AVX-512: masks cost nothing, and there are scatters.
    bool maskRegisters;
    /// Each lane loads and stores for itself, though the CPU can gather.
    bool avoidsGathers;
    /// An address space that is one object, which no other thread uses, and which goes on for
    /// `ownPaddingBytes` beyond anything that a kernel addresses.
    unsigned ownSpace;
    unsigned ownPaddingBytes;
    /// The position of an i32 parameter of the kernel. If it is not 0, non-temporal stores of whole cache
    /// lines stay so.
    unsigned streamParameter;
    /// Emits the atomic additions of the lanes that have a bit, which have the metadata `deferrableMark`.
    void (*deferAdds)(llvm::IRBuilder<> &builder, llvm::Value *addresses, llvm::Value *values,
                      llvm::Value *bits);
    /// From the widest. Empty if the CPU cannot permute by a vector.
    llvm::ArrayRef<Permuter> permuters;

    /// The widest that the lanes fill, or null.
    const Permuter *permuter() const {
        const auto *found = find_if(permuters, [&](const Permuter &each) { return each.words <= lanes; });
        return found != permuters.end() ? found : nullptr;
    }
};

inline constexpr const char *deferrableMark = "nadir.deferrable";
/// Metadata of a load: memory that lies this many bytes further on is to be prefetched.
inline constexpr const char *prefetchMark = "nadir.prefetch";
/// Metadata of a load or a store in a loop: what it will touch some rounds later is to be prefetched.
inline constexpr const char *longStepMark = "nadir.long_step";

/// The passes that bring a function into the form that vectorize() needs.
inline constexpr const char *vectorizablePipeline = "lower-switch,fix-irreducible,loop-simplify,lcssa";

/// Replaces each function of the module by one that does the same for `target.lanes` work-items, in step. The
/// kernel keeps its type and runs all lanes, and ignores the parameter that has laneAttribute. Any other
/// function takes vectors and a mask.
///
/// The functions are in the form of vectorizablePipeline and have no allocas, and the kernel returns nothing
/// but 0. They call no ambient primitive.
void vectorize(llvm::Module &module, const SimdTarget &target);

/// Carries masks between blocks as vectors of i32. Without mask registers, LLVM would pack each into bytes
/// and unpack it again. Run it last: other passes undo it.
void widenMasks(llvm::Function &function);

} // namespace nadir::compiler
