#pragma once

#include "compiler/helper/host/plan.h"
#include "compiler/host_isa.h"

namespace nadir::compiler {

/// Whether all of its forms behave alike. A volatile store may be meant to rely on lanes that run in step.
bool mayBeTuned(llvm::Function &item);

/// The changes that may make an optimized, vectorizable item faster, with the likeliest first.
std::vector<HostVariant> suggestVariants(llvm::Function &item, const Plan &plan, const HostIsa &isa);

} // namespace nadir::compiler
