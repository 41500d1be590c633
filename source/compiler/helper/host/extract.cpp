#include "compiler/helper/host/extract.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/source_lines.h"

#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Constants.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace nadir::compiler {

using namespace llvm;

class Extractor::Importer final : public ValueMaterializer {
public:
    Importer(Extractor &extractor, Module &target) : extractor_(extractor), target_(target) {}

    Value *materialize(Value *value) override {
        if (auto *function = dyn_cast<Function>(value))
            return target_
                .getOrInsertFunction(function->getName(), function->getFunctionType(),
                                     function->getAttributes())
                .getCallee();
        auto *variable = dyn_cast<GlobalVariable>(value);
        return variable != nullptr ? import(*variable) : nullptr;
    }

private:
    GlobalVariable *import(GlobalVariable &variable) const {
        const auto [entry, isNew] =
            extractor_.positions_.try_emplace(&variable, extractor_.addresses_.size());
        if (isNew)
            extractor_.addresses_.push_back(
                ConstantExpr::getPtrToInt(&variable, Type::getInt64Ty(variable.getContext())));
        // The optimizer may look into a small constant.
        constexpr uint64_t mostCopiedBytes = 4096;
        const DataLayout &layout = target_.getDataLayout();
        const bool shows = variable.isConstant() && variable.hasInitializer() &&
                           layout.getTypeAllocSize(variable.getValueType()) <= mostCopiedBytes &&
                           !variable.getInitializer()->needsRelocation();
        auto *copy = new GlobalVariable(
            target_, variable.getValueType(), variable.isConstant(),
            shows ? GlobalValue::AvailableExternallyLinkage : GlobalValue::ExternalLinkage,
            shows ? variable.getInitializer() : nullptr, tableEntryPrefix + Twine(entry->second), nullptr,
            GlobalValue::NotThreadLocal, variable.getAddressSpace());
        copy->setAlignment(variable.getPointerAlignment(layout));
        return copy;
    }

    Extractor &extractor_;
    Module &target_;
};

std::string Extractor::extract(Function &function) {
    Module own("kernel", module_.getContext());
    own.setDataLayout(module_.getDataLayout());
    own.setTargetTriple(module_.getTargetTriple());
    if (const NamedMDNode *units = module_.getNamedMetadata(sourceUnitsName)) {
        // Without a version, reading the bitcode would drop the lines.
        own.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
        for (const MDNode *unit : units->operands())
            own.getOrInsertNamedMetadata(sourceUnitsName)->addOperand(const_cast<MDNode *>(unit));
    }
    {
        ValueToValueMapTy imported;
        for (Function *original : reachableFrom(function)) {
            ValueToValueMapTy unused;
            Function *moved = original == &function ? original : CloneFunction(original, unused);
            moved->removeFromParent();
            moved->setName(original == &function ? "item" : original->getName());
            own.getFunctionList().push_back(moved);
            imported[original] = moved;
        }
        Importer importer(*this, own);
        for (Function *moved : definedFunctions(own))
            RemapFunction(*moved, imported, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals, nullptr,
                          &importer);
    }
    std::string bitcode;
    raw_string_ostream stream(bitcode);
    WriteBitcodeToFile(own, stream);
    return bitcode;
}

std::string Extractor::defineTable() {
    auto *type = ArrayType::get(Type::getInt64Ty(module_.getContext()), addresses_.size());
    return (new GlobalVariable(module_, type, true, GlobalValue::ExternalLinkage,
                               ConstantArray::get(type, addresses_), "nadir.addresses"))
        ->getName()
        .str();
}

} // namespace nadir::compiler
