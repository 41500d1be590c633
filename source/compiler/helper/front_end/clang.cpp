#include "compiler/helper/front_end/clang.h"

#include "compiler/helper/reject.h"

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace nadir::compiler {
namespace {

/// clang's own actions for IR would also link in its optimizer's plug-ins and link-time optimization.
class WriteBitcode final : public clang::ASTFrontendAction {
public:
    explicit WriteBitcode(std::string &bitcode) : stream_(bitcode) {}

private:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &instance,
                                                          llvm::StringRef file) override {
        generator_ = clang::CreateLLVMCodeGen(
            instance.getDiagnostics(), file, &instance.getVirtualFileSystem(), instance.getHeaderSearchOpts(),
            instance.getPreprocessorOpts(), instance.getCodeGenOpts(), context_);
        return std::unique_ptr<clang::ASTConsumer>(generator_);
    }

    void EndSourceFileAction() override {
        if (!getCompilerInstance().getDiagnostics().hasErrorOccurred())
            llvm::WriteBitcodeToFile(*generator_->GetModule(), stream_);
    }

    llvm::raw_string_ostream stream_;
    llvm::LLVMContext context_;
    /// The compiler instance owns it until the source file has ended.
    clang::CodeGenerator *generator_ = nullptr;
};

} // namespace

CompiledSource runClang(const std::vector<std::string> &arguments,
                        const std::map<std::string, std::string_view> &files) {
    const auto inMemory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
    for (const auto &[path, contents] : files)
        inMemory->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(contents, path));
    const auto fileSystem =
        llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(llvm::vfs::getRealFileSystem());
    fileSystem->pushOverlay(inMemory);

    std::vector<const char *> words;
    words.reserve(arguments.size());
    for (const std::string &argument : arguments)
        words.push_back(argument.c_str());
    CompiledSource compiled;
    llvm::raw_string_ostream log(compiled.log);
    clang::CompilerInstance instance;
    instance.createDiagnostics();
    if (!clang::CompilerInvocation::CreateFromArgs(instance.getInvocation(), words,
                                                   instance.getDiagnostics()))
        reject("clang refuses its options");
    // Only now are the options for warnings known.
    instance.createDiagnostics(new clang::TextDiagnosticPrinter(log, &instance.getDiagnosticOpts()));
    instance.setVerboseOutputStream(llvm::nulls());
    instance.createFileManager(fileSystem);

    WriteBitcode action(compiled.code);
    instance.ExecuteAction(action);
    if (instance.hasSourceManager()) {
        const clang::SourceManager &sources = instance.getSourceManager();
        for (const auto &[file, contents] :
             llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end()))
            compiled.files.emplace_back(file.getName());
    }
    return compiled;
}

} // namespace nadir::compiler
