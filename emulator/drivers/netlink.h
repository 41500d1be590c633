// Netlink sockets: uevents, and the generic family drm-ras.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

/// socket(AF_NETLINK, ...). Other protocols go to the host.
Reply openNetlinkSocket(Machine &machine, const Caller &caller);

} // namespace nadir::emulator
