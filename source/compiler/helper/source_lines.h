// Of a module's debug information, only each instruction's file and line are kept.
//
// While it is compiled no function has a subprogram, so LLVM carries the locations along and asks nothing of
// them, and instructions move between functions freely. Only finished code gets what a line table needs.
#pragma once

#include <llvm/IR/Module.h>

namespace nadir::compiler {

/// The one piece of a module's named metadata that locations need.
inline constexpr const char *sourceUnitsName = "llvm.dbg.cu";

void reduceToSourceLines(llvm::Module &module);

/// Line 0 where it is not known.
struct SourceLine {
    std::string file;
    unsigned line = 0;
};

/// Of a function in a reduced module.
SourceLine declarationOf(const llvm::Function &function);
void setDeclaration(llvm::Function &function, const SourceLine &declaration);

/// Makes the code generator write a line table for the function, if it has a line. What the compiler has
/// added takes the line of its neighbours, or else `declaration`.
void emitSourceLines(llvm::Function &function, const SourceLine &declaration);

} // namespace nadir::compiler
