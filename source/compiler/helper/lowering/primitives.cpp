#include "compiler/helper/lowering/primitives.h"

#include "compiler/helper/program.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

// An attribute, not a name, marks them: the module's own names are anybody's choice.
constexpr const char *marker = "nadir-primitive";

Type *resultType(IRBuilder<> &b, Primitive primitive, ArrayRef<Value *> arguments) {
    switch (primitive) {
    case Primitive::Reduce:
    case Primitive::ExclusiveScan:
        return arguments[0]->getType();
    case Primitive::GroupSlots:
        return b.getPtrTy(LocalSpace);
    case Primitive::Barrier:
    case Primitive::FailAssertion:
    case Primitive::Complain:
    case Primitive::AwaitAllGroups:
        return b.getVoidTy();
    default:
        return b.getInt32Ty();
    }
}

} // namespace

Value *callPrimitive(IRBuilder<> &builder, Primitive primitive, ArrayRef<Value *> arguments) {
    const std::string number = std::to_string(static_cast<unsigned>(primitive));
    const auto parameters = to_vector(map_range(arguments, [](Value *value) { return value->getType(); }));
    auto *type = FunctionType::get(resultType(builder, primitive, arguments), parameters, false);
    std::string name = "nadir.primitive." + number;
    raw_string_ostream(name) << '.' << *type;

    Module &module = *builder.GetInsertBlock()->getModule();
    auto *function = cast<Function>(module.getOrInsertFunction(name, type).getCallee());
    function->addFnAttr(marker, number);
    function->setDoesNotThrow();
    if (primitive == Primitive::Barrier || isCollective(primitive))
        function->setConvergent();
    if (isCollective(primitive)) {
        // The result depends on which lanes are here, so it must stay where it is.
        function->setOnlyAccessesInaccessibleMemory();
        function->addFnAttr(Attribute::NoMerge);
        function->setWillReturn();
    }
    return builder.CreateCall(function, arguments);
}

std::optional<Primitive> primitiveOf(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || !callee->hasFnAttribute(marker))
        return std::nullopt;
    return static_cast<Primitive>(callee->getFnAttributeAsParsedInteger(marker));
}

Combination combinationOf(const CallInst &call) {
    return static_cast<Combination>(cast<ConstantInt>(call.getArgOperand(1))->getZExtValue());
}

Constant *identityOf(Combination combination, Type *type) {
    const unsigned bits = type->getScalarSizeInBits();
    switch (combination) {
    case Combination::Mul:
        return ConstantInt::get(type, 1);
    case Combination::SMin:
        return ConstantInt::get(type, APInt::getSignedMaxValue(bits));
    case Combination::SMax:
        return ConstantInt::get(type, APInt::getSignedMinValue(bits));
    case Combination::UMin:
    case Combination::And:
        return Constant::getAllOnesValue(type);
    case Combination::FMul:
        return ConstantFP::get(type, 1);
    case Combination::FMin:
    case Combination::FMax:
        return ConstantFP::getInfinity(type, combination == Combination::FMax);
    default:
        return Constant::getNullValue(type);
    }
}

Value *combineValues(IRBuilder<> &builder, Combination combination, Value *left, Value *right) {
    const auto intrinsic = [&](Intrinsic::ID id) { return builder.CreateBinaryIntrinsic(id, left, right); };
    switch (combination) {
    case Combination::Add:
        return builder.CreateAdd(left, right);
    case Combination::Mul:
        return builder.CreateMul(left, right);
    case Combination::SMin:
        return intrinsic(Intrinsic::smin);
    case Combination::UMin:
        return intrinsic(Intrinsic::umin);
    case Combination::SMax:
        return intrinsic(Intrinsic::smax);
    case Combination::UMax:
        return intrinsic(Intrinsic::umax);
    case Combination::And:
        return builder.CreateAnd(left, right);
    case Combination::Or:
        return builder.CreateOr(left, right);
    case Combination::Xor:
        return builder.CreateXor(left, right);
    case Combination::FAdd:
        return builder.CreateFAdd(left, right);
    case Combination::FMul:
        return builder.CreateFMul(left, right);
    case Combination::FMin:
        return intrinsic(Intrinsic::minnum);
    case Combination::FMax:
        break;
    }
    return intrinsic(Intrinsic::maxnum);
}

} // namespace nadir::compiler
