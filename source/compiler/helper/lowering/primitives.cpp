#include "compiler/helper/lowering/lowering.h"

namespace nadir::compiler {
namespace {

// An attribute, not a name, marks them: the module's own names are anybody's choice.
constexpr const char *marker = "nadir-primitive";

} // namespace

llvm::Value *callPrimitive(llvm::IRBuilder<> &builder, Primitive primitive) {
    llvm::Module &module = *builder.GetInsertBlock()->getModule();
    const std::string number = std::to_string(static_cast<unsigned>(primitive));
    const bool barrier = primitive == Primitive::Barrier;
    auto *function = llvm::cast<llvm::Function>(
        module
            .getOrInsertFunction("nadir.primitive." + number,
                                 barrier ? builder.getVoidTy() : builder.getInt32Ty())
            .getCallee());
    function->addFnAttr(marker, number);
    function->setDoesNotThrow();
    if (barrier)
        function->setConvergent();
    return builder.CreateCall(function);
}

std::optional<Primitive> primitiveOf(const llvm::Instruction &instruction) {
    const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->hasFnAttribute(marker))
        return std::nullopt;
    return static_cast<Primitive>(callee->getFnAttributeAsParsedInteger(marker));
}

} // namespace nadir::compiler
