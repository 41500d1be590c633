// A function that uses a built-in variable in any way but to load it whole gets a private copy, which it
// fills when it starts. Every kind of pointer arithmetic is then right, and the optimizer removes the copy
// where it can.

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

void replaceWholeLoads(GlobalVariable &variable) {
    for (User *user : make_early_inc_range(variable.users())) {
        if (auto *load = dyn_cast<LoadInst>(user);
            load != nullptr && load->getType() == variable.getValueType()) {
            IRBuilder<> b(load);
            load->replaceAllUsesWith(readVariable(b, variable));
            load->eraseFromParent();
        }
    }
}

/// The functions that a pointer into the variable may leave, or enter unless it is generic.
void findCrossings(GlobalVariable &variable, SetVector<Function *> &crossed) {
    SetVector<Value *> pointers;
    pointers.insert(&variable);
    for (size_t i = 0; i < pointers.size(); ++i) {
        const bool isGeneric = pointers[i]->getType()->getPointerAddressSpace() == genericClass;
        for (User *user : pointers[i]->users()) {
            auto *instruction = dyn_cast<Instruction>(user);
            if (instruction == nullptr)
                continue;
            if (instruction->getFunction()->getReturnType()->isPointerTy())
                crossed.insert(instruction->getFunction());
            if (auto *call = dyn_cast<CallInst>(user);
                call != nullptr && !isGeneric && call->getCalledFunction() != nullptr)
                crossed.insert(call->getCalledFunction());
            if (isa<GetElementPtrInst, CastInst, PHINode, SelectInst>(user) && user->getType()->isPointerTy())
                pointers.insert(user);
        }
    }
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

/// A copy does not outlive its function, and only a generic pointer to it can enter another.
void inlineWherePointersCross(ArrayRef<GlobalVariable *> variables) {
    // Recursion would go on for ever.
    constexpr unsigned deepest = 16;
    for (unsigned round = 0; round < deepest; ++round) {
        SetVector<Function *> users;
        for (GlobalVariable *variable : variables)
            for (User *user : variable->users())
                if (auto *instruction = dyn_cast<Instruction>(user))
                    users.insert(instruction->getFunction());
        for (Function *function : users)
            removeCopies(*function);
        SetVector<Function *> crossed;
        for (GlobalVariable *variable : variables)
            findCrossings(*variable, crossed);
        bool changed = false;
        for (Function *function : crossed) {
            for (CallInst *call : directCallsOf(*function)) {
                InlineFunctionInfo unused;
                changed |= !function->isDeclaration() && call->getFunction() != function &&
                           InlineFunction(*call, unused).isSuccess();
            }
            if (function->use_empty() && function->hasLocalLinkage())
                function->eraseFromParent();
        }
        if (!changed)
            return;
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
                       "which is "
                       "supported only for a generic pointer");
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
    for (GlobalVariable &variable : module.globals()) {
        if (variable.getName().starts_with("__spirv_BuiltIn") &&
            variable.getValueType()->isIntOrIntVectorTy()) {
            convertUsersOfConstantsToInstructions({&variable});
            replaceWholeLoads(variable);
            variables.push_back(&variable);
        }
    }
    inlineWherePointersCross(variables);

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
