// The translator knows what each of OpenCL C's thousands of overloads means, but applies that only when it
// writes SPIR-V. So each kind of call gets a function of its own in a small module, which is written as
// SPIR-V, read back and inlined. The application's module does not make that trip, and loses nothing on it.

#include "compiler/helper/reject.h"
#include "compiler/helper/translation/steps.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <map>

namespace nadir::compiler {
namespace {

using namespace llvm;

bool isOpenClBuiltin(const Function &function) {
    const StringRef name = unmangled(function.getName());
    if (!function.isDeclaration() || name.starts_with("__spirv_"))
        return false;
    // These three are clang's own, and are the only ones that are not mangled.
    if (!function.getName().starts_with("_Z"))
        return is_contained({"__to_global", "__to_local", "__to_private"}, name);
    static constexpr const char *listed[] = {
#include "opencl_c_names.inc"
    };
    return is_contained(listed, name);
}

class Wrappers {
public:
    explicit Wrappers(LLVMContext &context) : module_("built-ins", context) {
        module_.setTargetTriple("spir64-unknown-unknown");
        // Without a version, the translator does not look for OpenCL C's functions.
        const auto number = [&](unsigned value) -> Metadata * {
            return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value));
        };
        module_.getOrInsertNamedMetadata("opencl.ocl.version")
            ->addOperand(MDNode::get(context, {number(2), number(0)}));
    }

    /// The name of a function that takes the call's arguments and makes the call. It has the integer
    /// constants built in, as scopes, orders and dimensions must be known.
    std::string add(const CallInst &call) {
        const Function &builtin = *call.getCalledFunction();
        std::vector<Value *> arguments;
        for (Value *argument : call.args())
            arguments.push_back(dyn_cast<ConstantInt>(argument));
        Function *&wrapper = wrappers_[{&builtin, arguments}];
        if (wrapper != nullptr)
            return wrapper->getName().str();

        wrapper = Function::Create(builtin.getFunctionType(), GlobalValue::ExternalLinkage,
                                   text("nadir.wrapper.{}", wrappers_.size()), module_);
        wrapper->setCallingConv(CallingConv::SPIR_FUNC);
        for (Argument &parameter : wrapper->args())
            if (arguments[parameter.getArgNo()] == nullptr)
                arguments[parameter.getArgNo()] = &parameter;
        auto *callee = cast<Function>(
            module_.getOrInsertFunction(builtin.getName(), builtin.getFunctionType()).getCallee());
        callee->setCallingConv(CallingConv::SPIR_FUNC);
        IRBuilder<> b(BasicBlock::Create(module_.getContext(), "", wrapper));
        CallInst *result = b.CreateCall(callee, arguments);
        result->setCallingConv(CallingConv::SPIR_FUNC);
        if (result->getType()->isVoidTy())
            b.CreateRetVoid();
        else
            b.CreateRet(result);
        return wrapper->getName().str();
    }

    std::unique_ptr<Module> translated(const KhronosTranslator &translator) {
        prepareOpenClC(module_);
        try {
            return translator.read(translator.write(module_), module_.getContext());
        } catch (const Error &error) {
            reject("the module imports a built-in function of OpenCL C that is not supported, or with a "
                   "wrong type: {}",
                   error.what());
        }
    }

private:
    Module module_;
    std::map<std::pair<const Function *, std::vector<Value *>>, Function *> wrappers_;
};

} // namespace

void defineOpenClBuiltins(Module &module, const KhronosTranslator &translator) {
    replaceIntelBuiltins(module);
    Wrappers wrappers(module.getContext());
    std::vector<std::pair<CallInst *, std::string>> calls;
    for (Function &function : module)
        if (isOpenClBuiltin(function))
            for (CallInst *call : directCallsOf(function))
                calls.emplace_back(call, wrappers.add(*call));
    if (calls.empty())
        return;

    std::unique_ptr<Module> definitions = wrappers.translated(translator);
    // Its variables may clash with the module's, which need not have the same storage class.
    replaceBuiltinVariables(*definitions);
    definitions->setDataLayout(module.getDataLayout());
    definitions->setTargetTriple(module.getTargetTriple());
    if (Linker::linkModules(module, std::move(definitions)))
        reject("the module clashes with the built-in functions of OpenCL C");
    SmallPtrSet<Function *, 16> inlined;
    for (const auto &[call, name] : calls) {
        Function *wrapper = module.getFunction(name);
        if (wrapper == nullptr || wrapper->getFunctionType() != call->getFunctionType())
            reject("the module imports {} with a wrong type", quote(call->getCalledFunction()->getName()));
        call->setCalledFunction(wrapper);
        call->setAttributes({});
        InlineFunctionInfo unused;
        InlineFunction(*call, unused);
        inlined.insert(wrapper);
    }
    for (Function *wrapper : inlined)
        if (wrapper->use_empty())
            wrapper->eraseFromParent();
}

} // namespace nadir::compiler
