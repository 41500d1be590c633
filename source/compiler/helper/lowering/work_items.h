#pragma once

#include "compiler/helper/lowering/primitives.h"

namespace nadir::compiler {

/// Emits the built-in variables, by their SPIR-V names. Everything is an i64, or null for an unknown name.
class Position {
public:
    explicit Position(llvm::IRBuilder<> &builder) : b_(builder) {}

    llvm::Value *inDimension(llvm::StringRef name, unsigned dimension);
    llvm::Value *scalar(llvm::StringRef name);
    llvm::Value *itemsInGroup();

private:
    llvm::Value *get(Primitive primitive, unsigned dimension = 0);
    llvm::Value *add(llvm::Value *left, llvm::Value *right) { return b_.CreateNUWAdd(left, right); }
    llvm::Value *multiply(llvm::Value *left, llvm::Value *right) { return b_.CreateNUWMul(left, right); }
    llvm::Value *globalIdWithoutOffset(unsigned dimension);
    llvm::Value *linearId(llvm::function_ref<llvm::Value *(unsigned)> id, llvm::StringRef size);

    llvm::IRBuilder<> &b_;
};

} // namespace nadir::compiler
