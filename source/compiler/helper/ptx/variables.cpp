// CUDA's modules cannot share variables. So a program's variables stay in the module that was built first,
// and linked code has their addresses as constants.

#include "compiler/helper/ptx/steps.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

void findImportsIn(const Constant &value, uint64_t offset, const DataLayout &layout, PtxVariable &variable) {
    if (isa<ConstantAggregate>(value)) {
        auto *structure = dyn_cast<StructType>(value.getType());
        for (const auto [index, element] : enumerate(value.operands()))
            findImportsIn(*cast<Constant>(element),
                          offset + (structure != nullptr
                                        ? layout.getStructLayout(structure)->getElementOffset(index)
                                        : index * layout.getTypeAllocSize(element->getType())),
                          layout, variable);
        return;
    }
    const Value *pointer = isa<PtrToIntOperator>(value) ? value.getOperand(0) : &value;
    if (!pointer->getType()->isPointerTy())
        return;
    APInt addend(64, 0);
    const auto *target =
        dyn_cast<GlobalVariable>(pointer->stripAndAccumulateConstantOffsets(layout, addend, true));
    if (target != nullptr && target->isDeclaration())
        variable.pointers.push_back({offset, target->getName().str(), addend.getSExtValue()});
}

void replaceByAddress(GlobalVariable *variable, uint64_t address) {
    if (variable == nullptr)
        return; // Nothing uses it.
    variable->replaceAllUsesWith(ConstantExpr::getIntToPtr(
        ConstantInt::get(Type::getInt64Ty(variable->getContext()), address), variable->getType()));
    variable->eraseFromParent();
}

} // namespace

std::vector<PtxVariable> definePtxVariables(const Program &program,
                                            std::span<const backend::Import> imports) {
    Module &module = *program.module;
    std::vector<PtxVariable> variables;
    for (const Variable &listed : program.variables) {
        PtxVariable &variable = variables.emplace_back(
            PtxVariable{text("variable_{}", variables.size()), listed.key, listed.entries});
        GlobalVariable &global = *module.getNamedGlobal(listed.symbol);
        global.setName(variable.name);
        variable.name = global.getName();
        findImportsIn(*global.getInitializer(), 0, module.getDataLayout(), variable);
    }
    for (const backend::Import &import : imports)
        replaceByAddress(module.getNamedGlobal(import.name), 0);
    return variables;
}

void placePtxVariables(const Program &program, const Request &request) {
    for (const Variable &variable : program.variables)
        replaceByAddress(program.module->getNamedGlobal(variable.symbol),
                         request.parts.at(variable.part).addresses.at(variable.key));
}

} // namespace nadir::compiler
