#include "compiler/helper/translator.h"

#include "compiler/helper/front_end/front_end.h"
#include "compiler/helper/reject.h"
#include "compiler/helper/translation/image_types.h"
#include "compiler/helper/translation/khronos.h"
#include "compiler/helper/translation/sanitizer.h"
#include "compiler/helper/translation/steps.h"
#include "compiler/spirv.h"
#include "compiler/spirv_words.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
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

bool hasUnsignedHint(const llvm::Function &function) {
    const llvm::MDNode *hint = function.getMetadata("vec_type_hint");
    return hint != nullptr &&
           llvm::mdconst::extract<llvm::Constant>(hint->getOperand(0))->getType()->isIntOrIntVectorTy() &&
           llvm::mdconst::extract<llvm::Constant>(hint->getOperand(1))->isNullValue();
}

/// The strings go before OpSource, which the translator always writes.
std::string withUnsignedHints(std::string spirv, const llvm::Module &module) {
    if (llvm::none_of(module, hasUnsignedHint))
        return spirv;
    std::vector<uint32_t> words = spirv::readWords(spirv);
    std::vector<uint32_t> strings;
    for (const llvm::Function &kernel : llvm::make_filter_range(module, hasUnsignedHint)) {
        const std::string string = std::string(spirv::unsignedHintPrefix) + kernel.getName().str();
        std::vector<uint32_t> literal(string.size() / sizeof(uint32_t) + 1);
        std::ranges::copy(string, reinterpret_cast<char *>(literal.data()));
        spirv::emit(strings, spv::OpString, {spirv::newId(words)}, literal);
    }
    size_t position = spirv::headerWords;
    while (spirv::Instruction(words, position).opcode() != spv::OpSource)
        position += spirv::Instruction(words, position).length();
    words.insert(words.begin() + static_cast<ptrdiff_t>(position), strings.begin(), strings.end());
    return spirv::bytesOf(words);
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

CompiledSource compileToSpirv(const Source &source, const std::string &program) {
    const KhronosTranslator translator(program); // It loads while clang works.
    CompiledSource compiled = compileOpenClC(source);
    if (compiled.code.empty())
        return compiled;
    llvm::LLVMContext context;
    auto module = llvm::parseBitcodeFile({compiled.code, "module"}, context);
    if (!module)
        reject("cannot read clang's output: {}", llvm::toString(module.takeError()));
    try {
        prepareOpenClC(**module);
        compiled.code = withUnsignedHints(translator.write(**module), **module);
    } catch (const Error &error) {
        compiled.code.clear();
        compiled.log += text("error: {}", error.what());
    }
    return compiled;
}

} // namespace nadir::compiler
