// The call graph, and changes to the signatures of functions. Every call is direct once pointers to functions
// have been resolved.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Marks a function at which work-items start. Its value is the application's name for the kernel.
inline constexpr const char *kernelAttribute = "nadir-kernel";

inline bool isKernel(const llvm::Function &function) {
    return function.hasFnAttribute(kernelAttribute);
}

/// Of a module that has one kernel. Rejects one that has none.
llvm::Function &kernelOf(llvm::Module &module);

/// The name of a kernel that reaches the function, for messages.
std::string kernelReaching(llvm::Function &function);

/// Null unless the instruction calls a function that the module defines.
llvm::Function *definedCallee(const llvm::Instruction &instruction);

using Functions = llvm::SetVector<llvm::Function *>;
using InstructionTest = llvm::function_ref<bool(const llvm::Instruction &)>;

Functions definedFunctions(llvm::Module &module);
/// `root` first, then all that it calls at any depth.
Functions reachableFrom(llvm::Function &root);
/// Whether `root`, or anything that it calls, has such an instruction.
bool reaches(llvm::Function &root, InstructionTest test);
/// The functions for which reaches() holds.
Functions functionsReaching(llvm::Module &module, InstructionTest test);

struct CallOrder {
    /// Each function comes after those that it calls, as far as recursion allows.
    Functions calleesFirst;
    Functions recursive;
};
CallOrder orderByCalls(llvm::Module &module);

llvm::SmallVector<llvm::CallInst *> callsTo(llvm::Function &function);

/// Replaces the function by one that has further parameters. Its calls pass poison for them.
llvm::Function &appendParameters(llvm::Function &function, llvm::ArrayRef<llvm::Type *> types);

/// Replaces the function by one that returns `type`, and leaves its `ret` instructions to the caller.
/// `oldResult` is emitted after each new call, and gives what stands for the old one.
llvm::Function &
changeResult(llvm::Function &function, llvm::Type *type,
             llvm::function_ref<llvm::Value *(llvm::IRBuilder<> &, llvm::CallInst &)> oldResult);

/// The parameter that has the attribute, or null.
llvm::Argument *parameterWith(llvm::Function &function, llvm::StringRef attribute);

} // namespace nadir::compiler
