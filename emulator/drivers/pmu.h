// The performance monitoring units of xe and i915.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

void addPmuFiles(Tree &tree, Card &card);
/// perf_event_open. Events of any other PMU go to the host.
Reply openPerfEvent(Machine &machine, const Caller &caller);

} // namespace nadir::emulator
