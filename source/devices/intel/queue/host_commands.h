// The commands that a GPU cannot run alone. They start when all before them in their queue has finished.
#pragma once

#include "devices/intel/queue/channel.h"

namespace nadir::intel {

bool needsHost(Gpu &gpu, const Channel &channel, const backend::Operation &operation);

/// Returns when it is over. `channel` moves what lies in the GPU's memory. Not for launches.
void runOnHost(Gpu &gpu, Channel &channel, const backend::Operation &operation);

/// An indirect launch, with the counts that are in memory now. A kernel gets them in its payload as well as
/// from the hardware, and the tiles' shares depend on them.
backend::Launch resolveCounts(Gpu &gpu, Channel &channel, backend::Launch launch);

} // namespace nadir::intel
