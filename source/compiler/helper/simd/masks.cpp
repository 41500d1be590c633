// A wide mask has a word for each lane, whose sign bit is what blends and masked moves look at.

#include "compiler/helper/passes.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

namespace nadir::compiler {
namespace {

using namespace llvm;
using namespace PatternMatch;

class MaskWidener {
public:
    void run(Function &function) {
        for (BasicBlock *block : ReversePostOrderTraversal(&function))
            for (Instruction *instruction : to_vector(make_pointer_range(*block)))
                visit(*instruction);
        for (const auto &[phi, wide] : phis_)
            for (const auto [value, block] : zip_equal(phi->incoming_values(), phi->blocks()))
                wide->addIncoming(widen(value, block->getTerminator()), block);
        for (Instruction *replaced : replaced_)
            replaceInstruction(*replaced, PoisonValue::get(replaced->getType())); // Only such others use it.
    }

private:
    static bool isMask(const Value *value) {
        return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
    }

    static Type *wideType(const Value *mask) { return mask->getType()->getWithNewBitWidth(32); }

    /// Whether `user` gets it in a register of words: it comes from another block, or from such masks.
    bool comesWide(Value *value, const Instruction &user) const {
        auto *mask = dyn_cast<Instruction>(value);
        return mask != nullptr && isMask(mask) &&
               (mask->getParent() != user.getParent() || replaced_.contains(mask));
    }

    Value *widen(Value *mask, Instruction *user) {
        Value *&wide = wide_[mask];
        if (wide != nullptr)
            return wide;
        auto *source = dyn_cast<Instruction>(mask);
        Instruction *place =
            source != nullptr ? source->getNextNode() : &user->getFunction()->getEntryBlock().front();
        return wide = IRBuilder<>(place).CreateSExt(mask, wideType(mask));
    }

    void visit(Instruction &instruction) {
        if (auto *phi = dyn_cast<PHINode>(&instruction)) {
            if (isMask(phi))
                replace(*phi, phis_[phi] = IRBuilder<>(phi).CreatePHI(wideType(phi), 2));
            return;
        }
        if (none_of(instruction.operands(),
                    [&](Value *operand) { return comesWide(operand, instruction); }) ||
            widenLogic(instruction) || widenTest(instruction))
            return;
        for (Use &operand : instruction.operands())
            if (comesWide(operand, instruction))
                operand = IRBuilder<>(&instruction).CreateIsNeg(widen(operand, &instruction));
    }

    void replace(Instruction &mask, Value *wide) {
        wide_[&mask] = wide;
        replaced_.insert(&mask);
    }

    bool widenLogic(Instruction &logic) {
        Value *first = nullptr;
        Value *second = nullptr;
        const auto opcode = match(&logic, m_LogicalAnd(m_Value(first), m_Value(second)))  ? Instruction::And
                            : match(&logic, m_LogicalOr(m_Value(first), m_Value(second))) ? Instruction::Or
                                                                                          : Instruction::Xor;
        if (!isMask(&logic) ||
            (opcode == Instruction::Xor && !match(&logic, m_Xor(m_Value(first), m_Value(second)))))
            return false;
        IRBuilder<> b(&logic);
        // A select hides the poison of the lanes that it does not take.
        Value *other = widen(second, &logic);
        replace(logic, b.CreateBinOp(opcode, widen(first, &logic),
                                     isa<SelectInst>(logic) ? b.CreateFreeze(other) : other));
        return true;
    }

    /// To see whether any lane is set, the registers can be joined first.
    bool widenTest(Instruction &bits) {
        const auto testsForZero = [](User *user) {
            ICmpInst::Predicate predicate{};
            return match(user, m_ICmp(predicate, m_Value(), m_Zero())) && ICmpInst::isEquality(predicate);
        };
        if (!isa<BitCastInst>(bits) || !bits.getType()->isIntegerTy() || !all_of(bits.users(), testsForZero))
            return false;
        IRBuilder<> b(&bits);
        Value *words = widen(bits.getOperand(0), &bits);
        constexpr unsigned registerWords = 8;
        unsigned length = bits.getType()->getIntegerBitWidth();
        for (; length > registerWords && length % 2 == 0; length /= 2)
            words = b.CreateOr(b.CreateShuffleVector(words, createSequentialMask(0, length / 2, 0)),
                               b.CreateShuffleVector(words, createSequentialMask(length / 2, length / 2, 0)));
        replaceInstruction(
            bits, b.CreateZExt(b.CreateBitCast(b.CreateIsNeg(words), b.getIntNTy(length)), bits.getType()));
        return true;
    }

    DenseMap<const Value *, Value *> wide_;
    MapVector<PHINode *, PHINode *> phis_;
    /// The masks that exist only in their wide form.
    SetVector<Instruction *> replaced_;
};

} // namespace

void widenMasks(Function &function) {
    if (!function.isDeclaration())
        MaskWidener().run(function);
}

} // namespace nadir::compiler
