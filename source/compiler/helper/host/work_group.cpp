#include "compiler/helper/host/work_group.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/host/item.h"
#include "compiler/helper/source_lines.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// HostEntry's parameters.
enum EntryParameter : uint8_t { Launch, FirstX, EndX, GroupY, GroupZ, LocalMemory, Frames };

/// A work-group runs on one thread, so its local memory needs no locked instruction.
void relaxLocalAtomics(Function &item) {
    for (Instruction *instruction : instructionsOf<Instruction>(item)) {
        if (!instruction->isAtomic() || isa<FenceInst>(instruction) ||
            instruction->getOperand(isa<StoreInst>(instruction) ? 1 : 0)
                    ->getType()
                    ->getPointerAddressSpace() != LocalSpace)
            continue;
        if (auto *modify = dyn_cast<AtomicRMWInst>(instruction))
            lowerAtomicRMWInst(modify);
        else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(instruction))
            lowerAtomicCmpXchgInst(exchange);
        else if (auto *load = dyn_cast<LoadInst>(instruction))
            load->setAtomic(AtomicOrdering::NotAtomic);
        else
            cast<StoreInst>(instruction)->setAtomic(AtomicOrdering::NotAtomic);
    }
}

Function &declareEntry(Module &module) {
    IRBuilder<> b(module.getContext());
    Type *number = b.getInt32Ty();
    auto *type = FunctionType::get(
        b.getVoidTy(), {b.getPtrTy(), number, number, number, number, b.getPtrTy(LocalSpace), b.getPtrTy()},
        false);
    Function &entry = *Function::Create(type, GlobalValue::ExternalLinkage, "nadir.entry", module);
    entry.setDoesNotThrow();
    entry.setVisibility(GlobalValue::HiddenVisibility);
    // Local memory is padded, so that even its widest access stops short of the frames.
    for (const unsigned scratch : {LocalMemory, Frames}) {
        entry.addParamAttr(scratch, Attribute::NoAlias);
        entry.addParamAttr(scratch, Attribute::getWithAlignment(b.getContext(), Align(hostScratchAlignment)));
    }
    return entry;
}

class WorkGroupBuilder {
public:
    WorkGroupBuilder(Function &item, const Plan &plan)
        : item_(item),
          plan_(plan),
          entry_(declareEntry(*item.getParent())),
          b_(newBlock()),
          arguments_(item.arg_size(), b_.getInt32(0)),
          next_(b_.CreateAlloca(b_.getInt32Ty())) {}

    Function &build() {
        // All regions share the item's stack slots.
        for (AllocaInst *slot : instructionsOf<AllocaInst>(item_))
            slot->moveBefore(next_);
        arguments_[GroupFrameParameter] =
            b_.CreateAlloca(ArrayType::get(b_.getInt64Ty(), 2 * uint64_t{plan_.groupWords}));
        readLaunch();
        if (plan_.layout.kind == HostLayout::Kind::Merged) {
            const auto inItems = [&](EntryParameter groups) {
                return b_.CreateNUWMul(entry_.getArg(groups), argument(Primitive::GroupSize, 0));
            };
            Value *end = arguments_[RowEndParameter] = inItems(EndX);
            const auto runRows = [&](Value *first, Value *last) {
                forEachInRows(first, last, [&](Value *) { callItem(b_.getInt32(0)); });
            };
            if (plan_.columnsFirst)
                forEach(inItems(FirstX), end, plan_.layout.lanes,
                        [&](Value *x) { runRows(x, b_.CreateNUWAdd(x, b_.getInt32(1))); });
            else
                runRows(inItems(FirstX), end);
        } else {
            forEach(entry_.getArg(FirstX), entry_.getArg(EndX), 1, [&](Value *x) {
                argument(Primitive::GroupId, 0) = x;
                if (plan_.barriers == 0)
                    forEachSubGroup([&] { callItem(b_.getInt32(0)); });
                else if (plan_.inStep)
                    runRegionsInStep();
                else
                    runRounds();
            });
        }
        if (plan_.streamedBytes != 0)
            b_.CreateIntrinsic(b_.getVoidTy(), Intrinsic::x86_sse_sfence, {});
        b_.CreateRetVoid();
        return entry_;
    }

private:
    BasicBlock *newBlock() const { return BasicBlock::Create(entry_.getContext(), "", &entry_); }
    Value *&argument(Primitive primitive, unsigned dimension) {
        return arguments_[static_cast<unsigned>(primitive) + dimension];
    }

    Value *load(Type *type, Value *base, uint64_t offset) {
        return b_.CreateAlignedLoad(type, b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), base, offset),
                                    Align(1));
    }

    Value *outgrowsCaches(Value *launch) {
        Value *bytes = b_.getInt64(plan_.streamedBytes);
        for (unsigned dimension = 0; dimension < 3; ++dimension)
            for (const Primitive factor : {Primitive::GroupSize, Primitive::GroupCount})
                bytes = b_.CreateMul(bytes, b_.CreateZExt(argument(factor, dimension), b_.getInt64Ty()));
        return b_.CreateICmpUGT(bytes, load(b_.getInt64Ty(), launch, offsetof(HostLaunch, cacheBytes)));
    }

    void readLaunch() {
        Value *launch = entry_.getArg(Launch);
        for (unsigned dimension = 0; dimension < 3; ++dimension) {
            const uint64_t offset = dimension * sizeof(uint32_t);
            const uint32_t known = plan_.shape.groupSize[dimension];
            argument(Primitive::GroupSize, dimension) =
                known != 0 ? b_.getInt32(known)
                           : load(b_.getInt32Ty(), launch, offsetof(HostLaunch, groupSize) + offset);
            argument(Primitive::GroupCount, dimension) =
                load(b_.getInt32Ty(), launch, offsetof(HostLaunch, groupCount) + offset);
            argument(Primitive::GlobalOffset, dimension) =
                load(b_.getInt32Ty(), launch, offsetof(HostLaunch, globalOffset) + offset);
        }
        argument(Primitive::GroupId, 1) = entry_.getArg(GroupY);
        argument(Primitive::GroupId, 2) = entry_.getArg(GroupZ);
        arguments_[StreamParameter] = b_.CreateZExt(outgrowsCaches(launch), b_.getInt32Ty());
        arguments_[RowEndParameter] = argument(Primitive::GroupSize, 0);
        arguments_[LaunchParameter] = launch;
        arguments_[FrameParameter] = entry_.getArg(Frames);
        arguments_[LocalMemoryParameter] = entry_.getArg(LocalMemory);

        Value *block = load(b_.getPtrTy(), launch, offsetof(HostLaunch, arguments));
        for (const Argument &own : drop_begin(item_.args(), KernelParameters)) {
            const backend::Parameter parameter = slotOf(own);
            Type *type = own.getType();
            Value *&value = arguments_[own.getArgNo()];
            if (parameter.kind == backend::Parameter::Kind::Local)
                value = b_.CreatePtrAdd(entry_.getArg(LocalMemory),
                                        load(b_.getInt32Ty(), block, parameter.offset));
            else if (parameter.kind == backend::Parameter::Kind::Value && type->isPointerTy())
                value = b_.CreatePointerCast(b_.CreatePtrAdd(block, b_.getInt64(parameter.offset)), type);
            else
                value = load(type, block, parameter.offset);
        }
    }

    /// A loop over [first, end), which is not empty.
    void forEach(Value *first, Value *end, unsigned step, function_ref<void(Value *)> body) {
        BasicBlock *top = newBlock();
        BasicBlock *before = b_.CreateBr(top)->getParent();
        b_.SetInsertPoint(top);
        PHINode *index = b_.CreatePHI(first->getType(), 2);
        index->addIncoming(first, before);
        body(index);
        Value *next = b_.CreateNUWAdd(index, b_.getInt32(step));
        index->addIncoming(next, b_.GetInsertBlock());
        BasicBlock *after = newBlock();
        b_.CreateCondBr(b_.CreateICmpULT(next, end), top, after);
        b_.SetInsertPoint(after);
    }

    /// `body` gets the sub-group's number.
    void forEachInRows(Value *firstX, Value *endX, function_ref<void(Value *)> body) {
        const auto size = [&](unsigned dimension) { return argument(Primitive::GroupSize, dimension); };
        const unsigned lanes = plan_.layout.lanes;
        Value *inRow = b_.CreateUDiv(b_.CreateAdd(size(0), b_.getInt32(lanes - 1)), b_.getInt32(lanes));
        forEach(b_.getInt32(0), size(2), 1, [&](Value *z) {
            forEach(b_.getInt32(0), size(1), 1, [&](Value *y) {
                forEach(firstX, endX, lanes, [&](Value *x) {
                    argument(Primitive::LocalId, 0) = x;
                    argument(Primitive::LocalId, 1) = y;
                    argument(Primitive::LocalId, 2) = z;
                    Value *row = b_.CreateNUWAdd(b_.CreateNUWMul(z, size(1)), y);
                    body(b_.CreateNUWAdd(b_.CreateNUWMul(row, inRow), b_.CreateUDiv(x, b_.getInt32(lanes))));
                });
            });
        });
    }

    void forEachSubGroup(function_ref<void()> body) {
        const auto size = [&](unsigned dimension) { return argument(Primitive::GroupSize, dimension); };
        Value *lanes = b_.getInt32(plan_.layout.lanes);
        const auto run = [&](Value *number) {
            arguments_[FirstItemParameter] = b_.CreateNUWMul(number, lanes);
            if (plan_.barriers != 0)
                arguments_[FrameParameter] = b_.CreatePtrAdd(
                    entry_.getArg(Frames),
                    b_.CreateMul(b_.CreateZExt(number, b_.getInt64Ty()), b_.getInt64(plan_.frameBytes)));
            body();
        };
        if (plan_.layout.kind != HostLayout::Kind::Flat) {
            forEachInRows(b_.getInt32(0), size(0), run);
            return;
        }
        forEach(b_.getInt32(0), b_.CreateMul(b_.CreateMul(size(0), size(1)), size(2)), plan_.layout.lanes,
                [&](Value *first) { run(b_.CreateExactUDiv(first, lanes)); });
    }

    /// Copies the item's code from one start to its returns, and gives what it returns. Where `resume` is not
    /// a constant, that is all of the code. LLVM's inliner would go through the whole item for each region.
    Value *callItem(Value *resume) {
        arguments_[ResumeParameter] = resume;
        ValueToValueMapTy copies;
        for (const auto [parameter, value] : zip_equal(item_.args(), arguments_))
            copies[&parameter] = value;
        BasicBlock *start = &item_.getEntryBlock();
        // With barriers, the entry is only a switch. Its default is the kernel's start, and its cases are in
        // the order of the barriers.
        if (const auto *number = dyn_cast<ConstantInt>(resume); number != nullptr && plan_.barriers != 0)
            start = start->getTerminator()->getSuccessor(number->getZExtValue());
        SmallVector<BasicBlock *> blocks;
        for (BasicBlock *block : depth_first(start))
            copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, "", &entry_));
        b_.CreateBr(blocks.front());
        b_.SetInsertPoint(newBlock());
        PHINode *result = b_.CreatePHI(b_.getInt32Ty(), 2);
        for (BasicBlock *block : blocks) {
            for (PHINode &phi : block->phis())
                phi.removeIncomingValueIf(
                    [&](unsigned i) { return copies.count(phi.getIncomingBlock(i)) == 0; }, false);
            for (Instruction &instruction : *block)
                RemapInstruction(&instruction, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
            if (auto *exit = dyn_cast<ReturnInst>(block->getTerminator())) {
                result->addIncoming(exit->getReturnValue(), block);
                replaceInstruction(*exit, IRBuilder<>(exit).CreateBr(result->getParent()));
            }
        }
        // A region that never ends has no result.
        if (result->getNumIncomingValues() != 0)
            return result;
        result->eraseFromParent();
        return b_.getInt32(0);
    }

    /// In each round, every sub-group that has not finished runs from its own barrier to its next. So a
    /// barrier waits for all, whichever copy of it each has come to. Returning early before a barrier is not
    /// valid, but it is common, and GPUs allow it.
    void runRounds() {
        BasicBlock *round = newBlock();
        BasicBlock *before = b_.CreateBr(round)->getParent();
        b_.SetInsertPoint(round);
        PHINode *isFirst = b_.CreatePHI(b_.getInt1Ty(), 2);
        isFirst->addIncoming(b_.getTrue(), before);
        b_.CreateStore(b_.getInt32(0), next_);
        forEachSubGroup([&] {
            Value *state = arguments_[FrameParameter];
            Value *resume = b_.CreateSelect(isFirst, b_.getInt32(0), b_.CreateLoad(b_.getInt32Ty(), state));
            BasicBlock *run = newBlock();
            BasicBlock *done = newBlock();
            b_.CreateCondBr(b_.CreateOr(isFirst, b_.CreateIsNotNull(resume)), run, done);
            b_.SetInsertPoint(run);
            Value *reached = callItem(resume);
            b_.CreateStore(reached, state);
            b_.CreateStore(b_.CreateOr(b_.CreateLoad(b_.getInt32Ty(), next_), reached), next_);
            b_.CreateBr(done);
            b_.SetInsertPoint(done);
        });
        isFirst->addIncoming(b_.getFalse(), b_.GetInsertBlock());
        BasicBlock *finished = newBlock();
        b_.CreateCondBr(b_.CreateIsNull(b_.CreateLoad(b_.getInt32Ty(), next_)), finished, round);
        b_.SetInsertPoint(finished);
    }

    /// The code from one barrier to the next.
    struct Region {
        /// The barriers at which it may end.
        SmallVector<ConstantInt *> ends;
        /// Where in the group's frame it writes.
        SmallVector<int64_t> writes;
    };

    Region describeRegion(BasicBlock *start) const {
        Region region;
        for (BasicBlock *block : depth_first(start)) {
            for (const Instruction &instruction : *block) {
                int64_t offset = 0;
                if (const auto *store = dyn_cast<StoreInst>(&instruction);
                    store != nullptr && GetPointerBaseWithConstantOffset(store->getPointerOperand(), offset,
                                                                         item_.getDataLayout()) ==
                                            item_.getArg(GroupFrameParameter))
                    region.writes.push_back(offset);
            }
            if (const auto *exit = dyn_cast<ReturnInst>(block->getTerminator()))
                if (auto *number = dyn_cast<ConstantInt>(exit->getReturnValue());
                    number != nullptr && !number->isZero())
                    region.ends.push_back(number);
        }
        return region;
    }

    /// Each region is a loop of its own over the sub-groups, and the last of them says which comes next.
    void runRegionsInStep() {
        std::vector<BasicBlock *> blocks(plan_.barriers + 1);
        std::ranges::generate(blocks, [&] { return newBlock(); });
        BasicBlock *finished = newBlock();
        b_.CreateBr(blocks[0]);
        const Instruction *starts = item_.getEntryBlock().getTerminator();
        for (const auto [number, block] : enumerate(blocks)) {
            const Region region = describeRegion(starts->getSuccessor(number));
            b_.SetInsertPoint(block);
            Value *resume = b_.getInt32(number);
            forEachSubGroup([&] { b_.CreateStore(callItem(resume), next_); });
            for (const int64_t written : region.writes) {
                const auto at = [&](int64_t offset) {
                    return b_.CreatePtrAdd(arguments_[GroupFrameParameter], b_.getInt64(offset));
                };
                constexpr int64_t wordBytes = sizeof(uint64_t);
                b_.CreateMemCpy(at(written - wordBytes), Align(wordBytes), at(written), Align(wordBytes),
                                wordBytes);
            }
            SwitchInst *choice = b_.CreateSwitch(b_.CreateLoad(b_.getInt32Ty(), next_), finished);
            for (ConstantInt *end : region.ends)
                choice->addCase(end, blocks[end->getZExtValue()]);
        }
        b_.SetInsertPoint(finished);
    }

    Function &item_;
    const Plan &plan_;
    Function &entry_;
    IRBuilder<> b_;
    SmallVector<Value *> arguments_;
    /// The barrier that the group has reached. It is 0 once all sub-groups have finished.
    AllocaInst *next_;
};

} // namespace

void makeWorkGroupFunction(Module &module, const Plan &plan) {
    for (Function &function : module)
        relaxLocalAtomics(function);
    Function &item = kernelOf(module);
    Function &entry = WorkGroupBuilder(item, plan).build();
    entry.addFnAttr(item.getFnAttribute(kernelAttribute));
    setDeclaration(entry, declarationOf(item));
    item.eraseFromParent();
    entry.removeFromParent();
    module.getFunctionList().push_front(&entry);
}

} // namespace nadir::compiler
