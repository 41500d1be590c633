// All lanes' partners lie in one aligned run of as many indices as there are lanes, and some lane is active.
// So the blocks lie within the padding of local memory, and may be read and written back whole (memory.cpp).

#include "compiler/helper/simd/butterfly.h"

#include <llvm/Analysis/VectorUtils.h>

namespace nadir::compiler {

using namespace llvm;

std::optional<Butterfly> Butterfly::find(Lanes &lanes, Instruction &access) {
    Type *element = getLoadStoreType(&access);
    auto *address = dyn_cast<GetElementPtrInst>(getLoadStorePointerOperand(&access));
    const Permuter *permuter = lanes.target().permuter();
    if (permuter == nullptr || address == nullptr || address->getAddressSpace() != lanes.target().ownSpace ||
        !(element->isFloatTy() || element->isIntegerTy(32)) || address->getNumIndices() == 0 ||
        address->getResultElementType() != element ||
        !all_of(drop_end(address->operands()),
                [&](const Value *operand) { return lanes.shape(operand).isUniform(); }))
        return std::nullopt;
    Value *index = address->getOperand(address->getNumIndices());
    auto *flip = dyn_cast<BinaryOperator>(
        isa<ZExtInst, SExtInst>(index) ? cast<CastInst>(index)->getOperand(0) : index);
    if (flip == nullptr || flip->getOpcode() != Instruction::Xor ||
        flip->getType()->getScalarSizeInBits() < 32)
        return std::nullopt;
    for (const unsigned side : {0, 1})
        if (const Shape id = lanes.shape(flip->getOperand(side));
            id.isLinear() && id.stride == 1 && lanes.shape(flip->getOperand(1 - side)).isUniform())
            return Butterfly(lanes, *address, flip->getOperand(side), flip->getOperand(1 - side), element,
                             *permuter);
    return std::nullopt;
}

Value *Butterfly::emitGuard() const {
    IRBuilder<> &b = lanes_.builder();
    return b.CreateAnd(lanes_.guard(id_),
                       lanes_.freezeGuard(b.CreateIsNull(b.CreateAnd(lanes_.base(id_), lanes_.count() - 1))));
}

Type *Butterfly::registerType() const {
    return FixedVectorType::get(lanes_.builder().getInt32Ty(), permuter_.words);
}

Value *Butterfly::registerAt(Value *vector, unsigned firstLane) const {
    return lanes_.builder().CreateShuffleVector(vector, createSequentialMask(firstLane, permuter_.words, 0));
}

Value *Butterfly::blockOf(unsigned firstLane) const {
    IRBuilder<> &b = lanes_.builder();
    Type *type = id_->getType();
    Value *index = b.CreateXor(
        b.CreateAdd(lanes_.base(id_), ConstantInt::get(type, firstLane)),
        b.CreateAnd(lanes_.base(distance_), ConstantInt::getSigned(type, -int64_t{permuter_.words})));
    if (const auto *extension = dyn_cast<CastInst>(address_.getOperand(address_.getNumIndices())))
        index = b.CreateCast(extension->getOpcode(), index, extension->getType());
    SmallVector<Value *> indices;
    for (Value *operand : drop_end(address_.indices()))
        indices.push_back(lanes_.base(operand));
    indices.push_back(index);
    return b.CreateGEP(address_.getSourceElementType(), lanes_.base(address_.getPointerOperand()), indices);
}

Value *Butterfly::swapPartners(Value *words) const {
    IRBuilder<> &b = lanes_.builder();
    Value *distance =
        b.CreateVectorSplat(permuter_.words, b.CreateTrunc(lanes_.base(distance_), b.getInt32Ty()));
    return b.CreateIntrinsic(registerType(), permuter_.intrinsic,
                             {words, b.CreateXor(b.CreateStepVector(registerType()), distance)});
}

Leaves Butterfly::load() const {
    IRBuilder<> &b = lanes_.builder();
    SmallVector<Value *> parts;
    for (unsigned first = 0; first < lanes_.count(); first += permuter_.words)
        parts.push_back(
            swapPartners(b.CreateFreeze(b.CreateAlignedLoad(registerType(), blockOf(first), Align(1)))));
    return {b.CreateBitCast(parts.size() == 1 ? parts[0] : concatenateVectors(b, parts),
                            lanes_.vectorOf(element_))};
}

Leaves Butterfly::store(Value *values) const {
    IRBuilder<> &b = lanes_.builder();
    Value *words = b.CreateBitCast(values, lanes_.vectorOf(b.getInt32Ty()));
    for (unsigned first = 0; first < lanes_.count(); first += permuter_.words) {
        Value *block = blockOf(first);
        Value *old = swapPartners(b.CreateFreeze(b.CreateAlignedLoad(registerType(), block, Align(1))));
        Value *blended = b.CreateSelect(registerAt(lanes_.mask(), first), registerAt(words, first), old);
        b.CreateAlignedStore(swapPartners(b.CreateFreeze(blended)), block, Align(1));
    }
    return {};
}

} // namespace nadir::compiler
