// The joined access touches exactly the bytes that its parts did. Its parts lie in one block, and nothing
// between them can change, read or order memory in a way that their moving would show.

#include "compiler/helper/host/coalesce.h"

#include "compiler/helper/evolution.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/simd/divergence.h"
#include "compiler/helper/simd/transpose.h"
#include "compiler/helper/simd/vectorize.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include <bit>
#include <map>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Of a plain access of a number that each lane makes for itself. Otherwise 0.
unsigned scatteredBytes(Instruction &access, const Divergence &divergence) {
    const Value *address = getLoadStorePointerOperand(&access);
    if (address == nullptr || access.isAtomic() || access.isVolatile())
        return 0;
    const Type *type = getLoadStoreType(&access);
    const unsigned bits = type->isIntegerTy() || type->isFloatingPointTy() ? type->getScalarSizeInBits() : 0;
    // The lanes' private arrays are interleaved later.
    if (!is_contained({8U, 16U, 32U, 64U}, bits) ||
        address->getType()->getPointerAddressSpace() == PrivateSpace)
        return 0;
    const Shape shape = divergence.shapeOf(address);
    return !shape.isLinear() || std::abs(shape.stride) > bits / 8 ? bits / 8 : 0;
}

/// Bytes and halves travel as words where they fill some, as lanes of words are cheaper to transpose.
Type *carrierOf(FixedVectorType *type) {
    const uint64_t bits = type->getPrimitiveSizeInBits();
    if (type->getScalarSizeInBits() >= 32 || bits % 32 != 0)
        return type;
    Type *word = Type::getInt32Ty(type->getContext());
    return bits == 32 ? word : FixedVectorType::get(word, bits / 32);
}

/// A uchar4 or a half2 is then one element to gather, to mask, or to join with its neighbours.
void moveAsWords(Instruction &access) {
    const Value *address = getLoadStorePointerOperand(&access);
    auto *type = address != nullptr ? dyn_cast<FixedVectorType>(getLoadStoreType(&access)) : nullptr;
    if (type == nullptr || !is_contained({8U, 16U}, type->getScalarSizeInBits()) || carrierOf(type) == type ||
        address->getType()->getPointerAddressSpace() == PrivateSpace)
        return;
    IRBuilder<> b(&access);
    if (auto *store = dyn_cast<StoreInst>(&access)) {
        // One undefined element would spoil its word.
        store->setOperand(0, b.CreateBitCast(b.CreateFreeze(store->getValueOperand()), carrierOf(type)));
        return;
    }
    Instruction *words = b.Insert(access.clone());
    words->mutateType(carrierOf(type));
    words->dropUnknownNonDebugMetadata();
    replaceInstruction(access, b.CreateBitCast(words, type));
}

class Coalescer {
public:
    Coalescer(Function &item, unsigned lanes)
        : item_(item), divergence_(item, *parameterFor(item, Primitive::LocalId), lanes), evolution_(item) {}

    void run() {
        for (BasicBlock &block : item_) {
            for (Instruction &instruction : block) {
                if (instruction.mayReadOrWriteMemory() || !instruction.willReturn())
                    take(instruction);
            }
            close();
        }
        for (const Run &run : runs_)
            isa<LoadInst>(run.parts[0]) ? joinLoads(run) : joinStores(run);
    }

private:
    /// Accesses of one type, by their distance in bytes from the first in the block's order.
    struct Family {
        Instruction *first;
        std::map<int64_t, Instruction *> members;
    };

    /// Adjacent accesses, by their addresses.
    struct Run {
        SmallVector<Instruction *> parts;
    };

    void take(Instruction &access) {
        const auto *load = dyn_cast<LoadInst>(&access);
        const bool isPlainLoad = load != nullptr && load->isSimple();
        if (!families_.empty() && !(isPlainLoad && isa<LoadInst>(families_[0].first)) &&
            !(isa<StoreInst>(access) && isa<StoreInst>(families_[0].first) && joinsFamily(access)))
            close();
        else if (!isPlainLoad && !families_.empty())
            return;
        // Each new access is compared with each family.
        constexpr size_t mostFamilies = 16;
        if (scatteredBytes(access, divergence_) != 0 && !joinsFamily(access) &&
            families_.size() < mostFamilies)
            families_.push_back({&access, {{0, &access}}});
    }

    bool joinsFamily(Instruction &access) {
        const unsigned bytes = scatteredBytes(access, divergence_);
        const auto addressOf = [&](Instruction *each) {
            return evolution_.scalars.getSCEV(getLoadStorePointerOperand(each));
        };
        return bytes != 0 && any_of(families_, [&](Family &family) {
                   if (getLoadStoreType(family.first) != getLoadStoreType(&access) ||
                       getLoadStoreAddressSpace(family.first) != getLoadStoreAddressSpace(&access))
                       return false;
                   const auto *distance = dyn_cast<SCEVConstant>(
                       evolution_.scalars.getMinusSCEV(addressOf(&access), addressOf(family.first)));
                   return distance != nullptr && distance->getAPInt().isSignedIntN(32) &&
                          distance->getAPInt().srem(bytes) == 0 &&
                          family.members.try_emplace(distance->getAPInt().getSExtValue(), &access).second;
               });
    }

    void close() {
        for (const Family &family : families_) {
            const unsigned bytes = scatteredBytes(*family.first, divergence_);
            for (auto next = family.members.begin(); next != family.members.end();) {
                Run run;
                for (int64_t offset = next->first; next != family.members.end() && next->first == offset &&
                                                   run.parts.size() * bytes < transposedBytes;
                     offset += bytes)
                    run.parts.push_back(next++->second);
                if (run.parts.size() > 1)
                    runs_.push_back(std::move(run));
            }
        }
        families_.clear();
    }

    /// From the address of the part at whose place the builder is, as the others may not exist there yet.
    static Value *startOf(IRBuilder<> &b, const Run &run, Instruction *const *part) {
        return b.CreateGEP(getLoadStoreType(*part), getLoadStorePointerOperand(*part),
                           b.getInt64(run.parts.begin() - part));
    }

    static bool comesBefore(const Instruction *first, const Instruction *second) {
        return first->comesBefore(second);
    }

    static void joinLoads(const Run &run) {
        const auto *earliest = std::ranges::min_element(run.parts, comesBefore);
        IRBuilder<> b(*earliest);
        auto *type = FixedVectorType::get(run.parts[0]->getType(), run.parts.size());
        Value *whole = b.CreateBitCast(b.CreateAlignedLoad(carrierOf(type), startOf(b, run, earliest),
                                                           getLoadStoreAlignment(run.parts[0])),
                                       type);
        SmallVector<Value *> elements;
        while (elements.size() < run.parts.size())
            elements.push_back(b.CreateExtractElement(whole, elements.size()));
        for (const auto [part, element] : zip_equal(run.parts, elements))
            replaceInstruction(*part, element);
    }

    static void joinStores(const Run &run) {
        const auto *latest = std::ranges::max_element(run.parts, comesBefore);
        IRBuilder<> b(*latest);
        auto *type = FixedVectorType::get(getLoadStoreType(run.parts[0]), run.parts.size());
        Value *whole = PoisonValue::get(type);
        for (const auto [position, part] : enumerate(run.parts))
            whole = b.CreateInsertElement(whole, b.CreateFreeze(part->getOperand(0)), position);
        b.CreateAlignedStore(b.CreateBitCast(whole, carrierOf(type)), startOf(b, run, latest),
                             getLoadStoreAlignment(run.parts[0]));
        for_each(run.parts, std::mem_fn(&Instruction::eraseFromParent));
    }

    Function &item_;
    const Divergence divergence_;
    Evolution evolution_;
    /// Those that later accesses may still join: any number of loads, or one of stores.
    SmallVector<Family> families_;
    std::vector<Run> runs_;
};

/// How many rounds make a loop's accesses along rows fill transposedBytes. 0 if it is not worth unrolling.
unsigned roundsToJoin(const Loop &loop, const Divergence &divergence, Evolution &evolution) {
    BasicBlock *body = loop.getHeader();
    // Lanes that left at different times would also differ in the loop for the remaining rounds.
    if (loop.getNumBlocks() != 1 || divergence.diverges(body))
        return 0;
    unsigned rounds = 0;
    for (Instruction &instruction : *body) {
        // A store between two rounds' loads would keep them apart.
        if (instruction.mayHaveSideEffects() ||
            (isa<CallInst>(instruction) && cast<CallInst>(instruction).isConvergent()))
            return 0;
        if (const unsigned bytes = scatteredBytes(instruction, divergence);
            bytes != 0 && evolution.stepOf(instruction) == bytes)
            rounds = std::max(rounds, transposedBytes / bytes);
    }
    constexpr size_t mostInstructions = 256;
    return rounds * body->size() <= mostInstructions ? rounds : 0;
}

} // namespace

void moveNarrowVectorsAsWords(Function &item) {
    for (Instruction *access : instructionsOf<Instruction>(item))
        moveAsWords(*access);
}

void unrollRowWalks(Function &item, unsigned lanes, const Passes &passes) {
    bool found = false;
    {
        const Divergence divergence(item, *parameterFor(item, Primitive::LocalId), lanes);
        Evolution evolution(item);
        for (Loop *loop : evolution.loops.getLoopsInPreorder()) {
            if (const unsigned rounds = roundsToJoin(*loop, divergence, evolution); rounds != 0) {
                loop->setLoopID(nullptr);
                addStringMetadataToLoop(loop, "llvm.loop.unroll.count", rounds);
                found = true;
            }
        }
    }
    if (!found)
        return;
    passes.unrollAsAsked(item);
    passes.run(item, "early-cse,simplifycfg");
    passes.run(item, vectorizablePipeline);
}

void coalesceAccesses(Function &item, unsigned lanes) {
    Coalescer(item, lanes).run();
}

} // namespace nadir::compiler
