#include "compiler/helper/program.h"

#include "compiler/helper/functions.h"
#include "compiler/helper/passes.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/source_lines.h"
#include "compiler/helper/translator.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/xxhash.h>

namespace nadir::compiler {
namespace {

using namespace llvm;
using backend::Symbol;

constexpr const char *addressAttribute = "nadir-address";
constexpr const char *exportAttribute = "nadir-export";

void giveAddress(Function &function, StringRef identity) {
    function.addFnAttr(addressAttribute, std::to_string(xxh3_64bits(identity) | 1));
}

bool isEntryPoint(const GlobalValue &value) {
    const auto *function = dyn_cast<Function>(&value);
    return function != nullptr && function->getCallingConv() == CallingConv::SPIR_KERNEL;
}

/// An instruction that the translator has left as a call or a variable.
bool isBuiltin(const GlobalValue &value) {
    StringRef name = value.getName();
    if (size_t length = 0; name.consume_front("_Z"))
        name.consumeInteger(10, length);
    return name.starts_with("__spirv_") || name.starts_with("llvm.");
}

/// The names that HostAccessINTEL decorations give a variable. SYCL's device globals go by them.
SmallVector<StringRef> hostNames(const GlobalVariable &variable) {
    SmallVector<StringRef> names;
    const MDNode *decorations = variable.getMetadata("spirv.Decorations");
    for (const MDOperand &operand :
         decorations != nullptr ? decorations->operands() : ArrayRef<MDOperand>{}) {
        const auto *decoration = dyn_cast<MDNode>(operand);
        if (decoration == nullptr || decoration->getNumOperands() != 3)
            continue;
        // The extension's draft had another number.
        const auto *kind = mdconst::dyn_extract<ConstantInt>(decoration->getOperand(0));
        const auto *name = dyn_cast<MDString>(decoration->getOperand(2));
        if (kind != nullptr && name != nullptr && (kind->equalsInt(6188) || kind->equalsInt(6147)))
            names.push_back(name->getString());
    }
    return names;
}

/// Every definition gets a name of its own first, and each import then takes its exporter's. So modules never
/// clash over a name that nobody imports.
class Combiner {
public:
    Combiner(const Request &request, const DataLayout &layout)
        : request_(request), layout_(layout), exports_(request.parts.size()) {}

    void add(std::unique_ptr<Module> module, uint32_t part, size_t position, StringRef spirv) {
        module->setDataLayout(layout_);
        module->setTargetTriple("");
        module->setModuleInlineAsm("");
        for (NamedMDNode &metadata : make_early_inc_range(module->named_metadata()))
            if (metadata.getName() != sourceUnitsName)
                metadata.eraseFromParent();
        for (GlobalVariable &variable : make_early_inc_range(module->globals()))
            if (variable.hasAppendingLinkage())
                variable.eraseFromParent(); // llvm.used and the like.
        // SYCL brings a definition whose result its runtime never collects from a Level Zero device.
        if (Function *failure = module->getFunction("__devicelib_assert_fail")) {
            failure->deleteBody();
            failure->setComdat(nullptr);
            failure->setName("__spirv_AssertionFailure");
        }

        if (Function *exit = module->getFunction("__devicelib_exit");
            exit != nullptr && exit->isDeclaration())
            exit->setName("__spirv_ExitWorkItem");

        const uint64_t contents = xxh3_64bits(spirv);
        size_t number = 0;
        for (GlobalObject &value : module->global_objects())
            if (const std::string key = text("{}.{}", position, ++number); !value.isDeclaration())
                define(value, part, key, text("{}.{}", contents, number));
            else if (auto *function = dyn_cast<Function>(&value); function != nullptr && !isBuiltin(value))
                giveAddress(*function, value.getName());
        modules_.emplace_back(part, std::move(module));
    }

    Program finish() && {
        for (auto &[part, module] : modules_) {
            for (GlobalObject &value : module->global_objects())
                if (value.isDeclaration())
                    bind(value, part);
            if (!program_.module)
                program_.module = std::move(module);
            else if (Linker::linkModules(*program_.module, std::move(module)))
                reject("the modules cannot be linked");
        }
        Module &module = *program_.module;
        for (const auto &[info, symbol] : zip_equal(program_.info.kernels, kernelSymbols_))
            program_.kernels.push_back({info.name, module.getFunction(symbol)});
        for (GlobalObject &value : module.global_objects())
            if (!value.isDeclaration())
                value.setLinkage(GlobalValue::InternalLinkage);
        for (const Variable &listed : program_.variables) {
            GlobalVariable &variable = *module.getNamedGlobal(listed.symbol);
            variable.setLinkage(GlobalValue::ExternalLinkage);
            if (request_.linking)
                variable.setInitializer(nullptr);
            variable.setDSOLocal(!request_.linking);
        }
        listImports();
        for (const Kernel &kernel : program_.kernels) {
            kernel.function->addFnAttr(kernelAttribute, kernel.name);
            kernel.function->setLinkage(GlobalValue::ExternalLinkage);
        }
        return std::move(program_);
    }

private:
    struct Export {
        std::string symbol;
        bool isFunction;
        bool linkOnce;
        bool ambiguous = false;
    };

    void define(GlobalObject &value, uint32_t part, const std::string &key, StringRef identity) {
        const std::string name = value.getName().str();
        const bool exported = !value.hasLocalLinkage() && !value.hasAvailableExternallyLinkage();
        const bool linkOnce = value.isWeakForLinker();
        value.setComdat(nullptr);
        value.setSection("");
        value.setLinkage(GlobalValue::ExternalLinkage);
        auto *variable = dyn_cast<GlobalVariable>(&value);
        const auto earlier = exported ? exports_[part].find(name) : exports_[part].end();
        const bool isFirst = earlier == exports_[part].end();
        if (!isFirst && variable != nullptr && (linkOnce || earlier->second.linkOnce)) {
            variable->setInitializer(nullptr); // A program has one of it.
            return;
        }
        value.setName(text("nadir.{}.{}", part, key));
        if (isEntryPoint(value) && part == 0 && kernelNames_.insert(name).second) {
            program_.info.kernels.push_back({.name = name});
            kernelSymbols_.push_back(value.getName().str());
        }
        const bool isSymbol = exported && isFirst && !isEntryPoint(value);
        if (exported && isFirst)
            exports_[part][name] = {value.getName().str(), variable == nullptr, linkOnce};
        else if (exported && !linkOnce && !earlier->second.linkOnce)
            earlier->second.ambiguous = true;

        const auto linkage = linkOnce ? Symbol::Linkage::LinkOnce : Symbol::Linkage::Export;
        if (variable != nullptr) {
            defineVariable(*variable, {value.getName().str(), part, key, {}},
                           {name, Symbol::Kind::Variable, isSymbol ? linkage : Symbol::Linkage::Host});
        } else if (auto *function = dyn_cast<Function>(&value)) {
            giveAddress(*function, exported ? StringRef(name) : identity);
            if (isSymbol) {
                function->addFnAttr(exportAttribute);
                program_.info.symbols.push_back(
                    {name, Symbol::Kind::Function, linkage, addressOf(*function)});
            }
        }
    }

    void defineVariable(GlobalVariable &variable, Variable listed, Symbol symbol) {
        const SmallVector<StringRef> names = hostNames(variable);
        if (!names.empty())
            variable.setConstant(false);
        // A constant needs a place only so that the host can find it; code may have its own copy.
        const bool isFindable = symbol.linkage != Symbol::Linkage::Host && !request_.linking;
        if (variable.getAddressSpace() == LocalSpace || (variable.isConstant() && !isFindable))
            return;
        symbol.size = layout_.getTypeAllocSize(variable.getValueType());
        const auto enter = [&] {
            listed.entries.push_back(program_.info.symbols.size());
            program_.info.symbols.push_back(symbol);
        };
        if (!symbol.name.empty())
            enter();
        symbol.linkage = Symbol::Linkage::Host;
        for (const StringRef name : names) {
            symbol.name = name;
            enter();
        }
        program_.variables.push_back(std::move(listed));
    }

    void bind(GlobalObject &import, uint32_t part) const {
        const std::string name = import.getName().str();
        const auto &exporters = request_.parts[part].exporters;
        if (const auto exporter = exporters.find(name); exporter != exporters.end())
            part = exporter->second;
        const auto found = exports_[part].find(name);
        if (found == exports_[part].end() || import.use_empty())
            return;
        if (found->second.ambiguous)
            reject("several modules export {}; only one may", quote(demangle(name)));
        if (found->second.isFunction != isa<Function>(import))
            reject("{} is a function in one module and a variable in another", quote(demangle(name)));
        import.setName(found->second.symbol);
    }

    /// Adds to `reached` all that its members use, at any depth.
    void reach(SetVector<Constant *> &reached) const {
        const auto visit = [&](User &user) {
            for (Value *operand : user.operands())
                if (isa_and_nonnull<GlobalValue, ConstantExpr, ConstantAggregate>(operand))
                    reached.insert(cast<Constant>(operand));
        };
        for (size_t i = 0; i < reached.size(); ++i) {
            auto *function = dyn_cast<Function>(reached[i]);
            if (function == nullptr) {
                visit(*reached[i]);
                continue;
            }
            for (Instruction *instruction : instructionsOf<Instruction>(*function)) {
                visit(*instruction);
                if (const auto *call = dyn_cast<CallInst>(instruction);
                    call != nullptr && call->isIndirectCall())
                    for (Function &candidate : *program_.module)
                        if (isExported(candidate) && candidate.getFunctionType() == call->getFunctionType())
                            reached.insert(&candidate);
            }
        }
    }

    void listImports() {
        Module &module = *program_.module;
        SetVector<Constant *> reached;
        StringSet<> listed;
        for (const Variable &variable : program_.variables) {
            reached.insert(module.getNamedGlobal(variable.symbol));
            listed.insert(variable.symbol);
        }
        for (const Kernel &kernel : program_.kernels)
            reached.insert(kernel.function);
        reach(reached);
        // A module without kernels is there for its exports.
        const size_t requiredEnd = program_.kernels.empty() && !request_.linking ? SIZE_MAX : reached.size();
        for (Function &function : module)
            if (isExported(function))
                reached.insert(&function);
        reach(reached);

        for (const auto [position, constant] : enumerate(reached)) {
            const auto *value = dyn_cast<GlobalValue>(constant);
            if (value == nullptr || !value->isDeclaration() || isBuiltin(*value) ||
                listed.contains(value->getName()))
                continue;
            const bool required = position < requiredEnd;
            if (required && request_.linking)
                reject("no module exports {}", quote(value->getName()));
            program_.info.imports.push_back({value->getName().str(), required});
            if (required)
                program_.kernels.clear();
        }
    }

    const Request &request_;
    const DataLayout &layout_;
    /// Of each part.
    std::vector<StringMap<Export>> exports_;
    std::vector<std::pair<uint32_t, std::unique_ptr<Module>>> modules_;
    StringSet<> kernelNames_;
    std::vector<std::string> kernelSymbols_;
    Program program_;
};

} // namespace

Program combine(const Request &request, const std::string &translator, const TargetMachine &machine,
                LLVMContext &context) {
    const DataLayout layout = machine.createDataLayout();
    Combiner combiner(request, layout);
    for (uint32_t part = 0; part < request.parts.size(); ++part)
        for (const auto &[position, spirv] : enumerate(request.parts[part].spirv))
            combiner.add(translate(spirv, translator, context), part, position, spirv);
    Program program = std::move(combiner).finish();
    program.module->setTargetTriple(machine.getTargetTriple().str());
    return program;
}

uint64_t addressOf(const Function &function) {
    return function.getFnAttributeAsParsedInteger(addressAttribute);
}

bool isExported(const Function &function) {
    return function.hasFnAttribute(exportAttribute);
}

} // namespace nadir::compiler
