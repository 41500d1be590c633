#include "compiler/helper/simd/strides.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

class StrideFinder {
public:
    explicit StrideFinder(Lanes &lanes) : lanes_(lanes), b_(lanes.builder()) {}

    std::optional<Strided> find(Value *value) {
        Type *type = value->getType()->isPointerTy() ? b_.getInt64Ty() : value->getType();
        if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64 || --budget_ < 0)
            return std::nullopt;
        if (const Shape shape = lanes_.shape(value); shape.isLinear())
            return Strided{lanes_.base(value), ConstantInt::getSigned(type, shape.stride),
                           lanes_.guard(value)};
        if (auto *address = dyn_cast<GetElementPtrInst>(value))
            return findAddress(*address);
        if (isa<ZExtInst, SExtInst>(value))
            return findExtension(*cast<CastInst>(value));
        auto *operation = dyn_cast<BinaryOperator>(value);
        return operation != nullptr ? findArithmetic(*operation) : std::nullopt;
    }

private:
    std::optional<Strided> findArithmetic(BinaryOperator &operation) {
        Value *first = operation.getOperand(0);
        Value *second = operation.getOperand(1);
        auto opcode = operation.getOpcode();
        if (opcode == Instruction::Or && cast<PossiblyDisjointInst>(operation).isDisjoint())
            opcode = Instruction::Add;
        if (opcode == Instruction::Mul && lanes_.shape(first).isUniform())
            std::swap(first, second);
        const bool isSum = opcode == Instruction::Add || opcode == Instruction::Sub;
        if (!isSum &&
            !((opcode == Instruction::Mul || opcode == Instruction::Shl) && lanes_.shape(second).isUniform()))
            return std::nullopt;
        const auto left = find(first);
        const auto right = find(second);
        if (!left || !right)
            return std::nullopt;
        return Strided{b_.CreateBinOp(opcode, left->base, right->base),
                       b_.CreateBinOp(opcode, left->stride, isSum ? right->stride : right->base),
                       b_.CreateAnd(left->guard, right->guard)};
    }

    /// It stays linear if the last lane, computed in the wide type, fits the narrow one.
    std::optional<Strided> findExtension(CastInst &extension) {
        Type *wide = extension.getType();
        const auto narrow = extension.getSrcTy()->getScalarSizeInBits() <= 32 && wide->isIntegerTy(64)
                                ? find(extension.getOperand(0))
                                : std::nullopt;
        if (!narrow)
            return std::nullopt;
        Value *base = b_.CreateCast(extension.getOpcode(), narrow->base, wide);
        Value *stride = b_.CreateSExt(narrow->stride, wide);
        Value *last = b_.CreateAdd(base, b_.CreateMul(stride, b_.getInt64(lanes_.count() - 1)));
        Value *fits = b_.CreateICmpEQ(
            last, b_.CreateCast(extension.getOpcode(), b_.CreateTrunc(last, extension.getSrcTy()), wide));
        return Strided{base, stride, b_.CreateAnd(narrow->guard, lanes_.freezeGuard(fits))};
    }

    std::optional<Strided> findAddress(GetElementPtrInst &address) {
        std::optional<Strided> sum = find(address.getPointerOperand());
        SmallVector<Value *> indices;
        for (auto step = gep_type_begin(address); sum && step != gep_type_end(address); ++step) {
            Value *operand = step.getOperand();
            if (lanes_.shape(operand).isUniform()) {
                indices.push_back(lanes_.base(operand));
                continue;
            }
            const auto index = operand->getType()->isIntegerTy(64) ? find(operand) : std::nullopt;
            if (!index)
                return std::nullopt;
            indices.push_back(index->base);
            Value *bytes =
                b_.CreateMul(index->stride, b_.getInt64(step.getSequentialElementStride(lanes_.layout())));
            sum = {sum->base, b_.CreateAdd(sum->stride, bytes), b_.CreateAnd(sum->guard, index->guard)};
        }
        if (sum)
            sum->base = b_.CreateGEP(address.getSourceElementType(), sum->base, indices);
        return sum;
    }

    Lanes &lanes_;
    IRBuilder<> &b_;
    int budget_ = 40;
};

} // namespace

std::optional<Strided> findStride(Lanes &lanes, Value *value) {
    return StrideFinder(lanes).find(value);
}

} // namespace nadir::compiler
