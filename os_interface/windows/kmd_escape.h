// Batches of Sysman requests to Intel's kernel-mode driver (KMD), each in one driver-private escape.
#pragma once

#include "os_interface/windows/display_adapter.h"
#include "os_interface/windows/kmd_block.h"

namespace nadir::os {

/// A reply for each request, in order. A request may fail alone; what fails them all is an Error, as is an
/// answer that does not fit the requests. More than 60 take another escape.
std::vector<KmdReply> exchangeWithKmd(DisplayAdapter &adapter, uint32_t escapeCode,
                                      std::span<const KmdRequest> requests);

} // namespace nadir::os
