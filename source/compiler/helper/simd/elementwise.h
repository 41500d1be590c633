// Pure functions of floating-point numbers that exist at every width. A later step provides them.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace nadir::compiler {

inline constexpr const char *elementwiseAttribute = "nadir-elementwise";

/// The arguments and the result have one type.
inline llvm::Value *callElementwise(llvm::IRBuilder<> &builder, llvm::StringRef operation,
                                    llvm::ArrayRef<llvm::Value *> arguments) {
    llvm::Type *type = arguments.front()->getType();
    std::string name;
    llvm::raw_string_ostream(name) << "nadir.elementwise." << operation << '.' << *type;
    auto *signature =
        llvm::FunctionType::get(type, llvm::SmallVector<llvm::Type *>(arguments.size(), type), false);
    auto *function = llvm::cast<llvm::Function>(
        builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, signature).getCallee());
    function->addFnAttr(elementwiseAttribute, operation);
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    return builder.CreateCall(function, arguments);
}

/// Empty for any other call.
inline llvm::StringRef elementwiseOperation(const llvm::CallInst &call) {
    const llvm::Function *callee = call.getCalledFunction();
    return callee != nullptr ? callee->getFnAttribute(elementwiseAttribute).getValueAsString() : "";
}

} // namespace nadir::compiler
