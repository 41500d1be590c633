// The host's compiler has two stages (docs/compiler.md).
#pragma once

#include "compiler/host_image.h"
#include "compiler/host_isa.h"
#include "compiler/request.h"

namespace nadir::compiler {

HostModule compileModule(const Request &request, const HostIsa &isa, const std::string &translator);

/// `printIr` also writes the final LLVM IR to standard error.
HostCode compileKernel(const HostKernelRequest &request, const HostIsa &isa, bool printIr);

} // namespace nadir::compiler
