// LLVM's code generator, set up for the host.
#pragma once

#include "compiler/host_isa.h"
#include "compiler/options.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Target/TargetMachine.h>

namespace nadir::compiler {

std::unique_ptr<llvm::TargetMachine> createMachine(const HostIsa &isa, const Options &options);

llvm::SmallString<0> emitObject(llvm::Module &module, llvm::TargetMachine &machine);

} // namespace nadir::compiler
