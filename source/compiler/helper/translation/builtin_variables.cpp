// A load of a built-in variable, or of a component that is known, becomes a call. A function that uses the
// variable in any other way gets a private copy, which it fills when it starts. Every kind of pointer
// arithmetic is then right, and the optimizer removes the copy where it can.
//
// A call is inlined only if a pointer to the variable crosses it in a way that a pointer to a copy cannot.
// Nothing else here changes control flow, from which the compiler later settles convergence.

#include "compiler/helper/reject.h"
#include "compiler/helper/translation/steps.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <set>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// As the translator numbers the storage classes Function and Generic.
constexpr unsigned functionClass = 0;
constexpr unsigned genericClass = 4;

Value *readVariable(IRBuilder<> &b, GlobalVariable &variable) {
    // A second variable for the same built-in has a suffix.
    const StringRef name = variable.getName().split('.').first;
    auto *vector = name.ends_with("Mask") ? nullptr : dyn_cast<FixedVectorType>(variable.getValueType());
    const auto call = [&](Type *result, ArrayRef<Value *> dimension) {
        FunctionCallee query = variable.getParent()->getOrInsertFunction(
            text("_Z{}{}{}", name.size(), name.str(), dimension.empty() ? 'v' : 'i'),
            FunctionType::get(result, SmallVector<Type *>(dimension.size(), b.getInt32Ty()), false));
        if (auto *function = dyn_cast<Function>(query.getCallee())) {
            function->setDoesNotAccessMemory();
            function->setDoesNotThrow();
            function->setWillReturn();
        }
        return b.CreateCall(query, dimension);
    };
    if (vector == nullptr)
        return call(variable.getValueType(), {});
    Value *value = Constant::getNullValue(vector);
    for (unsigned i = 0; i < std::min(vector->getNumElements(), 3U); ++i)
        value = b.CreateInsertElement(value, call(vector->getElementType(), b.getInt32(i)), i);
    return value;
}

SetVector<Function *> functionsUsing(GlobalVariable &variable) {
    SetVector<Function *> functions;
    for (User *user : variable.users())
        if (auto *instruction = dyn_cast<Instruction>(user))
            functions.insert(instruction->getFunction());
    return functions;
}

/// Afterwards, only instructions and initializers use the variable.
void expandConstantUsers(GlobalVariable &variable) {
    if (!convertUsersOfConstantsToInstructions({&variable}))
        return;
    // LLVM expands a constant once for each edge, but a phi must have one value for each predecessor.
    for (Function *function : functionsUsing(variable))
        for (BasicBlock &block : *function)
            for (PHINode &phi : block.phis())
                for (Use &value : phi.incoming_values())
                    value = phi.getIncomingValueForBlock(phi.getIncomingBlock(value));
}

/// Null unless the load reads the whole variable or one component.
Value *readInstead(LoadInst &load, GlobalVariable &variable, uint64_t offsetBytes) {
    IRBuilder<> b(&load);
    if (load.getType() == variable.getValueType() && offsetBytes == 0)
        return readVariable(b, variable);
    const auto *vector = dyn_cast<FixedVectorType>(variable.getValueType());
    const uint64_t bytes = load.getDataLayout().getTypeStoreSize(load.getType());
    if (vector == nullptr || load.getType() != vector->getElementType() || offsetBytes % bytes != 0 ||
        offsetBytes / bytes >= vector->getNumElements())
        return nullptr;
    return b.CreateExtractElement(readVariable(b, variable), offsetBytes / bytes);
}

void replaceKnownLoads(GlobalVariable &variable) {
    const DataLayout &layout = variable.getDataLayout();
    SmallVector<std::pair<Value *, uint64_t>> pointers{{&variable, 0}};
    for (size_t i = 0; i < pointers.size(); ++i) {
        const auto [pointer, offsetBytes] = pointers[i];
        for (User *user : make_early_inc_range(pointer->users())) {
            if (auto *load = dyn_cast<LoadInst>(user)) {
                if (Value *value = readInstead(*load, variable, offsetBytes)) {
                    load->replaceAllUsesWith(value);
                    load->eraseFromParent();
                }
            } else if (isa<BitCastInst, AddrSpaceCastInst>(user)) {
                pointers.emplace_back(user, offsetBytes);
            } else if (auto *step = dyn_cast<GetElementPtrInst>(user)) {
                if (APInt bytes(layout.getIndexTypeSizeInBits(step->getType()), 0);
                    step->accumulateConstantOffset(layout, bytes))
                    pointers.emplace_back(step, offsetBytes + bytes.getSExtValue());
            }
        }
    }
    for (const auto &[pointer, offsetBytes] : reverse(drop_begin(pointers)))
        if (pointer->use_empty())
            cast<Instruction>(pointer)->eraseFromParent();
}

/// The translator makes OpCopyObject a store and a load, in whichever block it stands.
void removeCopies(Function &function) {
    for (BasicBlock &block : drop_begin(function))
        for (Instruction &instruction : make_early_inc_range(block))
            if (auto *variable = dyn_cast<AllocaInst>(&instruction);
                variable != nullptr && isAllocaPromotable(variable) && !variable->isArrayAllocation())
                variable->moveBefore(&function.getEntryBlock().front());
    promoteVariables(function);
}

/// Follows the pointers that one function makes from a variable. A copy does not outlive its function, and
/// only a generic pointer to it can enter another.
class PointerFlow {
public:
    PointerFlow(GlobalVariable &variable, Function &owner) : owner_(owner) {
        for (Use &use : variable.uses())
            if (auto *user = dyn_cast<Instruction>(use.getUser());
                user != nullptr && user->getFunction() == &owner)
                uses_.insert(&use);
        for (size_t i = 0; i < uses_.size(); ++i)
            visit(*uses_[i]);
    }

    /// The owner's calls that are passed a pointer that is not generic.
    ArrayRef<CallInst *> callsEntered() const { return callsEntered_; }
    bool mayOutliveOwner() const { return mayOutliveOwner_; }

private:
    void follow(Value &pointer) {
        for (Use &use : pointer.uses())
            uses_.insert(&use);
    }

    void visit(Use &use) {
        auto *user = cast<Instruction>(use.getUser());
        if (isa<GetElementPtrInst, BitCastInst, AddrSpaceCastInst, PHINode, SelectInst, FreezeInst>(user)) {
            follow(*user);
        } else if (auto *call = dyn_cast<CallInst>(user)) {
            visitCall(*call, use);
        } else if (isa<ReturnInst>(user) && user->getFunction() != &owner_) {
            for (CallInst *entry : callsFollowed_)
                if (entry->getCalledFunction() == user->getFunction())
                    follow(*entry);
            returners_.insert(user->getFunction());
        } else if (auto *store = dyn_cast<StoreInst>(user)) {
            visitStore(*store);
        } else if (!isa<LoadInst, ICmpInst>(user)) {
            mayOutliveOwner_ = true;
        }
    }

    /// Code that is not optimized keeps each parameter in a private variable.
    void visitStore(StoreInst &store) {
        auto *holder = dyn_cast<AllocaInst>(store.getPointerOperand());
        if (holder == nullptr || !isAllocaPromotable(holder)) {
            mayOutliveOwner_ = true;
            return;
        }
        for (User *user : holder->users())
            if (isa<LoadInst>(user))
                follow(*user);
    }

    void visitCall(CallInst &call, Use &use) {
        Function *callee = call.getCalledFunction();
        if (callee == nullptr || callee->isDeclaration() || use.getOperandNo() >= callee->arg_size()) {
            if (call.getType()->isPointerTy())
                follow(call);
        } else if (use->getType()->getPointerAddressSpace() != genericClass &&
                   call.getFunction() == &owner_) {
            callsEntered_.push_back(&call);
        } else {
            callsFollowed_.push_back(&call);
            follow(*callee->getArg(use.getOperandNo()));
            if (returners_.contains(callee))
                follow(call);
        }
    }

    Function &owner_;
    SetVector<Use *> uses_;
    SmallVector<CallInst *> callsEntered_;
    SmallVector<CallInst *> callsFollowed_;
    /// The other functions that may return such a pointer.
    SmallPtrSet<Function *, 4> returners_;
    bool mayOutliveOwner_ = false;
};

bool isRecursive(Function &function) {
    SetVector<Function *> callers;
    callers.insert(&function);
    for (size_t i = 0; i < callers.size(); ++i) {
        for (CallInst *call : directCallsOf(*callers[i])) {
            if (call->getFunction() == &function)
                return true;
            callers.insert(call->getFunction());
        }
    }
    return false;
}

[[noreturn]] void rejectCrossing(const Function &function) {
    reject(
        "a pointer to a built-in variable enters or leaves the function {}, which is not supported for one "
        "that is recursive or is called through a pointer",
        quote(function.getName()));
}

SetVector<CallInst *> findCrossedCalls(GlobalVariable &variable) {
    SetVector<CallInst *> calls;
    for (Function *function : functionsUsing(variable)) {
        const PointerFlow flow(variable, *function);
        calls.insert(flow.callsEntered().begin(), flow.callsEntered().end());
        if (!flow.mayOutliveOwner())
            continue;
        if (function->hasAddressTaken())
            rejectCrossing(*function);
        for (CallInst *call : directCallsOf(*function))
            calls.insert(call);
    }
    return calls;
}

/// Says whether there was any. Repeating it comes to an end, as it inlines no recursive function.
bool inlineCrossedCalls(GlobalVariable &variable) {
    const SetVector<CallInst *> calls = findCrossedCalls(variable);
    SetVector<Function *> callees;
    for (CallInst *call : calls) {
        Function *callee = call->getCalledFunction();
        if (InlineFunctionInfo unused;
            (callees.insert(callee) && isRecursive(*callee)) || !InlineFunction(*call, unused).isSuccess())
            rejectCrossing(*callee);
    }
    for (Function *callee : callees)
        if (callee->use_empty() && callee->hasLocalLinkage())
            callee->eraseFromParent();
    return !calls.empty();
}

/// Leaves only the uses that a private copy can serve.
void localizeUses(ArrayRef<GlobalVariable *> variables) {
    for (bool inlined = true; inlined;) {
        inlined = false;
        for (GlobalVariable *variable : variables) {
            // Inlining folds casts and offsets of the variable into constants again.
            expandConstantUsers(*variable);
            replaceKnownLoads(*variable);
            for (Function *function : functionsUsing(*variable))
                removeCopies(*function);
            replaceKnownLoads(*variable);
            inlined |= inlineCrossedCalls(*variable);
        }
    }
}

/// The function's pointers of the storage class now lead to private copies, and must say so.
void retypePointers(Function &function, unsigned storageClass) {
    FunctionAnalysisManager analyses;
    analyses.registerPass([] { return AssumptionAnalysis(); });
    analyses.registerPass([] { return DominatorTreeAnalysis(); });
    analyses.registerPass([] { return PassInstrumentationAnalysis(); });
    analyses.registerPass([] { return TargetIRAnalysis(); });
    InferAddressSpacesPass(storageClass).run(function, analyses);

    SmallVector<WeakTrackingVH> casts;
    for (Instruction &instruction : instructions(function))
        if (auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction);
            cast != nullptr && cast->getSrcAddressSpace() == functionClass &&
            cast->getDestAddressSpace() == storageClass)
            casts.emplace_back(cast);
    for (Value *value : casts) {
        auto *cast = llvm::cast<AddrSpaceCastInst>(value);
        for (User *user : make_early_inc_range(cast->users())) {
            auto *next = llvm::cast<Instruction>(user);
            if (isa<AddrSpaceCastInst>(next) && next->getType()->getPointerAddressSpace() == genericClass)
                next->setOperand(0, cast->getPointerOperand());
            else if (!isa<PtrToIntInst, ICmpInst>(next) && !isInstructionTriviallyDead(next))
                reject("a pointer to a built-in variable is kept in memory or mixed with other pointers, "
                       "which is supported only for a generic pointer");
        }
    }
}

} // namespace

void promoteVariables(Function &function) {
    SmallVector<AllocaInst *> variables;
    for (Instruction &instruction : function.getEntryBlock())
        if (auto *variable = dyn_cast<AllocaInst>(&instruction);
            variable != nullptr && isAllocaPromotable(variable))
            variables.push_back(variable);
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
}

void replaceBuiltinVariables(Module &module) {
    SmallVector<GlobalVariable *> variables;
    for (GlobalVariable &variable : module.globals())
        if (variable.getName().starts_with("__spirv_BuiltIn") &&
            variable.getValueType()->isIntOrIntVectorTy())
            variables.push_back(&variable);
    localizeUses(variables);

    MapVector<Function *, std::set<unsigned>> storageClasses;
    for (GlobalVariable *variable : variables) {
        DenseMap<Function *, Value *> copies;
        for (Use &use : make_early_inc_range(variable->uses())) {
            auto *user = dyn_cast<Instruction>(use.getUser());
            if (user == nullptr)
                continue;
            Function *function = user->getFunction();
            Value *&copy = copies[function];
            if (copy == nullptr) {
                IRBuilder<> b(&function->getEntryBlock(), function->getEntryBlock().begin());
                AllocaInst *place = b.CreateAlloca(variable->getValueType());
                place->setAlignment(std::max(place->getAlign(), variable->getAlign().valueOrOne()));
                b.CreateStore(readVariable(b, *variable), place);
                copy = b.CreatePointerCast(place, variable->getType());
                storageClasses[function].insert(variable->getAddressSpace());
            }
            use = copy;
        }
        // One that an initializer still names is refused when the module is lowered.
        variable->removeDeadConstantUsers();
        if (variable->use_empty())
            variable->eraseFromParent();
    }
    for (const auto &[function, classes] : storageClasses)
        for (const unsigned storageClass : classes)
            if (storageClass != genericClass && storageClass != functionClass)
                retypePointers(*function, storageClass);
}

} // namespace nadir::compiler
