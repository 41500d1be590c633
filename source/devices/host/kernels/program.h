#pragma once

#include "backend/launch.h"
#include "compiler/client.h"
#include "compiler/host_image.h"
#include "compiler/host_isa.h"
#include "devices/host/metrics/code_map.h"

namespace nadir::host {

/// `client` and `code` must outlive the program.
std::shared_ptr<const backend::Program> buildProgram(const compiler::Client &client,
                                                     const compiler::HostIsa &isa, CodeMap &code,
                                                     const backend::ProgramSource &source);

} // namespace nadir::host
