#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// The Khronos translator, as a child process under limits on CPU time and memory. A failure is an Error
/// whose sentence ends with what the translator said.
class KhronosTranslator {
public:
    explicit KhronosTranslator(std::string program) : program_(std::move(program)) {}

    /// Valid IR, reduced to its source lines. Built-in variables are still variables.
    std::unique_ptr<llvm::Module> read(llvm::StringRef spirv, llvm::LLVMContext &context) const;
    std::string write(const llvm::Module &module) const;

private:
    /// `blame` says what a crash means.
    std::string run(std::vector<const char *> arguments, llvm::StringRef input, const char *blame) const;

    std::string program_;
};

} // namespace nadir::compiler
