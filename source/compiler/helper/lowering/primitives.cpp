#include "compiler/helper/lowering/primitives.h"

#include "compiler/helper/lowering/images.h"
#include "compiler/helper/program.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

// An attribute, not a name, marks them: the module's own names are anybody's choice.
constexpr const char *marker = "nadir-primitive";

/// In the order of the enumeration.
constexpr auto primitiveNames = std::to_array<StringRef>({"local_id_x",
                                                          "local_id_y",
                                                          "local_id_z",
                                                          "group_id_x",
                                                          "group_id_y",
                                                          "group_id_z",
                                                          "group_size_x",
                                                          "group_size_y",
                                                          "group_size_z",
                                                          "group_count_x",
                                                          "group_count_y",
                                                          "group_count_z",
                                                          "global_offset_x",
                                                          "global_offset_y",
                                                          "global_offset_z",
                                                          "sub_group_size",
                                                          "lane",
                                                          "first_item",
                                                          "launch",
                                                          "local_memory",
                                                          "group_slots",
                                                          "stack_limit",
                                                          "barrier",
                                                          "sub_group_barrier",
                                                          "shuffle",
                                                          "ballot",
                                                          "reduce",
                                                          "exclusive_scan",
                                                          "space_of",
                                                          "stack_is_full",
                                                          "least_dimensions",
                                                          "read_image",
                                                          "sample_image",
                                                          "write_image",
                                                          "query_image",
                                                          "print",
                                                          "fail_assertion",
                                                          "report_fault",
                                                          "fault_so_far",
                                                          "exit",
                                                          "await_all_groups"});
static_assert(primitiveNames.size() == static_cast<size_t>(Primitive::AwaitAllGroups) + 1);

Type *resultType(IRBuilder<> &b, Primitive primitive, ArrayRef<Value *> arguments) {
    switch (primitive) {
    case Primitive::Reduce:
    case Primitive::ExclusiveScan:
        return arguments[0]->getType();
    case Primitive::Launch:
        return b.getPtrTy();
    case Primitive::LocalMemory:
    case Primitive::GroupSlots:
        return b.getPtrTy(LocalSpace);
    case Primitive::StackLimit:
        return FixedVectorType::get(b.getInt64Ty(), 2);
    case Primitive::StackIsFull:
        return b.getInt1Ty();
    case Primitive::ReadImage:
    case Primitive::SampleImage:
        return FixedVectorType::get(b.getInt32Ty(), 4);
    case Primitive::WriteImage:
    case Primitive::Barrier:
    case Primitive::SubGroupBarrier:
    case Primitive::FailAssertion:
    case Primitive::ReportFault:
    case Primitive::Exit:
    case Primitive::AwaitAllGroups:
        return b.getVoidTy();
    default:
        return b.getInt32Ty();
    }
}

SmallVector<Value *> ambientOperands(IRBuilder<> &b, Primitive primitive) {
    switch (primitive) {
    case Primitive::SpaceOf:
        return {callPrimitive(b, Primitive::Launch), callPrimitive(b, Primitive::LocalMemory)};
    case Primitive::StackIsFull:
        return {callPrimitive(b, Primitive::StackLimit)};
    case Primitive::LeastDimensions:
    case Primitive::Print:
    case Primitive::FailAssertion:
    case Primitive::ReportFault:
    case Primitive::FaultSoFar:
    case Primitive::AwaitAllGroups:
        return {callPrimitive(b, Primitive::Launch)};
    default:
        return {};
    }
}

void describeEffects(Function &function, Primitive primitive) {
    function.setDoesNotThrow();
    if (primitive != Primitive::Exit && primitive != Primitive::FailAssertion)
        function.setWillReturn();
    if (isAmbient(primitive) || primitive == Primitive::SpaceOf || primitive == Primitive::LeastDimensions ||
        primitive == Primitive::QueryImage) {
        function.setDoesNotAccessMemory();
    } else if (primitive == Primitive::ReadImage || primitive == Primitive::SampleImage) {
        function.setOnlyReadsMemory();
    } else if (primitive == Primitive::StackIsFull) {
        function.setMemoryEffects(MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
    } else if (isCollective(primitive)) {
        // The result depends on which lanes are here, so it must stay where it is.
        function.setOnlyAccessesInaccessibleMemory();
    }
    // One call for two would choose between their constants at run time.
    if (isImagePrimitive(primitive))
        function.addFnAttr(Attribute::NoMerge);
    if (primitive == Primitive::Barrier || primitive == Primitive::SubGroupBarrier ||
        isCollective(primitive)) {
        // LLVM then neither copies a call into the arms of a branch, nor makes one call of two.
        function.setConvergent();
        function.addFnAttr(Attribute::NoMerge);
    }
}

} // namespace

Value *callPrimitive(IRBuilder<> &builder, Primitive primitive, ArrayRef<Value *> arguments) {
    SmallVector<Value *> operands = ambientOperands(builder, primitive);
    append_range(operands, arguments);
    const auto parameters = to_vector(map_range(operands, [](Value *value) { return value->getType(); }));
    auto *type = FunctionType::get(resultType(builder, primitive, arguments), parameters, false);
    const StringRef label = primitiveNames[static_cast<size_t>(primitive)];
    std::string name = "nadir.primitive." + label.str();
    for (const Value *argument : arguments)
        raw_string_ostream(name) << '.' << *argument->getType();

    Module &module = *builder.GetInsertBlock()->getModule();
    auto *function = cast<Function>(module.getOrInsertFunction(name, type).getCallee());
    if (!function->hasFnAttribute(marker)) {
        function->addFnAttr(marker, label);
        describeEffects(*function, primitive);
    }
    return builder.CreateCall(function, operands);
}

std::optional<Primitive> primitiveOf(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr || callee->isIntrinsic() || !callee->hasFnAttribute(marker))
        return std::nullopt;
    const auto *found = find(primitiveNames, callee->getFnAttribute(marker).getValueAsString());
    return found != primitiveNames.end()
               ? std::optional(static_cast<Primitive>(found - primitiveNames.begin()))
               : std::nullopt;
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
