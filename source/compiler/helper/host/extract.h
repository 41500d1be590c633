#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// Followed by its position in the table, this names a variable in an extracted function.
inline constexpr llvm::StringLiteral tableEntryPrefix = "nadir.table.";

/// Takes a module's functions out, each into a module of its own. The variables stay, so that all the code
/// that is ever made from them shares one copy.
class Extractor {
public:
    explicit Extractor(llvm::Module &module) : module_(module) {}

    /// Returns bitcode of the function and of copies of all that it calls, and erases the function.
    std::string extract(llvm::Function &function);

    /// Adds the addresses of the variables that those functions use to the module. Returns the table's name.
    std::string defineTable();

private:
    class Importer;

    llvm::Module &module_;
    llvm::DenseMap<const llvm::GlobalVariable *, size_t> positions_;
    std::vector<llvm::Constant *> addresses_;
};

} // namespace nadir::compiler
