// The part of compiling that does not depend on the device: from the translator's output to kernels that
// are each one function of plain LLVM IR, calling nothing but LLVM's intrinsics and the primitives below.
#pragma once

#include "compiler/helper/passes.h"

#include <llvm/IR/IRBuilder.h>

#include <optional>

namespace nadir::compiler {

/// SPIR's numbering.
enum AddressSpace : uint8_t { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace, GenericSpace };

/// What each device provides in its own way. All but the barrier return an i32.
enum class Primitive : uint8_t {
    // One for each of x, y and z.
    LocalId,
    GroupId = LocalId + 3,
    GroupSize = GroupId + 3,
    GroupCount = GroupSize + 3,

    /// The lanes of a full sub-group. Work-items fill sub-groups in the order of their linear ids.
    SubGroupSize = GroupCount + 3,
    /// Every work-item of the group arrives, and sees the others' writes.
    Barrier,
};

inline Primitive inDimension(Primitive first, unsigned dimension) {
    return static_cast<Primitive>(static_cast<unsigned>(first) + dimension);
}

llvm::Value *callPrimitive(llvm::IRBuilder<> &builder, Primitive primitive);
std::optional<Primitive> primitiveOf(const llvm::Instruction &instruction);

struct Kernel {
    /// The application's name for it; the function's own means nothing.
    std::string name;
    llvm::Function *function;
};

/// The module must have its target's data layout. Rejects a kernel that uses anything that cannot be lowered.
std::vector<Kernel> lower(llvm::Module &module, const Passes &passes);

} // namespace nadir::compiler
