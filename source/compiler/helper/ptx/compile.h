#pragma once

#include "compiler/ptx_module.h"
#include "compiler/request.h"

namespace nadir::compiler {

/// `target` is one of ptxTargets.
PtxModule compileToPtx(const Request &request, std::string_view target, const std::string &translator);

} // namespace nadir::compiler
