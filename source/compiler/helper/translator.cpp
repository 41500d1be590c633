#include "compiler/helper/translator.h"

#include "compiler/helper/reject.h"
#include "compiler/helper/translation/image_types.h"
#include "compiler/helper/translation/khronos.h"
#include "compiler/helper/translation/sanitizer.h"
#include "compiler/helper/translation/steps.h"
#include "compiler/spirv.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Verifier.h>

namespace nadir::compiler {
namespace {

/// Debug information is the least checked part of what producers write, and no result depends on it.
std::unique_ptr<llvm::Module> readDespiteDebugInformation(const KhronosTranslator &translator,
                                                          llvm::StringRef spirv, llvm::LLVMContext &context) {
    try {
        return translator.read(spirv, context);
    } catch (const Error &) {
        const std::optional<std::string> stripped = withoutDebugInformation(spirv);
        if (!stripped)
            throw;
        return translator.read(*stripped, context);
    }
}

} // namespace

std::unique_ptr<llvm::Module> translate(llvm::StringRef spirv, const std::string &program,
                                        llvm::LLVMContext &context) {
    if (outlineSpirv(spirv).isExplicitSimd)
        reject("{}", explicitSimdAdvice);
    const KhronosTranslator translator(program);
    std::unique_ptr<llvm::Module> module = readDespiteDebugInformation(translator, spirv, context);
    defineOpenClBuiltins(*module, translator);
    replaceBuiltinVariables(*module);
    replaceImageTypes(*module);
    avoidRuntimeLibrary(*module);
    markSanitizerLibrary(*module);
    if (llvm::verifyModule(*module, &llvm::errs()))
        reject("the module does not translate to valid code");
    return module;
}

std::string writeSpirv(llvm::StringRef bitcode, const std::string &program) {
    llvm::LLVMContext context;
    auto module = llvm::parseBitcodeFile({bitcode, "module"}, context);
    if (!module)
        reject("cannot read clang's output: {}", llvm::toString(module.takeError()));
    prepareOpenClC(**module);
    return KhronosTranslator(program).write(**module);
}

} // namespace nadir::compiler
