// The front end for OpenCL C on the host and on NVIDIA GPUs.
#pragma once

#include "compiler/source.h"

namespace nadir::compiler {

/// Gives LLVM's bitcode, not optimized, or no code if the source has errors.
CompiledSource compileOpenClC(const Source &source);

} // namespace nadir::compiler
