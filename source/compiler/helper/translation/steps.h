// The steps that make the modules of all producers look alike. They know no device.
#pragma once

#include "compiler/helper/translation/khronos.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

namespace nadir::compiler {

/// Replaces calls of imported OpenCL C built-in functions, such as `_Z13get_global_idj`, by SPIR-V's
/// instructions.
void defineOpenClBuiltins(llvm::Module &module, const KhronosTranslator &translator);

/// The same for `global_barrier`, and for Intel's two functions for pointers to functions.
void replaceIntelBuiltins(llvm::Module &module);

/// Replaces the built-in variables by calls: `__spirv_BuiltInWorkgroupId(0)`, always with a constant.
void replaceBuiltinVariables(llvm::Module &module);

/// Leaves nothing for which LLVM's code generators would call a library that the devices lack. What cannot be
/// rewritten is refused now, as a launch would be too late. expansions.h has the part that must come last.
void avoidRuntimeLibrary(llvm::Module &module);

/// Removes from clang's output what the translator crashes on when it writes SPIR-V.
void prepareOpenClC(llvm::Module &module);

/// "_Z3sinf" gives "sin". A name that is not mangled stays as it is.
inline llvm::StringRef unmangled(llvm::StringRef symbol) {
    if (size_t length = 0; symbol.consume_front("_Z") && !symbol.consumeInteger(10, length))
        return symbol.take_front(length);
    return symbol;
}

/// Collected, so that the caller may replace them.
inline llvm::SmallVector<llvm::CallInst *> directCallsOf(llvm::Function &function) {
    llvm::SmallVector<llvm::CallInst *> calls;
    for (llvm::Use &use : function.uses())
        if (auto *call = llvm::dyn_cast<llvm::CallInst>(use.getUser());
            call != nullptr && call->isCallee(&use) && call->getCalledFunction() == &function)
            calls.push_back(call);
    return calls;
}

/// Keeps in registers the private variables that are only loaded and stored.
void promoteVariables(llvm::Function &function);

} // namespace nadir::compiler
