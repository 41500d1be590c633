#pragma once

#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/lowering/device_math.h"

namespace nadir::compiler {

/// OpenCL.std's math, integer, common and geometric functions: library.cl, as bitcode inside this program.
///
/// The functions are inlined and vectorized with the kernel, so they work at any number of lanes. A device
/// may have quicker ones for some.
class Library {
public:
    Library(llvm::Module &module, DeviceMath deviceMath);

    /// Like the functions in builtins.h.
    llvm::Value *lower(const Builtin &builtin);

    /// Brings in the definitions of what lower() has used, marked for inlining. Call it once, last.
    void link();

private:
    const llvm::Function *find(llvm::StringRef operation, llvm::Type *type) const;
    llvm::Value *call(llvm::IRBuilder<> &builder, const llvm::Function &function,
                      llvm::ArrayRef<llvm::Value *> arguments, llvm::Type *result);

    llvm::Module &module_;
    DeviceMath deviceMath_;
    std::unique_ptr<llvm::Module> library_;
};

} // namespace nadir::compiler
