// A kernel as a function of where it runs. Every step of the host compiler keeps this signature.
#pragma once

#include "compiler/helper/program.h"
#include "compiler/helper/target.h"
#include "compiler/host_image.h"

namespace nadir::compiler {

/// The parameters: first an i32 for each Primitive up to FirstItem, in their order; then these; then the
/// kernel's own. A structure comes as a pointer into the argument block. The function returns an i32: 0 when
/// the work-items have finished, or the number of the barrier at which they wait.
enum ItemParameter : uint8_t {
    /// The only parameter that differs within a sub-group.
    LaneParameter = static_cast<unsigned>(Primitive::Lane),
    FirstItemParameter = static_cast<unsigned>(Primitive::FirstItem),
    /// i32. The barrier to continue from, or 0 for the start.
    ResumeParameter,
    /// i32. The lanes whose local id in x is not below it do nothing.
    RowEndParameter,
    /// i32. Not 0 if stores that are marked as non-temporal are to pass the caches by.
    StreamParameter,
    FrameParameter,
    /// What crosses barriers and is the same for the whole group (frame.h).
    GroupFrameParameter,
    LocalMemoryParameter,
    /// The HostLaunch.
    LaunchParameter,
    KernelParameters,
};

inline llvm::Argument *parameterFor(llvm::Function &item, Primitive primitive, unsigned dimension = 0) {
    return item.getArg(static_cast<unsigned>(primitive) + dimension);
}

/// Tells the optimizer the values that an i32 parameter can have.
void limitParameter(llvm::Argument &parameter, uint32_t lowest, uint32_t highest);

struct Item {
    llvm::Function *function;
    /// All but privateBytes and subGroupSize.
    backend::KernelInfo info;
    /// Whether the kernel itself names sub-groups. Operations on a work-group only use them inside.
    bool namesSubGroups;
};

/// Moves the kernel's body into such a function, lays out its arguments and local variables, and erases it.
Item makeItem(const Kernel &kernel, const Target &target);

/// Where one of the kernel's own parameters lies in the argument block. Its size is left out.
backend::Parameter slotOf(const llvm::Argument &parameter);

/// Replaces the primitive Exit by returns, from each function up to the kernel.
void returnExits(llvm::Module &module);

/// Removes from an optimized function what speaks of one work-item alone, or would end the process.
void removeScalarHints(llvm::Function &function);

} // namespace nadir::compiler
