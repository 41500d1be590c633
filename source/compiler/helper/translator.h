#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Runs the Khronos translator at `program`. Returns valid LLVM IR reduced to its source lines, in which
/// SPIR-V's own instructions, its built-in variables and imports of OpenCL C's built-in functions are all
/// calls to functions named `__spirv_*`.
std::unique_ptr<llvm::Module> translate(llvm::StringRef spirv, const std::string &program,
                                        llvm::LLVMContext &context);

/// Runs it the other way, on the bitcode that clang makes of OpenCL C before it optimizes.
std::string writeSpirv(llvm::StringRef bitcode, const std::string &program);

} // namespace nadir::compiler
