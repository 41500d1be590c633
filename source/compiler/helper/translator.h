#pragma once

#include "compiler/source.h"

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Runs the Khronos translator at `program`. Returns valid LLVM IR reduced to its source lines, in which
/// SPIR-V's own instructions, its built-in variables and imports of OpenCL C's built-in functions are all
/// calls to functions named `__spirv_*`.
std::unique_ptr<llvm::Module> translate(llvm::StringRef spirv, const std::string &program,
                                        llvm::LLVMContext &context);

/// Runs clang, and then the translator the other way. The result has no code if the source has errors.
CompiledSource compileToSpirv(const Source &source, const std::string &program);

} // namespace nadir::compiler
