#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// The Khronos translator, as a child process under limits on CPU time and memory. A failure is an Error
/// whose sentence ends with what the translator said.
class KhronosTranslator {
public:
    /// Starts the process for the first translation. That takes 20 ms to load LLVM's shared library, so the
    /// caller may do other work meanwhile.
    explicit KhronosTranslator(std::string program);
    KhronosTranslator(const KhronosTranslator &) = delete;
    KhronosTranslator &operator=(const KhronosTranslator &) = delete;
    ~KhronosTranslator();

    /// Valid IR, reduced to its source lines. Built-in variables are still variables.
    std::unique_ptr<llvm::Module> read(llvm::StringRef spirv, llvm::LLVMContext &context) const;
    std::string write(const llvm::Module &module) const;

private:
    class Process;

    /// `blame` says what a crash means.
    std::string run(llvm::StringRef arguments, llvm::StringRef input, const char *blame) const;

    std::string program_;
    mutable std::unique_ptr<Process> waiting_;
};

} // namespace nadir::compiler
