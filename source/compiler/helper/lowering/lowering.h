// The part of compiling that does not depend on the device: from the translator's output to functions of
// plain LLVM IR that call only each other, LLVM's intrinsics and the primitives.
//
// None of these passes threads, merges or copies a branch, so the control flow that reaches
// settle-convergence is the module's own, less the edges that can never be taken.
#pragma once

#include "compiler/helper/target.h"

namespace nadir::compiler {

/// Pointers often turn out to be constants, and calls through them direct, once their users are inlined.
inline constexpr const char *loweringPipeline =
    "normalize-functions,inline,resolve-pointers,inline,"
    "lower-builtins,check-stack,leave-after-faults,pass-ambient-values";

/// The attribute of a lowered function in which any instruction is about sub-groups.
inline constexpr const char *subGroupAttribute = "nadir-sub-groups";

/// The attribute of a function that is inlined only if it must be, even in an unoptimized module.
inline constexpr const char *keepsCallsAttribute = "nadir-keeps-calls";

void addLoweringPasses(Target &target);

// The passes. Each rejects a kernel that uses anything that it cannot lower.

/// Gives all functions one calling convention, and takes away what only other compilers understand.
void normalizeFunctions(llvm::Module &module, const Passes &passes);

/// Inlines the calls that fit the budget, callees first, and erases the functions that are left unused.
void inlineCalls(llvm::Module &module, const Passes &passes);

/// Rejects the module if inlining would leave the caller with too many instructions.
void requireRoomToInline(llvm::Function &caller, uint64_t instructions);

/// Makes each pointer to a function a number, and each call through one a choice among direct calls.
void resolveFunctionPointers(llvm::Module &module, const Passes &passes);

void lowerBuiltins(llvm::Module &module, const Target &target);

/// Has each recursive function fail the launch if it finds the stack full.
void checkStack(llvm::Module &module);

/// A work-item that fails the launch ends, and its group may be waiting for its word. So this has each loop
/// that could then go round its barriers for ever ask whether the launch has failed.
void leaveAfterFaults(llvm::Module &module);

/// Gives functions parameters for the ambient primitives and the local variables that they use.
void passAmbientValues(llvm::Module &module);

} // namespace nadir::compiler
