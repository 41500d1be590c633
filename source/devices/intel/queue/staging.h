#pragma once

#include "devices/intel/queue/channel.h"

namespace nadir::intel {

/// Whether `channel` can carry out a transfer by itself.
bool managesAlone(Gpu &gpu, const Channel &channel, const Transfer &transfer);

/// Carries out any transfer, and returns when it is over. The CPU moves what it reaches, `channel` what its
/// GPU reaches, and another GPU its own memory; they hand over in system memory.
///
/// Plain memory is given to the kernel driver only when the application imports it. Otherwise that would cost
/// system calls and pinning for each copy, and fail for memory that is read-only or a file's.
void stageTransfer(Gpu &gpu, Channel &channel, const Transfer &transfer);

} // namespace nadir::intel
