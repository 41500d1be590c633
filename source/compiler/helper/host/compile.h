#pragma once

#include "compiler/host_image.h"
#include "compiler/host_isa.h"
#include "compiler/request.h"

namespace nadir::compiler {

/// `translator` is the path of that program. `printIr` writes the final LLVM IR to standard error.
HostImage compileForHost(const Request &request, const HostIsa &isa, const std::string &translator,
                         bool printIr);

} // namespace nadir::compiler
