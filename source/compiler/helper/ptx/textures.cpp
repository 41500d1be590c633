// LLVM's intrinsics for these count as writing any memory, so they are inline assembly here.

#include "compiler/helper/ptx/textures.h"

#include "base/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Such as "{$2, $3}".
std::string listOfOperands(size_t first, size_t count) {
    SmallVector<std::string> names;
    for (size_t i = first; i < first + count; ++i)
        names.push_back(text("${}", i));
    return "{" + join(names, ", ") + "}";
}

std::string constraintFor(const Number &operand) {
    const unsigned bits = operand.value()->getType()->getIntegerBitWidth();
    return bits == 64 ? "l" : bits == 32 ? "r" : "h";
}

} // namespace

bool readsTexture(const Instruction &instruction) {
    const auto *call = dyn_cast<CallInst>(&instruction);
    return call != nullptr && call->isInlineAsm() &&
           cast<InlineAsm>(call->getCalledOperand())->getAsmString().starts_with("tex.");
}

std::string TextureInstructions::geometry() const {
    if (call_.type == ZE_IMAGE_TYPE_1D)
        return "2d";
    return text("{}{}d", call_.isArray() ? "a" : "", call_.dimensions());
}

Numbers TextureInstructions::point() const {
    Numbers point = elementsOf(b_, call_.at);
    point.truncate(call_.dimensions() + (call_.isArray() ? 1 : 0));
    return point;
}

Numbers TextureInstructions::emit(Effect effect, const std::string &opcode, Number object, Numbers point,
                                  const Numbers &values) const {
    // A 1D image is a 2D one of one row. This is that row's middle, or its number among integers.
    if (call_.type == ZE_IMAGE_TYPE_1D)
        point.push_back(point[0].like(0.5));
    // PTX has the layer first, and no vector of three.
    if (call_.isArray())
        std::rotate(point.begin(), point.end() - 1, point.end());
    if (point.size() == 3)
        point.push_back(Number(point.back()));
    const bool stores = effect == Effect::StoresSurface;
    SmallVector<std::string> constraints;
    SmallVector<Type *> results, types;
    SmallVector<Value *> operands;
    const auto addOperand = [&](const Number &operand) {
        constraints.push_back(constraintFor(operand));
        operands.push_back(operand.value());
        types.push_back(operand.value()->getType());
    };
    for (const Number &value : values) {
        if (stores) {
            addOperand(value);
        } else {
            constraints.push_back("=" + constraintFor(value));
            results.push_back(value.value()->getType());
        }
    }
    addOperand(object);
    for (const Number &coordinate : point)
        addOperand(coordinate.asInt());

    const std::string list = listOfOperands(0, values.size());
    std::string place = text("[${}, {}]", values.size(), listOfOperands(values.size() + 1, point.size()));
    // Without a level of 0 the assembler passes one in a register, which costs a third of an H200's rate.
    if (opcode.starts_with("tex.level"))
        place += ", 0f00000000";
    Type *result = stores                ? b_.getVoidTy()
                   : results.size() == 1 ? results[0]
                                         : StructType::get(b_.getContext(), results);
    // Side effects keep the code generator from moving it ahead of the test that its object exists.
    CallInst *call =
        b_.CreateCall(InlineAsm::get(FunctionType::get(result, types, false),
                                     text("{} {}, {};", opcode, stores ? place : list, stores ? list : place),
                                     join(constraints, ","), true),
                      operands);
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    // What a kernel reads through a texture does not change while it runs, and no pointer reaches an array.
    call->setMemoryEffects(effect == Effect::ReadsTexture ? MemoryEffects::none()
                                                          : MemoryEffects::inaccessibleMemOnly());
    Numbers loaded;
    for (unsigned i = 0; i < results.size(); ++i)
        loaded.emplace_back(b_, results.size() == 1 ? call : b_.CreateExtractValue(call, i));
    return loaded;
}

Numbers TextureInstructions::readTexture(Number texture) const {
    // At integer coordinates a texture ignores its addressing mode, and gives zeros outside the image.
    const bool samples = call_.primitive == Primitive::SampleImage;
    const bool hasFloats = call_.at->getType()->isFPOrFPVectorTy();
    Numbers at = point();
    if (samples && !hasFloats)
        for (Number &coordinate : MutableArrayRef(at).take_front(call_.dimensions()))
            coordinate = coordinate.toFloat();
    if (samples && call_.isArray()) {
        // The texture clamps the layer to its last, but may look at only 16 bits.
        const Number layer = at.back().clamp(0, UINT16_MAX);
        at.back() = hasFloats ? layer.call(Intrinsic::rint).toInt() : layer;
    }
    return emit(Effect::ReadsTexture,
                text("tex{}.{}.v4.{}.{}", samples ? ".level" : "", geometry(), call_.isFloat ? "f32" : "u32",
                     samples ? "f32" : "s32"),
                texture, at, Numbers(4, {b_, b_.getInt32(0)}));
}

void TextureInstructions::storeFormatted(Number surface) const {
    emit(Effect::StoresSurface, text("sust.p.{}.v4.b32.zero", geometry()), surface, point(),
         elementsOf(b_, call_.words));
}

Numbers TextureInstructions::moveRaw(Effect effect, Number surface, const Numbers &point, Number bytes,
                                     const Numbers &raw, unsigned size) const {
    constexpr unsigned largest = 16;
    const bool stores = effect == Effect::StoresSurface;
    const auto atThisSize = [&] {
        Numbers words(raw.begin(), raw.begin() + std::max(size / 4, 1U));
        if (size < 4)
            words[0] = words[0].cast(Instruction::Trunc, b_.getInt16Ty());
        const std::string type = size <= 4 ? text("b{}", 8 * size) : text("v{}.b32", size / 4);
        words = emit(effect, text("{}.b.{}.{}.zero", stores ? "sust" : "suld", geometry(), type), surface,
                     point, words);
        for (Number &word : words)
            word = word.cast(Instruction::ZExt, b_.getInt32Ty());
        words.resize(stores ? 0 : 4, bytes.like(0));
        return words;
    };
    if (size == largest)
        return atThisSize();
    return choose(b_, bytes.is(size), atThisSize,
                  [&] { return moveRaw(effect, surface, point, bytes, raw, 2 * size); });
}

Numbers TextureInstructions::loadRaw(Number surface, Numbers point, Number bytes) const {
    point[0] = point[0] * bytes;
    return moveRaw(Effect::LoadsSurface, surface, point, bytes, Numbers(4, bytes.like(0)), 1);
}

void TextureInstructions::storeRaw(Number surface, Numbers point, Number bytes, const Numbers &raw) const {
    point[0] = point[0] * bytes;
    moveRaw(Effect::StoresSurface, surface, point, bytes, raw, 1);
}

} // namespace nadir::compiler
