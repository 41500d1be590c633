// Runs batch buffers of the commands that store, branch and end. That is enough to keep an engine busy.
#pragma once

#include "drivers/address_space.h"

namespace nadir::emulator {

/// Runs a few commands from `next` on, and moves it past them. True once the batch has ended. Any other
/// command, or an address that is not mapped, throws std::runtime_error.
bool runCommands(const AddressSpace &memory, std::uint64_t &next);

} // namespace nadir::emulator
