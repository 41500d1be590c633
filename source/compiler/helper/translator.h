#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Runs the Khronos translator at `program`. Returns valid LLVM IR reduced to its source lines, in which
/// SPIR-V's own instructions are calls to functions named `__spirv_*`.
std::unique_ptr<llvm::Module> translate(llvm::StringRef spirv, const std::string &program,
                                        llvm::LLVMContext &context);

} // namespace nadir::compiler
