// From the modules of a request to one module of LLVM IR. This step knows no device.
#pragma once

#include "backend/program.h"
#include "compiler/request.h"

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace nadir::compiler {

/// SPIR's numbering.
enum AddressSpace : uint8_t { PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace, GenericSpace };

struct Kernel {
    /// The application's name for it; the function's own means nothing.
    std::string name;
    llvm::Function *function;
};

/// A global variable that must have a place of its own in memory.
struct Variable {
    /// Its name in the module.
    std::string symbol;
    /// The part that owns it, and what stands for it there whenever that part is compiled.
    uint32_t part;
    std::string key;
    /// Its entries in ProgramInfo::symbols, whose addresses are yet to be filled in.
    std::vector<size_t> entries;
};

struct Program {
    std::unique_ptr<llvm::Module> module;
    /// None while an import is required.
    std::vector<Kernel> kernels;
    /// When linking, the module only declares these.
    std::vector<Variable> variables;
    /// Its kernels have only their names.
    backend::ProgramInfo info;
};

/// Translates the modules and binds their imports to their exports. In the result only the kernels and the
/// variables that are listed have external linkage. The only names that matter are those of the variables,
/// and of the imports that have no exporter.
Program combine(const Request &request, const std::string &translator, const llvm::TargetMachine &machine,
                llvm::LLVMContext &context);

/// The value of a pointer to the function. Nothing lies there: a call through a pointer chooses among
/// direct calls, so the value need only tell functions apart, and be the same in every program.
uint64_t addressOf(const llvm::Function &function);

/// Whether a pointer to the function may come from outside the module.
bool isExported(const llvm::Function &function);

} // namespace nadir::compiler
