// What each device provides in its own way. Lowered functions call only these, LLVM's intrinsics and each
// other.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace nadir::compiler {

enum class Primitive : uint8_t {
    // Where the work-item is. Each returns an i32. There is one of these five for each of x, y and z.
    LocalId,
    GroupId = LocalId + 3,
    GroupSize = GroupId + 3,
    GroupCount = GroupSize + 3,
    GlobalOffset = GroupCount + 3,
    /// The lanes of a full sub-group, at most 32. Work-items fill sub-groups in the order of their linear
    /// ids.
    SubGroupSize = GlobalOffset + 3,
    /// The position in the sub-group.
    Lane,
    /// The linear local id of lane 0.
    FirstItem,

    /// A pointer to the target's record of the launch.
    Launch,
    /// A pointer to the start of local memory.
    LocalMemory,
    /// A pointer to local memory that has eight bytes for each sub-group, and that nothing else uses.
    GroupSlots,
    /// A <2 x i64> that tells the target how far the stack may grow.
    StackLimit,

    /// Every work-item of the group arrives, and sees the others' writes.
    Barrier,
    /// The same for the active lanes of a sub-group.
    SubGroupBarrier,

    // The active lanes of a sub-group run these together. Values are scalars of 8 to 64 bits.
    /// (i32 value, i32 lane): that lane's value. LLVM 19 fails on some permutations of other widths.
    Shuffle,
    /// (i1): an i32 with a bit for each active lane in which it is true.
    Ballot,
    /// (value, Combination, i32 cluster): the values combined within each run of `cluster` lanes, which is a
    /// constant power of two.
    Reduce,
    /// (value, Combination): the values of the lanes before this one, combined.
    ExclusiveScan,

    /// (Launch, LocalMemory, pointer): an i32, the AddressSpace into which a generic pointer points.
    SpaceOf,
    /// (StackLimit): an i1, whether the function that asks lies past the limit.
    StackIsFull,
    /// (Launch): an i32, backend::Launch::leastDimensions.
    LeastDimensions,

    // An image is its handle, an i64. `type` is its ze_image_type_t, and `isFloat` an i1; both are constants.
    // `at` has four elements: the coordinates, the layer, and zeros. A texel is a <4 x i32> of integers, or
    // of
    // the bits of floats. images.h takes these calls apart.
    /// (image, type, isFloat, at): the texel.
    ReadImage,
    /// (image, type, isFloat, at, i32 Sampler::bits()): the texel. Where `at` has integers, they are not
    /// normalized and nothing is filtered.
    SampleImage,
    /// (image, type, isFloat, at, texel).
    WriteImage,
    /// (image, constant i32 ImageFact): an i32.
    QueryImage,

    /// (Launch, format, backend::PrintValue array, i64 count): printf's result.
    Print,
    /// (Launch, backend::FailedAssertion).
    FailAssertion,
    /// (Launch, i32 backend::KernelFault): makes the launch fail. The work-item goes on.
    ReportFault,
    /// (Launch): an i32, the backend::KernelFault that any work-item has reported.
    FaultSoFar,
    /// Ends the work-item, at any depth of calls.
    Exit,
    /// (Launch). Called by one work-item of each group. In a cooperative launch, it returns when all have
    /// called.
    AwaitAllGroups,
};

/// Whether it is a value that a work-item has from its start. Only kernels may ask for those in the end, and
/// they pass them to the functions that they call.
inline bool isAmbient(std::optional<Primitive> primitive) {
    return primitive && primitive < Primitive::Barrier;
}

/// The synchronization scope of atomics and fences that must reach the whole device, but not the host or
/// another device. Fences that reach no further than their group have LLVM's single-thread scope.
inline llvm::SyncScope::ID deviceScope(llvm::LLVMContext &context) {
    return context.getOrInsertSyncScopeID("device");
}

inline Primitive inDimension(Primitive first, unsigned dimension) {
    return static_cast<Primitive>(static_cast<unsigned>(first) + dimension);
}

inline bool isCollective(std::optional<Primitive> primitive) {
    return primitive >= Primitive::Shuffle && primitive <= Primitive::ExclusiveScan;
}

/// It supplies the Launch and the other ambient operands itself.
llvm::Value *callPrimitive(llvm::IRBuilder<> &builder, Primitive primitive,
                           llvm::ArrayRef<llvm::Value *> arguments = {});
std::optional<Primitive> primitiveOf(const llvm::Instruction &instruction);

/// Whether it is a collective or a sub-group's barrier: something for which lanes must know each other.
inline bool joinsLanes(const llvm::Instruction &instruction) {
    return isCollective(primitiveOf(instruction)) || primitiveOf(instruction) == Primitive::SubGroupBarrier;
}

inline bool isBarrier(const llvm::Instruction &instruction) {
    return primitiveOf(instruction) == Primitive::Barrier;
}

/// An associative operation. Primitives take it as a constant i32.
enum class Combination : uint8_t { Add, Mul, SMin, UMin, SMax, UMax, And, Or, Xor, FAdd, FMul, FMin, FMax };

/// Of a call to Reduce or ExclusiveScan.
Combination combinationOf(const llvm::CallInst &call);
llvm::Constant *identityOf(Combination combination, llvm::Type *type);
llvm::Value *combineValues(llvm::IRBuilder<> &builder, Combination combination, llvm::Value *left,
                           llvm::Value *right);

} // namespace nadir::compiler
