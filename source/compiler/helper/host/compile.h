#pragma once

#include "compiler/host_image.h"
#include "compiler/host_isa.h"

#include <llvm/IR/Module.h>

namespace nadir::compiler {

struct HostOptions {
    const HostIsa &isa;
    /// Skip the vectorizer: every sub-group is one work-item.
    bool oneLane;
    bool printIr;
};

/// Takes the translator's output, and uses it up.
HostImage compileForHost(llvm::Module &module, const HostOptions &options);

} // namespace nadir::compiler
