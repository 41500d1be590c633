// The control file, through which a program on the machine scripts it.
#pragma once

#include "machine/machine.h"

namespace nadir::emulator {

void addControlFile(Machine &machine);

/// "real", "root" or "unprivileged". Throws std::runtime_error for any other.
User parseUser(std::string_view name);

} // namespace nadir::emulator
