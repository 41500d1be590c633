#include "compiler/helper/translation/sanitizer.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr const char *roleAttribute = "nadir-sanitizer";

/// A function whose type is not the expected one has no role that depends on its type.
std::optional<SanitizerRole> findRole(const Function &function) {
    using enum SanitizerRole;
    StringRef name = function.getName();
    const ArrayRef<Type *> parameters = function.getFunctionType()->params();
    const bool isProcedure = function.getReturnType()->isVoidTy() && !function.isVarArg();
    if (name.starts_with("_ZN12_GLOBAL__N_110SaveReportE9ErrorType10MemoryTypeb") && isProcedure &&
        parameters.size() > 2 && parameters[2]->isIntegerTy(1))
        return Report;
    if (!name.consume_front("__asan_"))
        return std::nullopt;
    if (!isProcedure)
        return Other;
    if (name.starts_with("load") || name.starts_with("store"))
        return Check;
    if (name == "set_private_base" && parameters.size() == 1 && parameters[0]->isPointerTy())
        return SetPrivateBase;
    return name == "set_shadow_static_local" ? PoisonLocal : Other;
}

} // namespace

void markSanitizerLibrary(Module &module) {
    for (Function &function : module)
        if (const auto role = function.isDeclaration() ? std::nullopt : findRole(function);
            role && function.getCallingConv() != CallingConv::SPIR_KERNEL)
            function.addFnAttr(roleAttribute, std::to_string(static_cast<unsigned>(*role)));
}

std::optional<SanitizerRole> sanitizerRoleOf(const Function &function) {
    if (!function.hasFnAttribute(roleAttribute))
        return std::nullopt;
    return static_cast<SanitizerRole>(function.getFnAttributeAsParsedInteger(roleAttribute));
}

} // namespace nadir::compiler
