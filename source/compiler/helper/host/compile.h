// The host's compiler has two stages (docs/compiler.md).
#pragma once

#include "compiler/helper/host/target.h"
#include "compiler/host_image.h"
#include "compiler/request.h"

namespace nadir::compiler {

HostModule compileModule(const Request &request, const HostTarget &target, const std::string &translator);

HostCode compileKernel(const HostKernelRequest &request, const HostTarget &target);

} // namespace nadir::compiler
