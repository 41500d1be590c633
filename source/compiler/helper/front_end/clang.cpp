#include "compiler/helper/front_end/clang.h"

#include "compiler/helper/reject.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace nadir::compiler {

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

    clang::EmitLLVMOnlyAction action;
    const bool isSound = instance.ExecuteAction(action);
    if (const std::unique_ptr<llvm::Module> module = action.takeModule(); isSound && module) {
        llvm::raw_string_ostream code(compiled.code);
        llvm::WriteBitcodeToFile(*module, code);
    }
    if (instance.hasSourceManager()) {
        const clang::SourceManager &sources = instance.getSourceManager();
        for (const auto &[file, contents] :
             llvm::make_range(sources.fileinfo_begin(), sources.fileinfo_end()))
            compiled.files.emplace_back(file.getName());
    }
    return compiled;
}

} // namespace nadir::compiler
