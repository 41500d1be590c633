#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace nadir::compiler {

/// Runs LLVM's code generator, with one repair for AVX-512.
///
/// LLVM 19 clears a mask's upper lanes by a narrow move between mask registers, and also takes that move for
/// a plain copy. If its result is spilled, the source is stored instead, and the cleared lanes come back. So
/// each such move becomes an `or` of the mask with itself, before registers are allocated.
class CodeGeneratorForX86 final : public llvm::legacy::PassManager {
public:
    void add(llvm::Pass *pass) override;
};

} // namespace nadir::compiler
