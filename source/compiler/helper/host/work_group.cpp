#include "compiler/helper/host/work_group.h"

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
    for (const unsigned scratch : {LocalMemory, Frames}) {
        entry.addParamAttr(scratch, Attribute::NoAlias);
        entry.addParamAttr(scratch, Attribute::getWithAlignment(b.getContext(), Align(hostScratchAlignment)));
    }
    return entry;
}

class WorkGroupBuilder {
public:
    WorkGroupBuilder(Function &item, const backend::KernelInfo &info, const HostVariant &variant)
        : item_(item),
          info_(info),
          variant_(variant),
          entry_(declareEntry(*item.getParent())),
          b_(newBlock()),
          arguments_(item.arg_size(), b_.getInt32(0)),
          next_(b_.CreateAlloca(b_.getInt32Ty())) {}

    Function &build(unsigned barriers) {
        readLaunch();
        forEach(entry_.getArg(FirstX), entry_.getArg(EndX), 1, [&](Value *x) {
            argument(Primitive::GroupId, 0) = x;
            if (barriers == 0)
                forEachSubGroup([&] { callItem(0); });
            else
                runRegions(barriers);
        });
        b_.CreateRetVoid();
        // Each call has a constant ResumeParameter, so inlining copies only the region that starts there.
        for (CallInst *call : calls_) {
            InlineFunctionInfo unused;
            InlineFunction(*call, unused, false, nullptr, false);
        }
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

    void readLaunch() {
        Value *launch = entry_.getArg(Launch);
        for (unsigned dimension = 0; dimension < 3; ++dimension) {
            const uint64_t offset = dimension * sizeof(uint32_t);
            const uint32_t required = info_.requiredGroupSize[dimension];
            argument(Primitive::GroupSize, dimension) =
                required != 0 ? b_.getInt32(required)
                              : load(b_.getInt32Ty(), launch, offsetof(HostLaunch, groupSize) + offset);
            argument(Primitive::GroupCount, dimension) =
                load(b_.getInt32Ty(), launch, offsetof(HostLaunch, groupCount) + offset);
            argument(Primitive::GlobalOffset, dimension) =
                load(b_.getInt32Ty(), launch, offsetof(HostLaunch, globalOffset) + offset);
        }
        argument(Primitive::GroupId, 1) = entry_.getArg(GroupY);
        argument(Primitive::GroupId, 2) = entry_.getArg(GroupZ);
        arguments_[LaunchParameter] = launch;
        arguments_[FrameParameter] = entry_.getArg(Frames);
        arguments_[LocalMemoryParameter] = entry_.getArg(LocalMemory);

        Value *block = load(b_.getPtrTy(), launch, offsetof(HostLaunch, arguments));
        unsigned index = KernelParameters;
        for (const backend::Parameter &parameter : info_.parameters) {
            Type *type = item_.getArg(index)->getType();
            Value *&value = arguments_[index++];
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

    void forEachSubGroup(function_ref<void()> body) {
        const auto size = [&](unsigned dimension) { return argument(Primitive::GroupSize, dimension); };
        const auto runFrom = [&](Value *firstItem) {
            arguments_[FirstItemParameter] = firstItem;
            if (variant_.framePerSubGroup) {
                Value *number = b_.CreateZExt(b_.CreateExactUDiv(firstItem, b_.getInt32(variant_.lanes)),
                                              b_.getInt64Ty());
                arguments_[FrameParameter] = b_.CreatePtrAdd(
                    entry_.getArg(Frames), b_.CreateMul(number, b_.getInt64(variant_.frameBytes)));
            }
            body();
        };
        Value *zero = b_.getInt32(0);
        if (!variant_.wholeRows) {
            forEach(zero, b_.CreateMul(b_.CreateMul(size(0), size(1)), size(2)), variant_.lanes, runFrom);
            return;
        }
        forEach(zero, size(2), 1, [&](Value *z) {
            forEach(zero, size(1), 1, [&](Value *y) {
                forEach(zero, size(0), variant_.lanes, [&](Value *x) {
                    argument(Primitive::LocalId, 0) = x;
                    argument(Primitive::LocalId, 1) = y;
                    argument(Primitive::LocalId, 2) = z;
                    runFrom(
                        b_.CreateAdd(b_.CreateMul(b_.CreateAdd(b_.CreateMul(z, size(1)), y), size(0)), x));
                });
            });
        });
    }

    Value *callItem(unsigned resume) {
        arguments_[ResumeParameter] = b_.getInt32(resume);
        return calls_.emplace_back(b_.CreateCall(&item_, arguments_));
    }

    /// The sub-groups that have not finished all wait at the same barrier. Those that have are passed over:
    /// returning early before a barrier is not valid, but it is common, and GPUs allow it.
    void runRegion(unsigned region) {
        b_.CreateStore(b_.getInt32(0), next_);
        forEachSubGroup([&] {
            Value *state = arguments_[FrameParameter];
            BasicBlock *run = newBlock();
            BasicBlock *done = newBlock();
            b_.CreateCondBr(region == 0 ? b_.getTrue()
                                        : b_.CreateIsNotNull(b_.CreateLoad(b_.getInt32Ty(), state)),
                            run, done);
            b_.SetInsertPoint(run);
            Value *reached = callItem(region);
            b_.CreateStore(reached, state);
            b_.CreateStore(b_.CreateOr(b_.CreateLoad(b_.getInt32Ty(), next_), reached), next_);
            b_.CreateBr(done);
            b_.SetInsertPoint(done);
        });
    }

    void runRegions(unsigned barriers) {
        BasicBlock *dispatch = newBlock();
        BasicBlock *finished = newBlock();
        runRegion(0);
        b_.CreateBr(dispatch);
        b_.SetInsertPoint(dispatch);
        SwitchInst *choice = b_.CreateSwitch(b_.CreateLoad(b_.getInt32Ty(), next_), finished);
        for (unsigned region = 1; region <= barriers; ++region) {
            b_.SetInsertPoint(newBlock());
            choice->addCase(b_.getInt32(region), b_.GetInsertBlock());
            runRegion(region);
            b_.CreateBr(dispatch);
        }
        b_.SetInsertPoint(finished);
    }

    Function &item_;
    const backend::KernelInfo &info_;
    const HostVariant &variant_;
    Function &entry_;
    IRBuilder<> b_;
    SmallVector<Value *> arguments_;
    /// The barrier that the group has reached.
    AllocaInst *next_;
    SmallVector<CallInst *> calls_;
};

} // namespace

Function &makeWorkGroupFunction(Function &item, const backend::KernelInfo &info, const HostVariant &variant,
                                unsigned barriers) {
    relaxLocalAtomics(item);
    Function &entry = WorkGroupBuilder(item, info, variant).build(barriers);
    item.eraseFromParent();
    return entry;
}

} // namespace nadir::compiler
