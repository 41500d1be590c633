#pragma once

#include "compiler/helper/ptx/target.h"
#include "compiler/ptx_module.h"
#include "compiler/request.h"

namespace nadir::compiler {

PtxModule compileToPtx(const Request &request, const PtxTarget &target, const std::string &translator);

} // namespace nadir::compiler
