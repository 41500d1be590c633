#include "common/kernels/kernel_text.h"
#include "compiler/helper/lowering/builtins.h"
#include "compiler/helper/ptx/steps.h"
#include "compiler/ptx_module.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

class PtxPrimitives {
public:
    explicit PtxPrimitives(CallInst &call) : call_(call), b_(&call) {}

    Value *provide(Primitive primitive) {
        if (primitive < Primitive::SubGroupSize)
            return position(static_cast<unsigned>(primitive) / 3, static_cast<unsigned>(primitive) % 3);
        switch (primitive) {
        case Primitive::SubGroupSize:
            return b_.getInt32(ptxWarpSize);
        case Primitive::Lane:
            return special(Intrinsic::nvvm_read_ptx_sreg_laneid);
        case Primitive::FirstItem:
            return b_.CreateAnd(linearLocalId(), ~(ptxWarpSize - 1));
        case Primitive::Launch:
            return launch();
        case Primitive::LocalMemory:
            // Only SpaceOf asks for it, which needs none here.
            return Constant::getNullValue(call_.getType());
        case Primitive::GroupSlots:
            return groupSlots();
        case Primitive::StackLimit:
            return stackLimit();
        case Primitive::Barrier:
            // Unlike bar.sync, it lets the threads of a warp come at different times and to different copies.
            return b_.CreateIntrinsic(b_.getVoidTy(), Intrinsic::nvvm_barrier_sync, b_.getInt32(0));
        case Primitive::SpaceOf:
            return spaceOf(b_.CreatePointerCast(call_.getArgOperand(2), b_.getPtrTy()));
        case Primitive::StackIsFull:
            return stackIsFull();
        case Primitive::LeastDimensions:
            return field(b_.getInt32Ty(), offsetof(PtxLaunch, leastDimensions));
        case Primitive::Print:
            return record(PtxRecord::Print, call_.getArgOperand(1), call_.getArgOperand(2),
                          b_.CreateShl(call_.getArgOperand(3), 1));
        case Primitive::FailAssertion:
            return record(PtxRecord::FailedAssertion, nullptr, call_.getArgOperand(1),
                          b_.getInt64(sizeof(backend::FailedAssertion) / sizeof(uint64_t)));
        case Primitive::ReportFault:
            return b_.CreateStore(call_.getArgOperand(1),
                                  b_.CreatePtrAdd(output(), b_.getInt64(offsetof(PtxOutput, fault))));
        case Primitive::FaultSoFar:
            return b_.CreateLoad(b_.getInt32Ty(),
                                 b_.CreatePtrAdd(output(), b_.getInt64(offsetof(PtxOutput, fault))), true);
        case Primitive::Exit:
            // LLVM takes its own intrinsic to read no memory, and would drop a store that is repeated after
            // it.
            return b_.CreateCall(
                InlineAsm::get(FunctionType::get(b_.getVoidTy(), false), "exit;", "~{memory}", true));
        case Primitive::AwaitAllGroups:
            return awaitAllGroups();
        default:
            return nullptr;
        }
    }

private:
    Value *special(Intrinsic::ID id) { return b_.CreateIntrinsic(b_.getInt32Ty(), id, {}); }

    /// The ambient primitives are only in kernels, and the others that need it have it as their first
    /// operand.
    Value *launch() const {
        return call_.arg_empty() ? call_.getFunction()->getArg(0) : call_.getArgOperand(0);
    }

    Value *field(Type *type, size_t offset) {
        return b_.CreateLoad(type, b_.CreateConstInBoundsGEP1_64(b_.getInt8Ty(), launch(), offset));
    }

    Value *output() { return field(b_.getPtrTy(GlobalSpace), offsetof(PtxLaunch, output)); }

    Value *placeOnStack() {
        return b_.CreatePtrToInt(newPrivateVariable(b_, b_.getInt8Ty()), b_.getInt64Ty());
    }

    Value *stackLimit() {
        Value *room = b_.CreateZExt(field(b_.getInt32Ty(), offsetof(PtxLaunch, stackBytes)), b_.getInt64Ty());
        return b_.CreateInsertElement(call_.getType(), b_.CreateSub(placeOnStack(), room), uint64_t{0});
    }

    Value *stackIsFull() {
        Value *lowest = b_.CreateExtractElement(call_.getArgOperand(0), uint64_t{0});
        return b_.CreateICmpULT(placeOnStack(), lowest);
    }

    /// `kind` counts the first five primitives.
    Value *position(unsigned kind, unsigned dimension) {
        using namespace Intrinsic;
        constexpr std::array<std::array<ID, 3>, 4> registers{
            {{nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_tid_z},
             {nvvm_read_ptx_sreg_ctaid_x, nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z},
             {nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z},
             {nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z}}};
        return kind < registers.size()
                   ? special(registers[kind][dimension])
                   : field(b_.getInt32Ty(), offsetof(PtxLaunch, globalOffset) + sizeof(uint32_t) * dimension);
    }

    Value *linearLocalId() {
        Value *id = position(0, 2);
        for (const unsigned dimension : {1, 0}) {
            Value *scaled = b_.CreateMul(id, position(2, dimension));
            id = b_.CreateAdd(scaled, position(0, dimension));
        }
        return id;
    }

    Value *groupSlots() {
        Module &module = *call_.getModule();
        auto *type = ArrayType::get(b_.getInt64Ty(), ptxGroupSlotBytes / sizeof(uint64_t));
        return module.getOrInsertGlobal("group_slots", type, [&] {
            return new GlobalVariable(module, type, false, GlobalValue::InternalLinkage,
                                      UndefValue::get(type), "group_slots", nullptr,
                                      GlobalValue::NotThreadLocal, LocalSpace);
        });
    }

    Value *spaceOf(Value *pointer) {
        Value *isLocal = b_.CreateIntrinsic(b_.getInt1Ty(), Intrinsic::nvvm_isspacep_shared, pointer);
        Value *isPrivate = b_.CreateIntrinsic(b_.getInt1Ty(), Intrinsic::nvvm_isspacep_local, pointer);
        return b_.CreateSelect(
            isLocal, b_.getInt32(LocalSpace),
            b_.CreateSelect(isPrivate, b_.getInt32(PrivateSpace), b_.getInt32(GlobalSpace)));
    }

    /// The count only rises: a barrier ends when it reaches the next multiple of the number of groups.
    Value *awaitAllGroups() {
        Type *word = b_.getInt64Ty();
        Value *arrivals = field(b_.getPtrTy(GlobalSpace), offsetof(PtxLaunch, arrivals));
        b_.SetInsertPoint(SplitBlockAndInsertIfThen(b_.CreateIsNotNull(arrivals), &call_, false));
        Value *groups = b_.CreateMul(position(3, 0), position(3, 1));
        groups = b_.CreateZExt(b_.CreateMul(groups, position(3, 2)), word);
        Value *earlier =
            b_.CreateAtomicRMW(AtomicRMWInst::Add, arrivals, b_.getInt64(1), std::nullopt,
                               AtomicOrdering::SequentiallyConsistent, deviceScope(b_.getContext()));
        Value *goal = b_.CreateAdd(b_.CreateSub(earlier, b_.CreateURem(earlier, groups)), groups);
        BasicBlock *looking = SplitBlock(b_.GetInsertBlock(), b_.GetInsertPoint());
        BasicBlock *after = SplitBlock(looking, looking->begin());
        looking->getTerminator()->eraseFromParent();
        b_.SetInsertPoint(looking);
        b_.CreateCondBr(b_.CreateICmpULT(b_.CreateLoad(word, arrivals, true), goal), looking, after);
        b_.SetInsertPoint(after->getTerminator());
        return b_.CreateIntrinsic(b_.getVoidTy(), Intrinsic::nvvm_membar_gl, {});
    }

    /// Appends `message`, if any, and `count` of `words` to the output. Returns 0, or -1 if there is no room.
    Value *record(PtxRecord kind, Value *message, Value *words, Value *count) {
        Type *word = b_.getInt64Ty();
        Value *header = output();
        Value *ahead = b_.getInt64(message != nullptr ? 2 : 1);
        Value *length = b_.CreateAdd(count, ahead);
        Value *start = b_.CreateAtomicRMW(AtomicRMWInst::Add, header, length, std::nullopt,
                                          AtomicOrdering::Monotonic, deviceScope(b_.getContext()));
        Value *fits = b_.CreateICmpULE(b_.CreateAdd(start, length), b_.getInt64(ptxOutputWords));
        forEach(b_, b_.getInt64(0), b_.CreateZExt(fits, word), b_.getInt64(1), [&](Value *) {
            Value *first = b_.CreateGEP(word, b_.CreatePtrAdd(header, b_.getInt64(sizeof(PtxOutput))), start);
            b_.CreateStore(b_.CreateOr(b_.CreateShl(b_.CreateSub(length, b_.getInt64(1)), 32),
                                       static_cast<uint64_t>(kind)),
                           first);
            if (message != nullptr)
                b_.CreateStore(b_.CreatePtrToInt(message, word), b_.CreateConstGEP1_32(word, first, 1));
            if (words != nullptr)
                forEach(b_, b_.getInt64(0), count, b_.getInt64(1), [&](Value *i) {
                    Value *value = b_.CreateLoad(word, b_.CreateGEP(word, words, i));
                    b_.CreateStore(value, b_.CreateGEP(word, first, b_.CreateAdd(i, ahead)));
                });
        });
        return b_.CreateSExt(b_.CreateNot(fits), b_.getInt32Ty());
    }

    CallInst &call_;
    IRBuilder<> b_;
};

} // namespace

Value *provideInPtx(CallInst &call, Primitive primitive) {
    return PtxPrimitives(call).provide(primitive);
}

} // namespace nadir::compiler
