// What the media pipeline puts into the registers of a new thread.
#pragma once

#include "eu/launch.h"
#include "eu/thread.h"

namespace nadir::emulator::eu {

/// The hardware chooses a barrier for each group. Its threads find the number in r0.2, and send it back.
inline constexpr std::uint32_t mediaBarrierId = 0x15;

/// The thread has its scratch slot. `index` counts within the group.
void writeMediaPayload(Thread &thread, const Launch::Triple &group, std::uint32_t index);

} // namespace nadir::emulator::eu
